#include "analysis/infer/timeline/sleep_loops.h"

/* With fewer sleeps, a chance event falls into the last too often. */
#define MIN_SLEEPS 4
/* A look is at most this long, or as long as the sleep before it. */
#define LOOK_NS 500000
/* A process that only sleeps has few spans, however it is loaded and preempted. */
#define MAX_SLEEPER_SPANS 256

static bool is_own_sleep(const struct wp_span *span)
{
	return span->state == WP_BLOCKED && span->reason == WP_REASON_TIMER && !span->waker;
}

static bool only_sleeps(const struct wp_thread *child)
{
	for (uint32_t i = 0; child->n_spans <= MAX_SLEEPER_SPANS && i < child->n_spans; i++)
		if (is_own_sleep(&child->spans[i]))
			return 2 * wp_span_length(&child->spans[i]) > child->end - child->start;
	return false;
}

bool wp_is_sleep(const struct wp_run *run, uint32_t id, const struct wp_span *span)
{
	if (span->state != WP_BLOCKED || span->reason != WP_REASON_CHILD)
		return is_own_sleep(span);
	const struct wp_thread *child = &run->threads[span->waker];
	return child->creator == id && child->exit_time <= wp_span_end(span) && only_sleeps(child);
}

/* A look may take a lock, read a file or run a command. */
static bool may_be_in_look(const struct wp_span *span)
{
	return span->state != WP_UNKNOWN &&
	       (span->state != WP_BLOCKED || span->reason == WP_REASON_LOCK ||
	        span->reason == WP_REASON_DISK || span->reason == WP_REASON_CHILD);
}

static void list_loops(const struct wp_run *run, uint32_t id, struct wp_sleep_loops *loops)
{
	const struct wp_thread *thread = &run->threads[id];
	struct wp_sleep_loop loop = {0};
	uint64_t look = 0;
	for (uint32_t i = 0; i <= thread->n_spans; i++) {
		const struct wp_span *span = &thread->spans[i], *last = &thread->spans[loop.last];
		bool sleeps = wp_is_sleep(run, id, span);
		if (!sleeps && may_be_in_look(span)) {
			look += span->state != WP_RUNNABLE && span->reason != WP_REASON_LOCK
			            ? wp_span_length(span)
			            : 0;
			continue;
		}
		if (loop.sleeps && sleeps && span->stack == last->stack &&
		    look <= MAX(LOOK_NS, wp_span_length(last))) {
			loop.look_ns = MAX(loop.look_ns, span->start - wp_span_end(last));
			loop.previous = loop.last;
			loop.last = i;
			loop.sleeps++;
		} else {
			if (loop.sleeps >= MIN_SLEEPS && last + 1 < thread->spans + thread->n_spans &&
			    last[1].state != WP_UNKNOWN)
				wp_sleep_loops_add(loops, loop);
			loop = (struct wp_sleep_loop){id, i, i, i, .sleeps = sleeps};
		}
		look = 0;
	}
}

struct wp_sleep_loops wp_find_sleep_loops(const struct wp_run *run)
{
	struct wp_sleep_loops loops = {0};
	for (uint32_t id = 1; id < run->n_threads; id++)
		if (run->threads[id].n_spans)
			list_loops(run, id, &loops);
	return loops;
}
