/* A thread that runs on its own timer, and now and then holds the program up for a moment: a
 * metrics thread, a watchdog, a virtual machine's housekeeping.
 *
 *     ticker  ......sleep......|-holds a lock-|......sleep......
 *     main    -------work---------|..waits....|------work-------
 *
 * Main did wait for the ticker, but not for its sleep: had main been faster, it would have been
 * interrupted less often, and not have waited longer. Such a wait is marked as an interruption. The
 * path follows the ticker back only to the wait's start, and a replay scales the wait with the
 * work.
 *
 * A thread is periodic if it spends most of its life in one sleep that its timer ends. A wait that
 * it ends is an interruption if it began after the timer expired, and is for a lock or began
 * promptly, as an answer to the ticker does. A wait that began during the sleep is for the sleep.
 *
 * That is wrong for a consumer that happens to finish each item just as a paced producer wakes.
 */
#include "analysis/infer/timeline/rules.h"
#include "analysis/infer/timeline/spans.h"
#include "base/search.h"

/* A wait is prompt if it begins within this part of the sleep's length after the timer. One that is
 * not caused by the timer does so only by chance. */
#define PROMPT_DIVISOR 20

/* What a periodic thread does between a sleep that its timer ended and its next sleep. */
struct tick {
	uint64_t start, end;
	uint64_t slept_ns;
	bool interrupts; /* it has held some thread up */
};
WP_DEFINE_ARRAY(tick_list, struct tick)

static bool timer_ended(const struct wp_span *span)
{
	return span->state == WP_BLOCKED && !span->waker &&
	       (span->reason == WP_REASON_TIMER || (span->flags & WP_SPAN_RETRIED));
}

/* The stack that has most of the time in sleeps that timers ended, if any has most. */
static uint32_t usual_sleep(const struct wp_thread *thread)
{
	uint32_t stack = 0;
	uint64_t lead = 0;
	WP_EACH_SPAN (span, thread) {
		uint64_t length = timer_ended(span) ? wp_span_length(span) : 0;
		if (span->stack == stack) {
			lead += length;
		} else if (length > lead) {
			stack = span->stack;
			lead = length - lead;
		} else {
			lead -= length;
		}
	}
	return lead ? stack : UINT32_MAX;
}

/* Empty unless the thread sleeps in one place, again and again, for most of its life. */
static struct tick_list find_ticks(const struct wp_thread *thread)
{
	struct tick_list ticks = {0};
	uint32_t stack = usual_sleep(thread), sleeps = 0;
	uint64_t asleep = 0;
	for (uint32_t i = 0; stack != UINT32_MAX && i < thread->n_spans; i++) {
		const struct wp_span *span = &thread->spans[i];
		if (span->state != WP_BLOCKED || span->stack != stack)
			continue;
		sleeps++;
		asleep += wp_span_length(span);
		if (ticks.n && WP_LAST(ticks).end > span->start)
			WP_LAST(ticks).end = span->start;
		if (timer_ended(span))
			tick_list_add(
				&ticks, (struct tick){wp_span_end(span), thread->end, wp_span_length(span), false});
	}
	if (sleeps < 2 || asleep <= (thread->end - thread->start) / 2)
		tick_list_clear(&ticks);
	return ticks;
}

/* Returns whether the wait that ends with `span`, and began at `start`, was an interruption. */
static bool is_interruption(struct tick_list *ticks, const struct wp_span *span, uint64_t start)
{
	size_t earlier = WP_COUNT_BEFORE(i, ticks->n, ticks->at[i].start <= start);
	struct tick *tick = earlier ? &ticks->at[earlier - 1] : NULL;
	uint64_t end = wp_span_end(span);
	if (!tick || end > tick->end || end - tick->start > tick->slept_ns ||
	    span->reason == WP_REASON_JOIN || span->reason == WP_REASON_CHILD)
		return false;
	tick->interrupts |=
		span->reason == WP_REASON_LOCK || start - tick->start <= tick->slept_ns / PROMPT_DIVISOR;
	return tick->interrupts;
}

/* `awaited` is by thread: somebody waited for one of its sleeps. */
static void mark_waits(const struct wp_run *run, struct wp_thread *thread, struct tick_list *ticks,
                       bool *awaited)
{
	uint64_t start = thread->start;
	WP_EACH_SPAN (span, thread) {
		if (span->waker && ticks[span->waker].n && !(span->flags & WP_SPAN_STATISTICAL)) {
			if (is_interruption(&ticks[span->waker], span, start))
				span->rule = WP_RULE_INTERRUPTION;
			else if (!run->threads[span->waker].killed ||
			         wp_span_end(span) < run->threads[span->waker].exit_time)
				awaited[span->waker] = true;
		}
		if (span->waker || !span->reason)
			start = wp_span_end(span);
	}
}

void wp_infer_interruptions(struct wp_run *run)
{
	struct tick_list *ticks = g_new0(struct tick_list, run->n_threads);
	g_autofree bool *awaited = g_new0(bool, run->n_threads);
	bool any = false;
	for (uint32_t id = 1; id < run->n_threads; id++) {
		ticks[id] = find_ticks(&run->threads[id]);
		any |= ticks[id].n > 0;
	}
	for (uint32_t id = 1; any && id < run->n_threads; id++)
		mark_waits(run, &run->threads[id], ticks, awaited);
	for (uint32_t id = 1; id < run->n_threads; id++)
		run->threads[id].periodic =
			ticks[id].n && !awaited[id] && id != run->main_threads[run->threads[id].process];
	tick_list_free_each(ticks, run->n_threads);
}
