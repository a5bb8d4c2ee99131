/* Gain curves: what the run would take if one function took less and less time. */
#pragma once

#include "analysis/profile/profile.h"
#include "analysis/replay/replay.h"

#define WP_GAIN_POINTS 4

struct wp_gain_point {
	double removed; /* the part of the function's time, callees included: 0.5 is twice as fast */
	uint64_t predicted_ns, low_ns, high_ns;
};

struct wp_gain_curve {
	uint32_t function;
	uint64_t replayed_ns; /* with no change */
	/* By rising `removed`, in quarters. In a large run, a straight curve has only its halves. */
	struct wp_gain_point points[WP_GAIN_POINTS];
	uint32_t n_points;
};

/* Makes up to `limit` curves, the costliest function's first, for those whose own wall weight or
 * path time is at least a hundredth of the profile's. Returns an array of struct wp_gain_curve.
 * Fails as wp_predict() does. */
GArray *wp_gain_curves_new(const struct wp_run *run, const struct wp_graph *graph,
                           const struct wp_profile *profile, uint32_t limit, GError **error);
