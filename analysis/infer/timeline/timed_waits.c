/* A timed wait that is entered again and again.
 *
 *     waiter  ..timeout..|..timeout..|..woken|--work--
 *     worker  ------------work--------------^
 *
 * Each attempt but the last is ended by its timer, yet the worker could have ended any of them. So
 * an expired wait is part of the next one at the same stack, if the thread does little between them
 * and another thread ends the last. Any other expired wait is a sleep. So is one that the worker
 * was itself waiting for:
 *
 *     waiter  ..timeout..|..timeout..|-wakes-|...woken|
 *     worker  .............waits.............|--work--^
 *
 * That is wrong for a thread whose short periodic work between the attempts is what matters.
 */
#include "analysis/infer/timeline/rules.h"
#include "analysis/infer/timeline/spans.h"

/* Little work is at most this long, or this part of the attempt before it. */
#define RETRY_WORK_NS 500000
#define RETRY_WORK_DIVISOR 10
/* A bound on the spans to look at for one attempt, which keeps the rule linear. */
#define MAX_LOOK_BACK 1024

/* The thread's next attempt, as it walks backwards through its life. */
struct series {
	const struct wp_span *ended; /* the last attempt, which a thread ended; or NULL */
	uint64_t work_after;         /* the thread's work from the next attempt to its own end */
	uint32_t wakes_after;        /* how many threads it woke in that time */
};

/* Whether `ended` came about through a thread that thread `id` woke or started after `expiry`, and
 * that had been waiting for that. */
static bool follows_from_expiry(const struct wp_run *run, uint32_t id, uint64_t expiry,
                                const struct wp_span *ended)
{
	const struct wp_thread *thread = &run->threads[ended->waker];
	uint32_t at = thread->n_spans ? wp_thread_span_at(thread, wp_span_end(ended)) : 0;
	for (int steps = 0; thread->n_spans && steps < MAX_LOOK_BACK; steps++) {
		const struct wp_span *before = at ? &thread->spans[at - 1] : NULL;
		uint64_t time = thread->spans[at].start;
		uint32_t cause = before ? before->waker : thread->creator;
		if (time <= expiry)
			return false;
		if (cause == id && (!before || before->start < expiry))
			return true;
		if (before && (!cause || cause == id)) {
			at--;
			continue;
		}
		thread = &run->threads[cause];
		at = thread->n_spans ? wp_thread_span_at(thread, time - 1) : 0;
	}
	return false;
}

/* `series` is by stack. Walks backwards, so that each expired wait knows how the next one ended. */
static void settle_expired_waits(struct wp_run *run, uint32_t id, struct series *series)
{
	struct wp_thread *thread = &run->threads[id];
	const struct wp_span *known_until = thread->spans + thread->n_spans;
	uint64_t work = 0;
	uint32_t wakes = 0;

	for (uint32_t i = thread->n_spans; i-- > 0;) {
		struct wp_span *span = &thread->spans[i];

		work += span->state == WP_RUNNING ? wp_span_length(span) : 0;
		wakes += span->state != WP_BLOCKED && (span->flags & WP_SPAN_AFTER_WAKE);
		known_until = span->state == WP_UNKNOWN ? span : known_until;
		if (span->state != WP_BLOCKED)
			continue;
		struct series *next = &series[span->stack];
		const struct wp_span *ended = span->waker ? span : NULL;
		if (span->flags & WP_SPAN_RETRIED) {
			uint64_t little = MAX(RETRY_WORK_NS, wp_span_length(span) / RETRY_WORK_DIVISOR);
			if (next->ended && next->ended < known_until && work - next->work_after <= little &&
			    (wakes == next->wakes_after ||
			     !follows_from_expiry(run, id, wp_span_end(span), next->ended))) {
				span->rule = WP_RULE_TIMED_WAIT;
				ended = next->ended;
			} else {
				span->flags &= ~WP_SPAN_RETRIED;
				span->reason = WP_REASON_TIMER;
			}
		}
		*next = (struct series){ended, work, wakes};
	}
	for (uint32_t i = 0; i < thread->n_spans; i++)
		if (thread->spans[i].state == WP_BLOCKED)
			series[thread->spans[i].stack].ended = NULL;
}

void wp_infer_timed_waits(struct wp_run *run)
{
	g_autofree struct series *series = g_new0(struct series, run->calls.n_nodes);

	for (uint32_t id = 1; id < run->n_threads; id++)
		settle_expired_waits(run, id, series);
}
