#include "analysis/model/run.h"

#include <string.h>

#include "base/search.h"

uint32_t wp_thread_span_at(const struct wp_thread *thread, uint64_t time)
{
	return WP_LAST_BEFORE(i, thread->n_spans, thread->spans[i].start <= time);
}

uint32_t wp_thread_span_near(const struct wp_thread *thread, uint64_t time, uint32_t *cursor)
{
	uint64_t low = *cursor, step = 1;

	__builtin_prefetch((const char *)&thread->spans[low] + 256);
	for (; low && thread->spans[low].start > time; step *= 2)
		low -= MIN(low, step);
	for (; low + step < thread->n_spans && thread->spans[low + step].start <= time; step *= 2)
		low += step;
	size_t count = MIN(step, thread->n_spans - low);
	return *cursor = low + WP_LAST_BEFORE(i, count, thread->spans[low + i].start <= time);
}

uint64_t wp_work_between(const struct wp_thread *thread, uint64_t from, uint64_t to,
                         uint32_t *cursor)
{
	uint64_t work = 0;

	if (from >= to)
		return 0;
	uint32_t first =
		cursor ? wp_thread_span_near(thread, from, cursor) : wp_thread_span_at(thread, from);
	for (const struct wp_span *span = &thread->spans[first];
	     span < thread->spans + thread->n_spans && span->start < to; span++)
		if (span->state == WP_RUNNING && wp_span_end(span) > from)
			work += MIN(to, wp_span_end(span)) - MAX(from, (uint64_t)span->start);
	return work;
}

uint32_t wp_change_at(const struct wp_change *changes, uint32_t count, uint64_t time)
{
	return WP_LAST_BEFORE(i, count, changes[i].time <= time);
}

const char *wp_state_name(enum wp_state state)
{
	static const char *const names[WP_STATE_COUNT] = {
		[WP_RUNNING] = "running",     [WP_SPINNING] = "spinning", [WP_RUNNABLE] = "runnable",
		[WP_THROTTLED] = "throttled", [WP_BLOCKED] = "blocked",   [WP_UNKNOWN] = "unknown",
	};

	return names[state];
}

const char *wp_reason_name(enum wp_reason reason)
{
	static const char *const names[WP_REASON_COUNT] = {
		[WP_REASON_NONE] = "none",           [WP_REASON_LOCK] = "lock",
		[WP_REASON_CONDITION] = "condition", [WP_REASON_JOIN] = "join",
		[WP_REASON_BARRIER] = "barrier",     [WP_REASON_MESSAGE] = "message",
		[WP_REASON_TASK] = "task",           [WP_REASON_FLAG] = "flag",
		[WP_REASON_PIPE] = "pipe",           [WP_REASON_SOCKET] = "socket",
		[WP_REASON_DISK] = "disk",           [WP_REASON_PAGE_FAULT] = "page_fault",
		[WP_REASON_TIMER] = "timer",         [WP_REASON_CHILD] = "child",
		[WP_REASON_SIGNAL] = "signal",       [WP_REASON_STOPPED] = "stopped",
		[WP_REASON_POLL] = "poll",           [WP_REASON_TERMINAL] = "terminal",
		[WP_REASON_OTHER] = "other",
	};

	return names[reason];
}

uint32_t wp_run_command_at(const struct wp_run *run, uint32_t thread, uint64_t time)
{
	const struct wp_thread *own = &run->threads[thread];

	if (!own->n_execs)
		return own->command;
	return own->execs[wp_change_at(own->execs, own->n_execs, time)].id;
}

char *wp_run_command_line(const struct wp_run *run, uint32_t command)
{
	const struct wp_command *started = &run->tables->commands[command];
	char *line =
		g_strdup(run->tables->strings[started->arguments ? started->arguments : started->path]);
	char *end = strchrnul(line, WP_ARGUMENT_SEPARATOR);
	char *slash = memrchr(line, '/', end - line);

	if (slash)
		memmove(line, slash + 1, strlen(slash + 1) + 1);
	return g_strdelimit(line, (char[]){WP_ARGUMENT_SEPARATOR, 0}, ' ');
}

const char *wp_mpi_call_name(const struct wp_calls *calls, uint32_t node)
{
	const struct wp_call_function *function = wp_calls_function(calls, node);

	if (function->code != WP_CODE_MPI)
		return NULL;
	const char *name = function->name + (g_ascii_tolower(*function->name) == 'p');
	return g_ascii_strncasecmp(name, "mpi_", 4) == 0 ? name : NULL;
}

bool wp_run_lacks(const struct wp_run *run, const char *what)
{
	const char *lacks = wp_tables_property(run->tables, WP_PROP_LACKS);

	size_t length = strlen(what);

	for (const char *at = lacks; at && (at = strstr(at, what)); at++)
		if ((at == lacks || at[-1] == ' ') && (at[length] == ' ' || !at[length]))
			return true;
	return false;
}

bool wp_run_has_outside_wait(const struct wp_run *run, enum wp_reason reason)
{
	for (uint32_t id = 1; id < run->n_threads; id++)
		for (uint32_t i = 0; i < run->threads[id].n_spans; i++) {
			const struct wp_span *span = &run->threads[id].spans[i];
			if (span->state == WP_BLOCKED && span->reason == reason && !span->waker)
				return true;
		}
	return false;
}
