/* Why a thread slept, where the source does not know the system call: the functions that it was in
 * tell. The kernel's are surer than libc's, and are met first on the way out from the leaf. */
#include "analysis/load/passes.h"

static const struct {
	const char *pattern;
	enum wp_reason reason;
} signs[] = {
	{"*futex*wait*", WP_REASON_CONDITION},
	{"*pipe_read", WP_REASON_PIPE},
	{"*pipe_write", WP_REASON_PIPE},
	{"*nanosleep*", WP_REASON_TIMER},
	{"usleep", WP_REASON_TIMER},
	{"do_wait", WP_REASON_CHILD},
	{"*wait4", WP_REASON_CHILD},
	{"*waitid", WP_REASON_CHILD},
	{"*waitpid", WP_REASON_CHILD},
	{"*vfork*", WP_REASON_CHILD},
	{"io_schedule*", WP_REASON_DISK},
	{"*fsync*", WP_REASON_DISK},
	{"*fdatasync", WP_REASON_DISK},
	{"handle_mm_fault", WP_REASON_PAGE_FAULT},
	{"sock_*", WP_REASON_SOCKET},
	{"unix_*", WP_REASON_SOCKET},
	{"inet_*", WP_REASON_SOCKET},
	{"tcp_*", WP_REASON_SOCKET},
	{"*tty_read", WP_REASON_TERMINAL},
	{"*tty_write", WP_REASON_TERMINAL},
	{"*poll", WP_REASON_POLL},
	{"*epoll_*wait*", WP_REASON_POLL},
	{"*select", WP_REASON_POLL},
	{"*sigsuspend", WP_REASON_SIGNAL},
	{"*sigtimedwait", WP_REASON_SIGNAL},
	{"*sys_pause", WP_REASON_SIGNAL},
	{"*flock", WP_REASON_LOCK},
	{"fcntl_setlk", WP_REASON_LOCK},
};

static enum wp_reason reason_of(const struct wp_call_function *function)
{
	for (size_t i = 0; function->code == WP_CODE_SYSTEM && i < G_N_ELEMENTS(signs); i++)
		if (g_pattern_match_simple(signs[i].pattern, function->name))
			return signs[i].reason;
	return WP_REASON_OTHER;
}

void wp_explain_sleep(const struct wp_calls *calls, const struct wp_stack_class *classes,
                      uint8_t *by_function, struct wp_span *span)
{
	for (uint32_t node = span->stack; node && span->reason == WP_REASON_OTHER;
	     node = calls->nodes[node].parent) {
		const struct wp_call_function *function = wp_calls_function(calls, node);
		uint8_t *known = &by_function[calls->nodes[node].function];

		if (function->code != WP_CODE_SYSTEM && function->code != WP_CODE_MARKER)
			break;
		span->reason = *known = *known ?: reason_of(function);
		if (span->reason == WP_REASON_PIPE && g_str_has_suffix(function->name, "write"))
			span->flags |= WP_SPAN_WRITING;
	}
	if (span->reason == WP_REASON_OTHER && classes[span->stack].reason &&
	    !classes[span->stack].runtime)
		span->reason = WP_REASON_CONDITION;

	/* It was woken, by no thread, in a call such as sem_timedwait. */
	if (span->reason == WP_REASON_CONDITION && !span->waker && span[1].state == WP_RUNNABLE &&
	    strstr(wp_calls_function(calls, calls->nodes[span->stack].entry)->name, "timed"))
		span->flags |= WP_SPAN_RETRIED;
}
