/* A process that its parent kills, and then waits for, as a script does with a monitor.
 *
 *     script   ------------work------------|kill|..wait..|
 *     monitor  ..sleep..|..sleep..|..sleep....X--teardown|
 *
 * The wait is for the teardown alone: the script needed nothing that the monitor did before. So the
 * wait loses its edge, and keeps its length. The sign is that the child dies by a signal just as
 * its parent begins to wait for it. After a timer or a signal from outside, that is a time limit
 * instead: see cut_offs.c.
 *
 * That is wrong for a child that happens to crash at that moment.
 */
#include "analysis/infer/timeline/rules.h"

/* Between the kill and the wait, either way round, with room for a busy machine. */
#define KILL_NS 20000000

/* The thread's last sleep that ends at or before `time`, and at most KILL_NS before; or NULL. */
static struct wp_span *sleep_before(const struct wp_thread *thread, uint64_t time)
{
	for (uint32_t i = wp_thread_span_at(thread, time);
	     i-- > 0 && wp_span_end(&thread->spans[i]) + KILL_NS >= time;)
		if (thread->spans[i].state == WP_BLOCKED && !wp_reason_is_storage(thread->spans[i].reason))
			return &thread->spans[i];
	return NULL;
}

static void judge_reap(struct wp_run *run, const struct wp_thread *parent,
                       const struct wp_sync_point *reap, bool *helpers)
{
	const struct wp_thread *child = &run->threads[reap->object];
	if (!child->n_spans || !child->killed || parent->killed)
		return;
	struct wp_span *wait = sleep_before(parent, reap->time);
	if (wait && run->threads[wait->waker].process != child->process)
		wait = NULL;
	uint64_t asked = wait ? wait->start : reap->time;
	const struct wp_span *cause = sleep_before(parent, asked);
	if (asked + KILL_NS < child->exit_time || child->exit_time + KILL_NS < asked ||
	    child->start + KILL_NS > asked ||
	    (cause && (!cause->waker || run->threads[cause->waker].killed)))
		return;
	helpers[child->process] = true;
	if (wait) {
		wait->waker = wait->waker_stack = 0;
		wait->flags &= ~WP_SPAN_INFERRED;
		wait->rule = WP_RULE_KILLED_HELPER;
	}
}

void wp_infer_killed_helpers(struct wp_run *run)
{
	g_autofree bool *helpers = g_new0(bool, run->tables->n_processes);
	for (const struct wp_thread *parent = run->threads; parent < run->threads + run->n_threads;
	     parent++)
		for (uint32_t i = 0; parent->n_spans && i < parent->n_syncs; i++)
			if (parent->syncs[i].kind == WP_SYNC_REAP)
				judge_reap(run, parent, &parent->syncs[i], helpers);
	for (uint32_t id = 1; id < run->n_threads; id++)
		run->threads[id].periodic |= helpers[run->threads[id].process];
}
