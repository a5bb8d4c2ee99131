#include "views/content/scale.h"

#include <math.h>

#include "analysis/scale/checks.h"

static struct wp_scale_count measured_count(const struct wp_study *study,
                                            const struct wp_study_point *point,
                                            struct wp_estimate forecast)
{
	struct wp_scale_count count = {point->threads,    point,
	                               point->wall,       point->speedup,
	                               point->efficiency, .forecast = forecast};

	if (forecast.value > 0)
		count.forecast_speedup = wp_study_speedup(study, point->threads, forecast);
	return count;
}

struct wp_scale_view wp_scale_view_of(const struct wp_study *study,
                                      const struct wp_study_forecasts *forecasts,
                                      const struct wp_study_point *focus, uint32_t limit)
{
	struct wp_scale_view view = {study,
	                             forecasts,
	                             focus,
	                             limit,
	                             .findings = wp_find_losses(study, focus),
	                             .caveats = wp_study_caveats(study)};

	for (size_t i = 0; i < study->points.n; i++)
		wp_scale_counts_add(&view.counts,
		                    measured_count(study, &study->points.at[i], forecasts->one_run[i]));
	WP_EACH (beyond, forecasts->beyond) {
		struct wp_estimate speedup = wp_study_speedup(study, beyond->threads, beyond->wall);

		wp_scale_counts_add(&view.counts,
		                    (struct wp_scale_count){
								.threads = beyond->threads,
								.wall = beyond->wall,
								.speedup = speedup,
								.efficiency = wp_study_efficiency(study, beyond->threads, speedup),
							});
	}
	return view;
}

void wp_scale_view_clear(struct wp_scale_view *view)
{
	wp_scale_counts_clear(&view->counts);
	wp_scale_findings_release(&view->findings);
	g_strfreev(view->caveats);
}

bool wp_scale_part_is_shown(const struct wp_scale_view *view, enum wp_spent part)
{
	WP_EACH (point, view->study->points)
		if (fabs(point->lost->total.spent[part]) >= WP_SCALE_SHOWN_SHARE * point->wall.value)
			return true;
	return false;
}
