/* A timed wait that is entered again and again.
 *
 *     waiter  ..timeout..|..timeout..|..woken|--work--
 *     worker  ------------work--------------^
 *
 * Each attempt but the last is ended by its timer, yet the thread waited for the worker all along.
 * So an expired wait is part of the next one, if that has the same stack, follows at once, and is
 * ended by a thread in the end. Any other expired wait is a sleep.
 *
 * That is wrong for a thread whose short periodic work between the attempts is what matters.
 */
#include "analysis/infer/timeline/rules.h"

/* A thread that runs for longer than this between two timed waits is doing periodic work. */
#define RETRY_WORK_NS 500000

/* Walks backwards, so that each expired wait knows how the next one ended. */
static void settle_expired_waits(struct wp_thread *thread)
{
	const struct wp_span *next = NULL;
	uint64_t work = 0;

	for (uint32_t i = thread->n_spans; i-- > 0;) {
		struct wp_span *span = &thread->spans[i];

		if (span->state == WP_RUNNING)
			work += wp_span_length(span);
		if (span->state == WP_UNKNOWN)
			next = NULL;
		if (span->state != WP_BLOCKED)
			continue;
		if (span->flags & WP_SPAN_RETRIED) {
			if (next && next->stack == span->stack && work <= RETRY_WORK_NS &&
			    (next->waker || (next->flags & WP_SPAN_RETRIED))) {
				span->rule = WP_RULE_TIMED_WAIT;
			} else {
				span->flags &= ~WP_SPAN_RETRIED;
				span->reason = WP_REASON_TIMER;
			}
		}
		next = span;
		work = 0;
	}
}

void wp_infer_timed_waits(struct wp_run *run)
{
	for (uint32_t id = 1; id < run->n_threads; id++)
		settle_expired_waits(&run->threads[id]);
}
