/* What `regions` shows, as text or as JSON. */
#pragma once

#include "analysis/profile/profile.h"
#include "analysis/summary/latencies.h"

/* Everything is borrowed. */
struct wp_regions_view {
	const struct wp_run *run;
	const struct wp_profile *profile;
	const GArray *latencies; /* of struct wp_latency */
	const char *input;       /* the recording's path, for the commands that it suggests, or NULL */
};

static inline const struct wp_latency *wp_regions_at(const struct wp_regions_view *view,
                                                     guint index)
{
	return &g_array_index(view->latencies, struct wp_latency, index);
}

static inline const char *wp_regions_name(const struct wp_regions_view *view,
                                          const struct wp_latency *latency)
{
	return view->run->calls.functions[latency->function].region;
}
