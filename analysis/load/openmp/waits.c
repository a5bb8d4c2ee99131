/* Marks the waits that the hooks saw. Each has a span of its own, which is a spin whatever stack it
 * was given, and an edge from the thread whose step ended it. After that step the rest of the wait
 * is the runtime's own cost.
 *
 * The hooks cannot see a wait in the program's own code, such as a loop on `omp flush`. A phase
 * with much of that is left to the rules that work from samples. */
#include "analysis/infer/timeline/spans.h"
#include "analysis/load/openmp/openmp.h"

/* Of a phase's thread time, and at least this many samples: more than a contended spin lock or a
 * stray sample gives, and enough to spoil a forecast. */
#define OWN_SPIN_SHARE 0.05
#define OWN_SPIN_SAMPLES 3

struct marker {
	struct wp_run *run;
	const struct wp_stack_class *classes;
	struct wp_thread *thread;
	uint32_t cursor;
	struct wp_splits *splits;
};

/* The first span that starts at or after `time`. */
static struct wp_span *span_from(struct wp_thread *thread, uint64_t time, uint32_t *cursor)
{
	struct wp_span *span = &thread->spans[wp_thread_span_near(thread, time, cursor)];

	return span + (span->start < time);
}

static bool spins_alone(const struct wp_span *span, const struct wp_stack_class *classes)
{
	return span->state == WP_SPINNING && (span->flags & WP_SPAN_SAMPLED) &&
	       classes[span->stack].runtime != WP_CODE_MPI &&
	       (classes[span->stack].runtime != WP_CODE_OPENMP || classes[span->stack].body);
}

static uint64_t count_own_spins(const struct wp_run *run, const struct wp_stack_class *classes,
                                uint32_t part, uint32_t *cursor)
{
	uint64_t samples = 0;

	WP_OMP_EACH_POINT(point, run->openmp, part)
	{
		struct wp_thread *thread = &run->threads[point->thread];
		uint64_t end = MIN(wp_omp_point_end(run, point), thread->end);

		if (point->activity != WP_OMP_WORK || !thread->n_spans)
			continue;
		for (const struct wp_span *span = span_from(thread, point->time, cursor); span->start < end;
		     span++)
			samples += spins_alone(span, classes);
	}
	return samples;
}

/* One short phase has too few samples to tell, so those that end at the same barrier go together.
 */
static void find_own_spins(struct wp_run *run, const struct wp_stack_class *classes)
{
	struct wp_openmp *openmp = run->openmp;
	g_autofree uint32_t *cursors = g_new0(uint32_t, run->n_threads);
	g_autofree uint64_t *samples = g_new0(uint64_t, openmp->constructs.n);
	g_autofree double *ns = g_new0(double, openmp->constructs.n);

	WP_EACH (interval, openmp->intervals) {
		if (interval->kind != WP_OMP_EXACT)
			continue;
		ns[interval->barrier] += (double)(interval->end - interval->start) * interval->size;
		for (uint32_t id = interval->parts; id; id = openmp->parts.at[id].next)
			samples[interval->barrier] +=
				count_own_spins(run, classes, id, &cursors[openmp->parts.at[id].thread]);
	}
	WP_EACH (interval, openmp->intervals)
		interval->spins = interval->kind == WP_OMP_EXACT &&
		                  samples[interval->barrier] >= OWN_SPIN_SAMPLES &&
		                  (double)(samples[interval->barrier] * run->sample_period) >
		                      OWN_SPIN_SHARE * ns[interval->barrier];
}

/* A lock that no other thread released since the request was free, so nobody waited for it. */
static enum wp_reason reason_at(const struct wp_openmp *openmp, const struct wp_omp_point *point,
                                bool is_worker)
{
	const struct wp_omp_point *next = &openmp->points.at[point->next];

	if (point->activity == WP_OMP_LOCK_WAIT)
		return !point->next || openmp->points.at[next->cause].time > point->time ? WP_REASON_LOCK
		                                                                         : WP_REASON_NONE;
	if (point->activity == WP_OMP_WAIT)
		return point->kind == WP_OMP_TASKWAIT || point->kind == WP_OMP_TASKLOOP ? WP_REASON_TASK
		                                                                        : WP_REASON_BARRIER;
	return point->activity == WP_OMP_OUTSIDE && is_worker ? WP_REASON_BARRIER : WP_REASON_NONE;
}

static void mark_wait(struct marker *marker, const struct wp_omp_point *point,
                      enum wp_reason reason, uint64_t end)
{
	const struct wp_omp_point *points = marker->run->openmp->points.at;
	const struct wp_omp_point *cause = &points[points[point->next].cause];
	uint32_t place = marker->run->openmp->constructs.at[point->construct].node;

	for (struct wp_span *span = span_from(marker->thread, point->time, &marker->cursor);
	     span->start < end; span++) {
		bool spinning = wp_span_on_cpu(span) || wp_span_preempted(span);
		bool ends_here = cause->thread && span->start < cause->time &&
		                 cause->time <= wp_span_end(span) &&
		                 cause->time > marker->run->threads[cause->thread].start &&
		                 cause->time <= marker->run->threads[cause->thread].end;

		/* A wait that is too short to be sampled may have been given the stack of the work beside
		 * it. */
		if (wp_span_on_cpu(span) && !(span->flags & WP_SPAN_SAMPLED) && place &&
		    marker->classes[span->stack].runtime != WP_CODE_OPENMP)
			span->stack = place;
		if (spinning || (span->state == WP_BLOCKED && span->reason == WP_REASON_CONDITION))
			span->reason = reason;
		if (span->state == WP_RUNNING)
			span->state = WP_SPINNING;
		if (!spinning || !ends_here)
			continue;
		span->waker = cause->thread;
		if (wp_span_end(span) > cause->time)
			wp_splits_add(marker->splits,
			              (struct wp_change){cause->time, span - marker->thread->spans});
	}
}

/* The same goes the other way. Inside a region, such work is put down to its construct. */
static void mark_work(struct marker *marker, const struct wp_omp_point *point, uint64_t end)
{
	uint32_t place = marker->run->openmp->constructs.at[point->construct].node;

	for (struct wp_span *span = span_from(marker->thread, point->time, &marker->cursor);
	     span->start < end; span++) {
		uint32_t owner = marker->run->calls.nodes[span->stack].owner;

		if ((wp_span_on_cpu(span) || wp_span_preempted(span)) && span->reason &&
		    !(span->flags & WP_SPAN_SAMPLED) &&
		    marker->classes[span->stack].runtime == WP_CODE_OPENMP)
			wp_span_set_stack(span,
			                  point->activity == WP_OMP_OUTSIDE && !marker->classes[owner].spinning
			                      ? owner
			                      : place,
			                  marker->classes);
	}
}

static void mark_thread(struct marker *marker, uint32_t id)
{
	struct wp_openmp *openmp = marker->run->openmp;
	struct wp_times *exact = &openmp->exact[id];
	bool is_worker = false;

	for (uint32_t at = openmp->first_points[id]; at; at = openmp->points.at[at].next) {
		const struct wp_omp_point *point = &openmp->points.at[at];
		const struct wp_omp_part *part = &openmp->parts.at[point->part];
		const struct wp_omp_interval *interval = &openmp->intervals.at[part->interval];
		uint64_t end = MIN(wp_omp_point_end(marker->run, point), marker->thread->end);

		is_worker = point->part ? part->index : is_worker && point->step != WP_OMP_FORK;
		if (wp_omp_point_is_folded(point) || end <= point->time ||
		    (point->part && (interval->kind == WP_OMP_INCOMPLETE || interval->spins)) ||
		    (point->step == WP_OMP_UNFOLD && point->activity != WP_OMP_OUTSIDE))
			continue;
		/* Nothing reports the end of a worker's last wait, which turns into the work of ending the
		 * thread. LLVM's runtime joins it at exit, so the rules for samples must say who ended it.
		 */
		if (is_worker && !point->next && point->activity == WP_OMP_OUTSIDE)
			continue;
		if (!exact->n || WP_LAST(*exact) != point->time) {
			wp_times_add(exact, point->time);
			wp_times_add(exact, end);
		}
		WP_LAST(*exact) = end;
		enum wp_reason reason = reason_at(openmp, point, is_worker);

		if (reason)
			mark_wait(marker, point, reason, end);
		else if (point->activity == WP_OMP_WORK || point->activity == WP_OMP_LOCK_WAIT ||
		         (!is_worker && point->activity == WP_OMP_OUTSIDE))
			mark_work(marker, point, end);
	}
}

void wp_openmp_mark_waits(struct wp_run *run, const struct wp_stack_class *classes)
{
	if (!run->openmp)
		return;
	g_auto(wp_splits) splits = {0};

	find_own_spins(run, classes);
	run->openmp->exact = g_new0(struct wp_times, run->n_threads);
	run->openmp->n_threads = run->n_threads;
	for (uint32_t id = 1; id < run->n_threads; id++) {
		if (!run->threads[id].n_spans || !run->openmp->first_points[id])
			continue;
		mark_thread(&(struct marker){run, classes, &run->threads[id], 0, &splits}, id);
		wp_split_spans(&run->threads[id], &splits);
	}
}
