/* Threads that another thread's exit killed.
 *
 *     main    ----work----exit()
 *     helper  ..sleep........|teardown|   <- the parent's wait ends here
 *
 * The last thread of a process to go tears its address space down, and wakes the parent. But
 * nothing waited for what that thread did before: it went because the other called exit().
 *
 * The killer is the last thread to exit of its own will. Where the source does not say which
 * threads were killed, a thread that exits after the process's first, with hardly any work in
 * between, is taken to have been. That is wrong for a main thread that calls pthread_exit() just
 * before the last worker finishes.
 */
#include "analysis/infer/timeline/rules.h"

/* The CPU time that a thread may take to notice that it is to die. One that is known to have been
 * killed may first have to finish a long system call. */
#define UNFLAGGED_WORK_NS 200000
#define FLAGGED_WORK_NS 10000000

static void find_killer(struct wp_run *run, uint32_t id, uint32_t last_willing)
{
	struct wp_thread *thread = &run->threads[id];
	uint32_t killer = thread->killed ? last_willing : run->main_threads[thread->process];
	const struct wp_thread *other = &run->threads[killer];
	uint64_t at = MIN(other->exit_time, thread->exit_time);

	if (killer == id || !other->exited || other->killed || at < thread->start ||
	    at < other->start || (!thread->killed && at == thread->exit_time))
		return;
	/* When a signal from outside kills them all, the last to exit by itself did so long before. */
	if (wp_work_between(thread, at, thread->exit_time, NULL) >
	    (thread->killed ? FLAGGED_WORK_NS : UNFLAGGED_WORK_NS))
		return;
	thread->killer = killer;
	thread->killed_at = at;
}

void wp_infer_killers(struct wp_run *run)
{
	g_autofree uint32_t *last_willing = g_new0(uint32_t, run->tables->n_processes);

	for (uint32_t id = 1; id < run->n_threads; id++) {
		const struct wp_thread *thread = &run->threads[id];
		uint32_t *last = &last_willing[thread->process];

		if (thread->exited && !thread->killed && thread->exit_time >= run->threads[*last].exit_time)
			*last = id;
	}
	for (uint32_t id = 1; id < run->n_threads; id++)
		if (run->threads[id].n_spans && run->threads[id].exited)
			find_killer(run, id, last_willing[run->threads[id].process]);
}
