#include "views/format/activity.h"

const char *wp_activity_phrase(unsigned activity)
{
	static const char *const states[WP_STATE_COUNT] = {
		[WP_RUNNING] = "running",
		[WP_SPINNING] = "spinning",
		[WP_RUNNABLE] = "waiting for a CPU",
		[WP_THROTTLED] = "throttled by its cgroup",
		[WP_BLOCKED] = "blocked",
		[WP_UNKNOWN] = "unknown",
	};
	static const char *const reasons[WP_REASON_COUNT] = {
		[WP_REASON_LOCK] = "waiting for a lock",
		[WP_REASON_CONDITION] = "waiting on a condition",
		[WP_REASON_JOIN] = "joining a thread",
		[WP_REASON_BARRIER] = "waiting at a barrier",
		[WP_REASON_MESSAGE] = "waiting for a message",
		[WP_REASON_TASK] = "waiting for tasks",
		[WP_REASON_FLAG] = "waiting for a flag",
		[WP_REASON_PIPE] = "waiting on a pipe",
		[WP_REASON_SOCKET] = "waiting on a socket",
		[WP_REASON_DISK] = "waiting for a disk",
		[WP_REASON_PAGE_FAULT] = "waiting on a page fault",
		[WP_REASON_TIMER] = "sleeping",
		[WP_REASON_CHILD] = "waiting for a child",
		[WP_REASON_SIGNAL] = "waiting for a signal",
		[WP_REASON_STOPPED] = "stopped",
		[WP_REASON_POLL] = "waiting in poll",
		[WP_REASON_TERMINAL] = "waiting for a terminal",
	};
	const char *reason = reasons[wp_activity_reason(activity)];

	return reason ? reason : states[wp_activity_state(activity)];
}
