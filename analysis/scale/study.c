#include "analysis/scale/study.h"

#include <math.h>
#include <stdlib.h>

#include "base/keys.h"

#define SAMPLING_DEVIATIONS 3 /* by which a loss must exceed its sampling error */

static const struct wp_estimate one = {1, 1, 1};

static int by_threads_and_wall(const void *first, const void *second)
{
	const struct wp_measurement *a = *(void *const *)first, *b = *(void *const *)second;

	return WP_COMPARE(a->threads, b->threads) ?: WP_COMPARE(a->wall, b->wall);
}

static void take_median(struct wp_study_point *point)
{
	struct wp_measurement *const *runs = (void *)point->runs->pdata;
	unsigned count = point->runs->len;
	const struct wp_measurement *below = runs[(count - 1) / 2], *above = runs[count / 2];

	point->median = below;
	point->wall =
		(struct wp_estimate){(below->wall + above->wall) / 2, runs[0]->wall, runs[count - 1]->wall};
	point->figures = wp_scale_figures_new();
	wp_scale_figures_add(point->figures, below->figures, 0.5);
	wp_scale_figures_add(point->figures, above->figures, 0.5);
}

static struct wp_estimate ratio(struct wp_estimate above, struct wp_estimate below, double factor)
{
	return (struct wp_estimate){factor * above.value / below.value, factor * above.low / below.high,
	                            factor * above.high / below.low};
}

struct wp_estimate wp_study_speedup(const struct wp_study *study, uint32_t threads,
                                    struct wp_estimate wall)
{
	const struct wp_study_point *base = study->points.at;

	return ratio(one, wall, base->wall.value * (study->weak ? (double)threads / base->threads : 1));
}

struct wp_estimate wp_study_efficiency(const struct wp_study *study, uint32_t threads,
                                       struct wp_estimate speedup)
{
	return ratio(speedup, one, (double)study->points.at->threads / threads);
}

static void move_serial_to_work(struct wp_scale_cost *cost, double ns)
{
	cost->spent[WP_SPENT_SERIAL] -= ns;
	cost->spent[WP_SPENT_WORK] += ns;
}

/* Under weak scaling, serial code of a fixed length loses nothing. It idles the other CPUs, but its
 * own work does not grow with them, and the two cancel. */
static void cancel_fixed_serial_code(struct wp_scale_figures *lost)
{
	g_autoptr(GPtrArray) lines = wp_scale_rank(lost, WP_BY_LINE, NULL, WP_SPENT_SERIAL);

	for (unsigned i = 0; i < lines->len; i++) {
		struct wp_scale_row *line = lines->pdata[i];
		double ns = MIN(line->cost.spent[WP_SPENT_SERIAL], -line->cost.spent[WP_SPENT_WORK]);

		if (ns <= 0)
			continue;
		move_serial_to_work(&line->cost, ns);
		move_serial_to_work(wp_scale_figures_at(lost, WP_BY_FUNCTION, line->function, "", 0), ns);
		move_serial_to_work(&lost->total, ns);
	}
}

/* Programs often have code of their own for one thread. */
static void find_moved_work(const struct wp_study_point *base, struct wp_study_point *point)
{
	g_autoptr(GPtrArray) rows = wp_scale_rank(base->figures, WP_BY_FUNCTION, NULL, WP_SPENT_WORK);

	for (unsigned i = 0; i < rows->len; i++) {
		const struct wp_scale_row *row = rows->pdata[i];
		double work = wp_scale_function(point->figures, row->function)->spent[WP_SPENT_WORK];

		if (work / point->work_ratio < WP_ABSENT_SHARE * row->cost.spent[WP_SPENT_WORK])
			point->moved_work += row->cost.spent[WP_SPENT_WORK];
	}
}

static void compare_with_baseline(const struct wp_study *study, struct wp_study_point *point)
{
	const struct wp_study_point *base = study->points.at;
	double times = (double)point->threads / base->threads;

	point->work_ratio = study->weak ? times : 1;
	point->ideal = base->wall.value * point->work_ratio / times;
	point->speedup = point == base ? one : ratio(base->wall, point->wall, point->work_ratio);
	point->efficiency = wp_study_efficiency(study, point->threads, point->speedup);
	find_moved_work(base, point);
	point->lost = wp_scale_figures_new();
	wp_scale_figures_add(point->lost, point->figures, 1.0 / point->threads);
	wp_scale_figures_add(point->lost, base->figures, -point->work_ratio / point->threads);
	if (study->weak)
		cancel_fixed_serial_code(point->lost);
}

static void recommend(struct wp_study *study)
{
	const struct wp_study_point *best = study->points.at;

	WP_EACH (point, study->points) {
		if (point->speedup.value > best->speedup.value)
			best = point;
		if (point->efficiency.value >= WP_EFFICIENT)
			study->efficient = point;
	}
	study->fastest = best;
	study->as_fast = study->points.at;
	while (study->as_fast->wall.value / study->as_fast->work_ratio >
	       best->wall.high / best->work_ratio)
		study->as_fast++;
}

struct wp_study *wp_study_new(GPtrArray *measurements, bool weak, GError **error)
{
	g_autoptr(WpStudy) study = g_new0(struct wp_study, 1);
	size_t count;

	g_ptr_array_sort(measurements, by_threads_and_wall);
	g_autofree struct wp_measurement **runs = (void *)g_ptr_array_steal(measurements, &count);
	g_ptr_array_unref(measurements);
	study->weak = weak;
	for (size_t i = 0; i < count; i++) {
		if (!i || runs[i]->threads != runs[i - 1]->threads)
			wp_study_points_add(&study->points,
			                    (struct wp_study_point){.threads = runs[i]->threads,
			                                            .runs = g_ptr_array_new_with_free_func(
															(GDestroyNotify)wp_measurement_free)});
		g_ptr_array_add(WP_LAST(study->points).runs, runs[i]);
	}
	if (study->points.n < 2) {
		uint32_t threads = count ? runs[0]->threads : 0;

		g_set_error(error, WP_STUDY_ERROR, 0,
		            "a study needs two thread counts, and %s %u thread%s\n%s",
		            count == 1 ? "the one recording has" : "every recording has", threads,
		            threads == 1 ? "" : "s",
		            count > 1 && runs[0]->guessed
		                ? "Record other counts, or give each recording's count with --threads."
		                : "Record other counts.");
		return NULL;
	}
	WP_EACH (point, study->points) {
		take_median(point);
		compare_with_baseline(study, point);
	}
	recommend(study);
	return g_steal_pointer(&study);
}

void wp_study_free(struct wp_study *study)
{
	if (!study)
		return;
	WP_EACH (point, study->points) {
		g_ptr_array_unref(point->runs);
		wp_scale_figures_free(point->figures);
		wp_scale_figures_free(point->lost);
	}
	wp_study_points_clear(&study->points);
	g_free(study->command);
	g_free(study);
}

const struct wp_study_point *wp_study_point(const struct wp_study *study, uint32_t threads)
{
	WP_EACH (point, study->points)
		if (point->threads == threads)
			return point;
	return NULL;
}

const struct wp_study_point *wp_study_focus(const struct wp_study *study)
{
	for (size_t i = study->points.n - 1; i > 0; i--)
		if (study->points.at[i].threads <= study->points.at[i].median->cpus)
			return &study->points.at[i];
	return &WP_LAST(study->points);
}

static int rising(const void *first, const void *second)
{
	double a = *(const double *)first, b = *(const double *)second;

	return WP_COMPARE(a, b);
}

/* The lower or upper quartile of a function's time over the runs: of three, the least or most. */
static double quartile(const struct wp_study_point *point, const char *function,
                       enum wp_spent spent, bool upper)
{
	struct wp_measurement *const *runs = (void *)point->runs->pdata;
	unsigned count = point->runs->len;
	g_autofree double *values = g_new(double, count);

	for (unsigned i = 0; i < count; i++)
		values[i] = wp_scale_function(runs[i]->figures, function)->spent[spent];
	qsort(values, count, sizeof(*values), rising);
	return values[upper ? count - 1 - count / 4 : count / 4];
}

bool wp_study_loss_is_real(const struct wp_study *study, const struct wp_study_point *point,
                           const char *function, enum wp_spent spent)
{
	const struct wp_study_point *base = study->points.at;
	double ratio = point->work_ratio;
	double before = wp_scale_function(base->figures, function)->spent[spent];
	double after = wp_scale_function(point->figures, function)->spent[spent];
	/* N samples of one period each have a standard deviation of sqrt(N) periods. */
	double variance = MAX(after, 0) * point->median->sample_period +
	                  ratio * ratio * MAX(before, 0) * base->median->sample_period;

	return after - ratio * before > SAMPLING_DEVIATIONS * sqrt(variance) &&
	       quartile(point, function, spent, false) > ratio * quartile(base, function, spent, true);
}
