/* One switch can be told twice, first by sched_switch and then by a switch record, and one wake-up
 * by the events of the waker, of the sleeper and of the CPU. The first telling has the stack, and
 * is the one that is kept. */
#include "collector/sources/perf/schedule.h"

/* The kernel's frames are worth keeping only where nothing else explains a wait. */
static const struct wp_raw_stack *trim(const struct wp_raw_stack *stack, bool explained,
                                       struct wp_raw_stack *trimmed)
{
	if (!stack || !explained || !(stack->user.known || stack->user_depth))
		return stack;
	*trimmed = *stack;
	trimmed->kernel_depth = 0;
	return trimmed;
}

static void switch_out(struct wp_tracker *tracker, const struct wp_fact *fact,
                       struct wp_followed *thread)
{
	struct wp_raw_event event = wp_followed_event(fact, thread, WP_EV_SWITCH_OUT);
	bool repeated = !fact->traced && thread->state_traced && thread->state != WP_OFF_NONE;
	struct wp_raw_stack trimmed;

	thread->state_traced = fact->traced;
	if (repeated)
		return;
	if (fact->detail == WP_OFF_DEAD) {
		wp_followed_end(tracker, fact, thread);
		return;
	}
	wp_followed_rename(tracker, fact, thread);
	event.cpu = fact->cpu;
	event.detail = fact->detail;
	if (fact->detail == WP_OFF_OTHER)
		wp_current_call_explain_sleep(&thread->call, fact->uninterruptible, &event);
	event.stack = trim(fact->stack, event.detail != WP_OFF_OTHER, &trimmed);
	event.stack_lost = fact->stack_lost || (tracker->traces_switches && !fact->traced);
	thread->state = event.detail;
	thread->woken = false;
	wp_tracker_emit_unless_paused(tracker, &event);
	if (tracker->options.misses_arrivals && event.detail == WP_OFF_PREEMPTED)
		wp_followed_switch_in(tracker, fact, thread);
}

void wp_track_switch(struct wp_tracker *tracker, const struct wp_fact *fact,
                     struct wp_followed *thread)
{
	if (thread) {
		tracker->traces_switches |= fact->traced && fact->stack && tracker->options.live;
		switch_out(tracker, fact, thread);
	}

	struct wp_followed *next = wp_followed_alive(tracker, fact->other);

	if (next && !(tracker->options.misses_arrivals && next->state == WP_OFF_NONE))
		wp_followed_switch_in(tracker, fact, next);
}

void wp_track_wake(struct wp_tracker *tracker, const struct wp_fact *fact,
                   struct wp_followed *waker)
{
	struct wp_followed *sleeper = wp_followed_alive(tracker, fact->other);
	struct wp_raw_stack trimmed;

	if (!sleeper || (sleeper->woken && sleeper->waker == fact->tid))
		return;
	/* From a thread that has been taken for dead, it would pass for an outsider's. */
	if (!waker && wp_followed_find(tracker, fact->tid) && fact->detail == WP_WAKE_TASK)
		return;

	struct wp_raw_event event = wp_followed_event(fact, sleeper, WP_EV_WAKE);

	event.other = waker ? waker->tid : 0;
	event.detail = fact->detail;
	/* A soft interrupt may deliver what the thread under it has sent, but it wakes no futex. */
	if (event.detail == WP_WAKE_UNKNOWN && (!waker || sleeper->state == WP_OFF_FUTEX))
		event.detail = WP_WAKE_INTERRUPT;
	if (waker && event.detail == WP_WAKE_TASK) {
		wp_current_call_explain_wake(&waker->call, &event);
		event.flags = waker->exiting ? WP_EVF_EXITING : 0;
		event.stack = waker->exiting ? NULL : trim(fact->stack, true, &trimmed);
	}
	sleeper->woken = true;
	sleeper->waker = fact->tid;
	wp_tracker_emit_unless_paused(tracker, &event);
	if (sleeper->state == WP_OFF_NONE || sleeper->state == WP_OFF_COUNT)
		return;
	sleeper->state = WP_OFF_PREEMPTED;
	if (tracker->options.misses_arrivals) {
		wp_followed_switch_in(tracker, fact, sleeper);
		sleeper->woken = true;
	}
}

void wp_track_snapshot(struct wp_tracker *tracker, uint64_t time, bool lost)
{
	GHashTableIter iterator;
	void *value;

	g_hash_table_iter_init(&iterator, tracker->threads);
	while (g_hash_table_iter_next(&iterator, NULL, &value)) {
		struct wp_followed *thread = value;

		if (thread->state == WP_OFF_DEAD)
			continue;
		if (lost) {
			thread->state = WP_OFF_COUNT;
			thread->state_traced = thread->woken = thread->call.active = false;
		} else if (thread->state != WP_OFF_COUNT) {
			wp_tracker_emit(tracker, &(struct wp_raw_event){.type = WP_EV_STATE,
			                                                .time = time,
			                                                .task = thread->tid,
			                                                .detail = thread->state});
		}
	}
}
