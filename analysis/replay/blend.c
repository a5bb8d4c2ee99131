#include "analysis/replay/blend.h"

#include "analysis/model/openmp.h"
#include "analysis/model/span_merge.h"

/* In a phase of fewer sampling periods than this, chance decides which thread seems to have the
 * least of some code: its count of samples varies by a third or more. */
#define SHORT_PHASE_PERIODS 10

struct blender {
	const struct wp_run *run;
	enum wp_blend blend;
	bool *has_tasks;     /* by OpenMP interval: it is summed, and tasks ran in it */
	uint32_t *points;    /* by thread: its latest OpenMP point so far, or its first */
	double *all, *mixed; /* by node: the wall weight of its work, and the part to blend */
};

static bool find_summed_tasks(const struct wp_openmp *openmp, bool *has_tasks)
{
	bool any = false;

	for (uint32_t id = 1; id < openmp->intervals.n; id++)
		for (uint32_t i = 0; i < openmp->intervals.at[id].n_sums; i++) {
			const struct wp_omp_sum *sum = &openmp->sums.at[openmp->intervals.at[id].first_sum + i];
			enum wp_omp_construct_kind kind = openmp->constructs.at[sum->construct].kind;

			any |= has_tasks[id] |= kind == WP_OMP_TASK || kind == WP_OMP_TASKLOOP;
		}
	return any;
}

static bool has_statistical_spans(const struct wp_run *run)
{
	for (uint32_t id = 1; id < run->n_threads; id++)
		for (uint32_t i = 0; run->threads[id].team && i < run->threads[id].n_spans; i++)
			if (run->threads[id].spans[i].flags & WP_SPAN_STATISTICAL)
				return true;
	return false;
}

/* The OpenMP interval that a thread is in, or 0. `time` must not fall from one call to the next. */
static uint32_t interval_at(struct blender *blender, uint32_t thread, uint64_t time)
{
	const struct wp_openmp *openmp = blender->run->openmp;
	const struct wp_omp_point *points = openmp->points.at;
	uint32_t *at = &blender->points[thread];

	while (points[*at].next && points[points[*at].next].time <= time)
		*at = points[*at].next;
	return points[*at].time <= time ? openmp->parts.at[points[*at].part].interval : 0;
}

static bool is_mixed(struct blender *blender, uint32_t thread, const struct wp_span *span)
{
	const struct wp_run *run = blender->run;
	uint32_t id = run->openmp ? interval_at(blender, thread, span->start) : 0;

	if (span->flags & WP_SPAN_STATISTICAL)
		return blender->blend == WP_BLEND_SHORT_PHASES || blender->has_tasks[id];
	if (!id || blender->blend != WP_BLEND_SHORT_PHASES)
		return false;
	const struct wp_omp_interval *phase = &run->openmp->intervals.at[id];
	return phase->kind == WP_OMP_EXACT &&
	       phase->end - phase->start < SHORT_PHASE_PERIODS * run->sample_period;
}

/* A span's wall weight is what the integral of time over working threads grew by meanwhile. */
static void weigh(struct blender *blender)
{
	const struct wp_run *run = blender->run;
	g_autofree double *integral_at_start = g_new(double, run->n_threads);
	double integral = 0;
	uint64_t now = 0;
	uint32_t working = 0;
	g_auto(WpMerge) merge;

	wp_merge_init(&merge, run, NULL, 0, 0);
	while (wp_merge_time(&merge) != UINT64_MAX) {
		struct wp_merge_entry next = wp_merge_pop(&merge);
		const struct wp_thread *thread = &run->threads[next.thread];
		const struct wp_span *span = &thread->spans[next.span], *ended = span - (next.span > 0);

		integral += working ? (double)(next.time - now) / working : 0;
		now = next.time;
		if (ended < span && ended->state == WP_RUNNING) {
			double weight = integral - integral_at_start[next.thread];

			blender->all[ended->stack] += weight;
			blender->mixed[ended->stack] += is_mixed(blender, next.thread, ended) ? weight : 0;
			working--;
		}
		integral_at_start[next.thread] = integral;
		working += next.span < thread->n_spans && span->state == WP_RUNNING;
	}
}

static void spread(const struct blender *blender, double *scales)
{
	const struct wp_calls *calls = &blender->run->calls;
	/* By the node of a region, or 0 outside any. */
	g_autofree double *before = g_new0(double, calls->n_nodes);
	g_autofree double *after = g_new0(double, calls->n_nodes);

	for (uint32_t id = 1; id < calls->n_nodes; id++) {
		before[calls->nodes[id].region] += blender->mixed[id];
		after[calls->nodes[id].region] += blender->mixed[id] * scales[id];
	}
	for (uint32_t id = 1; id < calls->n_nodes; id++) {
		uint32_t region = calls->nodes[id].region;

		if (blender->mixed[id] > 0)
			scales[id] += (after[region] / before[region] - scales[id]) * blender->mixed[id] /
			              blender->all[id];
	}
}

void wp_blend_scales(const struct wp_run *run, enum wp_blend blend, double *scales)
{
	const struct wp_openmp *openmp = run->openmp;
	g_autofree bool *has_tasks = g_new0(bool, openmp ? openmp->intervals.n : 1);

	if (blend == WP_BLEND_TASKS ? !openmp || !find_summed_tasks(openmp, has_tasks)
	                            : !openmp && !has_statistical_spans(run))
		return;
	g_autofree uint32_t *points =
		openmp ? g_memdup2(openmp->first_points, run->n_threads * sizeof(*points)) : NULL;
	g_autofree double *all = g_new0(double, run->calls.n_nodes);
	g_autofree double *mixed = g_new0(double, run->calls.n_nodes);
	struct blender blender = {run, blend, has_tasks, points, all, mixed};

	weigh(&blender);
	spread(&blender, scales);
}
