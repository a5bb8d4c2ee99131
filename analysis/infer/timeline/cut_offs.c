/* A run that a signal cut off, as `timeout` and Ctrl-C do.
 *
 *     timeout  ..........sleep..........|kill
 *     worker   -----------work----------X
 *     helper   ..........waits..........X teardown   <- the parent's wait ends here
 *
 * Going by the wake-ups, the run waited for the sleep of `timeout`, or for whichever thread died
 * last. What the user wants to see is the work that was under way. So a thread that the signal
 * found waiting is taken to have been killed by the busiest thread that died with it, in its own
 * process or in those that stem from that. With none at work, its own wait stays on the path.
 *
 * A process that is killed because the work is done, as a pool's idle worker is, was not cut off.
 *
 * That is wrong where the busy thread was not the one that the others were waiting for.
 */
#include "analysis/infer/timeline/rules.h"
#include "analysis/path/path.h"

/* Work counts as under way within this last part of a thread's life. */
#define RECENT_DIVISOR 10
/* The CPU time from being woken by a fatal signal to the exit, with room for a short handler. */
#define DYING_NS 1000000

struct busiest {
	uint64_t work;
	uint32_t thread;
};

static bool was_signalled(const struct wp_thread *thread)
{
	return thread->n_spans && thread->killed && !thread->killer;
}

/* The wait that the signal ended, or NULL if the thread was at work. */
static struct wp_span *last_wait(const struct wp_thread *thread)
{
	struct wp_span *span = &thread->spans[wp_thread_span_at(thread, thread->exit_time)];
	uint64_t work = 0;
	for (; span > thread->spans && span->state != WP_BLOCKED && work <= DYING_NS; span--)
		work += wp_span_on_cpu(span) ? MIN(wp_span_end(span), thread->exit_time) - span->start : 0;
	return span->state == WP_BLOCKED && work <= DYING_NS && wp_span_end(span) <= thread->exit_time
	           ? span
	           : NULL;
}

/* Whether the thread belongs to `process` or to one that stems from it. */
static bool is_within(const struct wp_run *run, uint32_t thread, uint32_t process)
{
	uint32_t at = run->threads[thread].process;
	while (at > process && run->tables->processes[at].parent < at)
		at = run->tables->processes[at].parent;
	return at == process;
}

/* Whether the thread that ended `wait` got there by work, its own or others', and not by a timer.
 */
static bool ended_by_work(const struct wp_run *run, const struct wp_span *wait)
{
	uint64_t end = wp_span_end(wait), recent = end - wp_span_length(wait) / RECENT_DIVISOR;
	g_autoptr(WpPath) path = wp_path_new_between(run, wait->waker, recent, end);
	return path->state_ns[WP_RUNNING] + path->state_ns[WP_RUNNABLE] > path->state_ns[WP_BLOCKED];
}

static void cut_off(struct wp_run *run, uint32_t id, uint32_t busy)
{
	struct wp_thread *thread = &run->threads[id];
	struct wp_span *wait = last_wait(thread);
	if (busy == id || (!wait && !thread->periodic))
		return;
	if (wait && wait->waker && run->threads[wait->waker].process != thread->process) {
		if (is_within(run, wait->waker, thread->process))
			return; /* it caught the signal, and waited for its children */
		if (!busy && ended_by_work(run, wait))
			return;
		wait->waker = wait->waker_stack = 0;
	}
	uint64_t at = MIN(thread->exit_time, run->threads[busy].exit_time);
	if (busy && at >= thread->start && at >= run->threads[busy].start) {
		thread->killer = busy;
		thread->killed_at = at;
	}
}

void wp_infer_cut_offs(struct wp_run *run)
{
	const struct wp_tables *tables = run->tables;
	g_autofree struct busiest *busiest = g_new0(struct busiest, tables->n_processes);
	for (uint32_t id = 1; id < run->n_threads; id++) {
		const struct wp_thread *thread = &run->threads[id];
		if (!was_signalled(thread) || thread->periodic)
			continue;
		uint64_t recent = thread->exit_time - (thread->exit_time - thread->start) / RECENT_DIVISOR;
		const struct wp_span *wait = last_wait(thread);
		uint64_t work =
			wp_work_between(thread, recent, wait ? wait->start : thread->exit_time, NULL);
		if (work > busiest[thread->process].work)
			busiest[thread->process] = (struct busiest){work, id};
	}
	/* A parent's id is lower than its child's. */
	for (uint32_t process = tables->n_processes; process-- > 1;) {
		struct busiest *parents = &busiest[tables->processes[process].parent];
		if (busiest[process].work > parents->work)
			*parents = busiest[process];
	}
	for (uint32_t id = 1; id < run->n_threads; id++)
		if (was_signalled(&run->threads[id]))
			cut_off(run, id, busiest[run->threads[id].process].thread);
}
