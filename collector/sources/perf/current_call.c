#include "collector/sources/perf/current_call.h"

#include <linux/futex.h>
#include <sys/syscall.h>

#include "collector/os/syscalls.h"

void wp_current_call_enter(struct wp_current_call *call, const struct wp_fact *fact)
{
	*call = (struct wp_current_call){
		.number = fact->call, .mode = fact->value, .active = true, .traced = fact->traced};
	memcpy(call->arguments, fact->arguments, sizeof(call->arguments));
}

static bool is_futex(const struct wp_current_call *call)
{
	return call->active && call->traced && call->number == SYS_futex;
}

static bool wakes_futex(const struct wp_current_call *call)
{
	switch (call->arguments[1] & 0xffff & FUTEX_CMD_MASK) {
	case FUTEX_WAKE:
	case FUTEX_WAKE_BITSET:
	case FUTEX_WAKE_OP:
	case FUTEX_REQUEUE:
	case FUTEX_CMP_REQUEUE:
	case FUTEX_CMP_REQUEUE_PI:
	case FUTEX_UNLOCK_PI:
		return is_futex(call);
	default:
		return false;
	}
}

static void name_futex(const struct wp_current_call *call, struct wp_raw_event *event)
{
	bool unlocks = (call->arguments[1] & 0xffff & FUTEX_CMD_MASK) == FUTEX_UNLOCK_PI;

	event->has_object = true;
	event->object_kind = WP_OBJECT_FUTEX;
	event->object.key = call->arguments[0];
	event->value = unlocks ? 1 : (uint32_t)call->arguments[2];
}

bool wp_current_call_leave(struct wp_current_call *call, const struct wp_fact *fact,
                           struct wp_raw_event *sync)
{
	bool found_no_waiter = wakes_futex(call) && !call->woke && fact->value == 0;
	bool reaped = fact->call == SYS_wait4 && (int64_t)fact->value > 0;

	sync->type = WP_EV_SYNC;
	if (found_no_waiter) {
		sync->detail = WP_SYNC_FUTEX_WAKE;
		name_futex(call, sync);
	} else if (reaped) {
		sync->detail = WP_SYNC_REAP;
		sync->object.key = fact->value;
	}
	call->active = false;
	return found_no_waiter || reaped;
}

static bool has_time_limit(const struct wp_current_call *call)
{
	const struct wp_bpf_call *places = &wp_call_describe(call->number)->arguments;

	if (places->timeout_pointer)
		return call->arguments[places->timeout_pointer];
	return places->timeout_milliseconds && (int)call->arguments[places->timeout_milliseconds] >= 0;
}

void wp_current_call_explain_sleep(struct wp_current_call *call, bool uninterruptible,
                                   struct wp_raw_event *event)
{
	const struct wp_call *known = wp_call_describe(call->number);
	unsigned role = known->arguments.role;

	if (!call->active)
		return;
	event->call = call->number < WP_BPF_MAX_CALLS ? call->number + 1 : 0;
	/* Such a sleep is mostly for a lock inside the kernel, whatever the call. */
	if (!uninterruptible || known->reason == WP_OFF_DISK) {
		event->detail = wp_call_reason(call->number, call->mode, role == WP_BPF_CALL_WRITE);
		if (event->detail == WP_OFF_TIMER || has_time_limit(call))
			event->flags = WP_EVF_TIMED;
		if (is_futex(call))
			name_futex(call, event);
	}
	call->active = call->traced;
}

void wp_current_call_explain_wake(struct wp_current_call *call, struct wp_raw_event *event)
{
	if (wakes_futex(call) && !call->woke) {
		name_futex(call, event);
		call->woke = true;
	}
}

bool wp_current_call_exits(const struct wp_current_call *call)
{
	return call->active && (call->number == SYS_exit || call->number == SYS_exit_group);
}
