/* What the views of `wallprof scale` show. */
#pragma once

#include "analysis/scale/forecasts.h"
#include "analysis/scale/losses.h"

/* A thread count that was measured or is extrapolated. */
struct wp_scale_count {
	uint32_t threads;
	const struct wp_study_point *point; /* NULL if it was not measured */
	struct wp_estimate wall, speedup, efficiency;
	struct wp_estimate forecast, forecast_speedup; /* from one run; zeros if there is none */
};
WP_DEFINE_ARRAY(wp_scale_counts, struct wp_scale_count)

typedef struct wp_scale_view {
	const struct wp_study *study;
	const struct wp_study_forecasts *forecasts;
	const struct wp_study_point *focus; /* the count that the findings are for */
	uint32_t limit;                     /* of findings, functions and lines to show */
	struct wp_scale_counts counts;      /* rising */
	struct wp_scale_findings findings;
	char **caveats;
} WpScaleView;

/* The view borrows the arguments. */
struct wp_scale_view wp_scale_view_of(const struct wp_study *study,
                                      const struct wp_study_forecasts *forecasts,
                                      const struct wp_study_point *focus, uint32_t limit);
void wp_scale_view_clear(struct wp_scale_view *view);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WpScaleView, wp_scale_view_clear)

/* Of a count's wall time: a smaller loss or gain gets no row. */
#define WP_SCALE_SHOWN_SHARE 0.01

/* Whether some count loses or gains enough in a part for it to get a row and a colour. */
bool wp_scale_part_is_shown(const struct wp_scale_view *view, enum wp_spent part);
