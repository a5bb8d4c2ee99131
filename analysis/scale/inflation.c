#include "analysis/scale/inflation.h"

/* Runs of the same code differ by some percent through alignment and the processor's clock. */
#define MIN_GROWTH 0.1
#define MIN_SHARE 0.01      /* of the wall time, below which a function's inflation is left out */
#define STREAMING_SHARE 0.5 /* of a function's samples are at streaming loads and stores */

static double work_of(const struct wp_study_point *point, const char *function)
{
	return wp_scale_function(point->figures, function)->spent[WP_SPENT_WORK] / point->work_ratio;
}

double wp_function_growth(const struct wp_study *study, const struct wp_study_point *point,
                          const char *function)
{
	return work_of(point, function) / work_of(study->points.at, function);
}

bool wp_function_is_inflated(const struct wp_study *study, const struct wp_study_point *point,
                             const char *function)
{
	const struct wp_study_point *base = study->points.at;
	double before = work_of(base, function), after = work_of(point, function);
	double lost = wp_scale_function(point->lost, function)->spent[WP_SPENT_WORK];

	return lost >= MIN_SHARE * point->wall.value && after >= (1 + MIN_GROWTH) * before &&
	       wp_study_loss_is_real(study, point, function, WP_SPENT_WORK) &&
	       after >= (1 + MIN_GROWTH) * (before + point->moved_work);
}

static double factor_at(const struct wp_study *study, size_t index, const char *function)
{
	const struct wp_study_point *point = &study->points.at[index];
	double before = work_of(study->points.at, function), after = work_of(point, function);

	/* Code that the baseline did not run is taken to be a fraction as long there. */
	return wp_function_is_inflated(study, point, function)
	           ? after / (before > 0 ? before : WP_ABSENT_SHARE * after)
	           : 1;
}

/* Such a function scales until the memory bandwidth runs out, and then suddenly stops. */
static bool streams(const struct wp_study *study, const char *function)
{
	const struct wp_study_point *last = &WP_LAST(study->points);
	const struct wp_scale_cost *cost = wp_scale_function(last->figures, function);

	return cost->work[WP_WORK_STREAM] >= MIN_SHARE * last->wall.value * last->threads &&
	       cost->work[WP_WORK_STREAM] >= STREAMING_SHARE * cost->spent[WP_SPENT_WORK];
}

double wp_inflation_at(const struct wp_study *study, const char *function, uint32_t threads,
                       enum wp_trend trend)
{
	const struct wp_study_point *points = study->points.at;
	size_t next = 1;

	if (threads <= points->threads)
		return 1;
	while (next < study->points.n - 1 && points[next].threads < threads)
		next++;
	double last = factor_at(study, next, function), previous = factor_at(study, next - 1, function);
	double slope = (last - previous) / (points[next].threads - points[next - 1].threads);
	double beyond = (double)threads - points[next].threads;
	double linear = last + slope * beyond;

	if (beyond <= 0)
		return linear;
	if (trend == WP_TREND_FLAT || (last <= 1 && !streams(study, function)))
		return last;
	linear = MAX(linear, last);
	return trend == WP_TREND_LINEAR ? linear : MAX(linear, last * threads / points[next].threads);
}

GPtrArray *wp_inflated_functions(const struct wp_study *study)
{
	GPtrArray *names = g_ptr_array_new();

	for (size_t i = study->points.n - 1; i > 0; i--) {
		const struct wp_study_point *point = &study->points.at[i];
		g_autoptr(GPtrArray) rows = wp_scale_rank(point->lost, WP_BY_FUNCTION, NULL, WP_SPENT_WORK);

		for (unsigned rank = 0; rank < rows->len; rank++) {
			const struct wp_scale_row *row = rows->pdata[rank];

			if ((wp_function_is_inflated(study, point, row->function) ||
			     streams(study, row->function)) &&
			    !g_ptr_array_find(names, row->function, NULL))
				g_ptr_array_add(names, (char *)row->function);
		}
	}
	return names;
}
