/* Each part is extrapolated as CPU time, which is the lost wall time times the threads. Serial code
 * idles one more CPU with each thread, so a straight line through it is Amdahl's law. The line is
 * the estimate for the other parts too. At best they grow no further. At worst they grow with the
 * square of the threads, as the coherency term of Gunther's Universal Scalability Law does. */
#include "analysis/scale/trend.h"

#include "analysis/scale/inflation.h"

static double lost_cpu(const struct wp_study_point *point, enum wp_spent part)
{
	return point->lost->total.spent[part] * point->threads;
}

static void add_part(struct wp_estimate *cpu, const struct wp_study_point *last, enum wp_spent part,
                     uint32_t threads)
{
	const struct wp_study_point *previous = last - 1;
	double now = lost_cpu(last, part);
	double slope = (now - lost_cpu(previous, part)) / (last->threads - previous->threads);
	double linear = now + MAX(slope, 0) * (threads - last->threads);
	bool idles_all =
		part == WP_SPENT_SERIAL || part == WP_SPENT_WAITS || part == WP_SPENT_NO_THREAD;
	bool contends =
		part == WP_SPENT_LOCKS || part == WP_SPENT_RUNTIME || part == WP_SPENT_COMMUNICATION;

	cpu->value += linear;
	cpu->low += idles_all ? linear : now;
	cpu->high += contends && linear > 0 ? linear * threads / last->threads : linear;
}

/* The CPU time that inflation adds to that at the largest count, for the work of that count. */
static struct wp_estimate more_inflation(const struct wp_study *study, uint32_t threads)
{
	const struct wp_study_point *last = &WP_LAST(study->points);
	g_autoptr(GPtrArray) names = wp_inflated_functions(study);
	struct wp_estimate more = {0};

	for (unsigned i = 0; i < names->len; i++) {
		const char *name = names->pdata[i];
		double work = wp_scale_function(last->figures, name)->spent[WP_SPENT_WORK];
		double factor = wp_inflation_at(study, name, last->threads, WP_TREND_FLAT);

		more.value += work * (wp_inflation_at(study, name, threads, WP_TREND_LINEAR) / factor - 1);
		more.high +=
			work * (wp_inflation_at(study, name, threads, WP_TREND_SATURATED) / factor - 1);
	}
	return more;
}

struct wp_estimate wp_extrapolate_trend(const struct wp_study *study, uint32_t threads)
{
	const struct wp_study_point *last = &WP_LAST(study->points);
	double more_work = study->weak ? (double)threads / last->threads : 1;
	double work = last->ideal * last->threads + lost_cpu(last, WP_SPENT_WORK);
	struct wp_estimate more = more_inflation(study, threads);
	struct wp_estimate cpu = {more_work * (work + more.value), more_work * work,
	                          more_work * (work + more.high)};

	for (enum wp_spent part = WP_SPENT_WORK + 1; part < WP_SPENT_COUNT; part++)
		add_part(&cpu, last, part, threads);
	return (struct wp_estimate){cpu.value / threads,
	                            cpu.low / threads * last->wall.low / last->wall.value,
	                            cpu.high / threads * last->wall.high / last->wall.value};
}
