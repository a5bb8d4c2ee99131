#include "tests/support/listing.h"

#include <inttypes.h>

static const char *const type_names[WP_EV_TYPE_COUNT] = {
	[WP_EV_START] = "start",
	[WP_EV_END] = "end",
	[WP_EV_SWITCH_IN] = "in",
	[WP_EV_SWITCH_OUT] = "out",
	[WP_EV_WAKE] = "wake",
	[WP_EV_FORK] = "fork",
	[WP_EV_EXEC] = "exec",
	[WP_EV_EXIT] = "exit",
	[WP_EV_RENAME] = "rename",
	[WP_EV_SAMPLE] = "sample",
	[WP_EV_SYNC] = "sync",
	[WP_EV_AFFINITY] = "affinity",
	[WP_EV_LOST] = "lost",
	[WP_EV_LOST_END] = "lost-end",
	[WP_EV_PAUSE] = "pause",
	[WP_EV_RESUME] = "resume",
	[WP_EV_MARK] = "mark",
	[WP_EV_REGION_BEGIN] = "region-begin",
	[WP_EV_REGION_END] = "region-end",
	[WP_EV_STATE] = "state",
	[WP_EV_MPI] = "mpi",
	[WP_EV_OPENMP] = "openmp",
	[WP_EV_CLOCK] = "clock",
	[WP_EV_READING] = "reading",
};

static const char *detail_name(const struct wp_event *event)
{
	static const char *const off_cpu[WP_OFF_COUNT] = {
		"running",    "preempted", "yielded",   "throttled",  "dead",  "futex", "pipe-read",
		"pipe-write", "socket",    "disk",      "page-fault", "timer", "child", "signal",
		"stopped",    "poll",      "file-lock", "terminal",   "other"};
	static const char *const wake[WP_WAKE_COUNT] = {"task", "interrupt", "timer", "loopback",
	                                                "unknown"};
	static const char *const sync[WP_SYNC_COUNT] = {"futex-wake", "pipe-read", "pipe-write",
	                                                "reap"};
	static const char *const loss[WP_LOSS_COUNT] = {"scheduler", "samples", "stacks",
	                                                "mappings",  "program", "regions"};
	static const char *const mpi[WP_MPI_COUNT] = {"enter",    "leave",  "send",  "sent",
	                                              "received", "arrive", "await", "trace-off",
	                                              "trace-on", "calls",  "bytes"};
	static const char *const clock[WP_CLOCK_COUNT] = {"time-of-day", "first-rank"};

	switch (event->type) {
	case WP_EV_SWITCH_OUT:
	case WP_EV_STATE:
		return off_cpu[event->detail];
	case WP_EV_WAKE:
		return wake[event->detail];
	case WP_EV_SYNC:
		return sync[event->detail];
	case WP_EV_LOST:
		return loss[event->detail];
	case WP_EV_MPI:
		return mpi[event->detail];
	case WP_EV_READING:
		return event->detail == WP_READING_ENABLED ? "enabled" : "running";
	case WP_EV_CLOCK:
		return clock[event->detail];
	default:
		return NULL;
	}
}

static void print_text(FILE *out, const char *label, const char *text)
{
	static const char separator[] = {WP_ARGUMENT_SEPARATOR, '\0'};
	g_autofree char *spaced = g_strdelimit(g_strdup(text), separator, ' ');
	g_autofree char *escaped = g_strescape(spaced, NULL);

	if (*escaped)
		fprintf(out, " %s=%s", label, escaped);
}

static void print_number(FILE *out, const char *label, uint64_t number)
{
	if (number)
		fprintf(out, " %s=%" PRIu64, label, number);
}

static void describe_call(GString *text, const struct wp_tables *tables,
                          const struct wp_frame *frame, uint32_t location_id)
{
	const struct wp_location *location = &tables->locations[location_id];
	const char *path = tables->strings[tables->modules[frame->module].path];
	const char *slash = strrchr(path, '/');
	const char *name = tables->strings[tables->functions[location->function].name];
	g_autoptr(GString) options = g_string_new(location->inlined_into ? ",inlined" : "");

	if (!location->inlined_into)
		g_string_append_printf(text, "%s!", slash ? slash + 1 : path);
	g_string_append(text, location_id ? name : "?");
	if (location->file)
		g_string_append_printf(text, "@%s:%u", tables->strings[location->file], location->line);
	if (location_id == frame->location) {
		g_string_append(options, frame->flags & WP_FRAME_PAUSE ? ",pause" : "");
		g_string_append(options, frame->flags & WP_FRAME_POLL_LOOP ? ",poll" : "");
		if (frame->callee)
			g_string_append_printf(options, ",callee=%s", tables->strings[frame->callee]);
	}
	if (options->len)
		g_string_append_printf(text, "{%s}", options->str + 1);
}

static void describe_frame(GString *text, const struct wp_tables *tables,
                           const struct wp_frame *frame)
{
	uint32_t locations[WP_MAX_INLINE_DEPTH];
	size_t depth = 0;

	if (frame->flags & WP_FRAME_CUT) {
		g_string_append(text, "[cut]");
		return;
	}
	uint32_t location = frame->location;
	do {
		g_assert(depth < G_N_ELEMENTS(locations));
		locations[depth++] = location;
	} while ((location = tables->locations[location].inlined_into));
	while (depth--) {
		describe_call(text, tables, frame, locations[depth]);
		g_string_append(text, depth ? ";" : "");
	}
}

char *wp_describe_stack(const struct wp_tables *tables, uint32_t stack)
{
	GString *text = g_string_new(NULL);
	uint32_t frames[WP_MAX_STACK_DEPTH];
	size_t depth = 0;

	for (; stack; stack = tables->stacks[stack].parent) {
		g_assert(depth < G_N_ELEMENTS(frames));
		frames[depth++] = tables->stacks[stack].frame;
	}
	while (depth--) {
		describe_frame(text, tables, &tables->frames[frames[depth]]);
		g_string_append(text, depth ? ";" : "");
	}
	return g_string_free(text, FALSE);
}

static void print_object(FILE *out, const struct wp_tables *tables, uint32_t object)
{
	print_number(out, "object", object);
	print_text(out, "object_name", tables->strings[tables->objects[object].name]);
}

static void print_references(FILE *out, const struct wp_tables *tables,
                             const struct wp_event *event)
{
	if (event->type != WP_EV_SAMPLE)
		print_number(out, "other", tables->threads[event->other].tid);
	switch (event->type) {
	case WP_EV_SWITCH_OUT:
	case WP_EV_STATE:
	case WP_EV_SYNC:
		print_object(out, tables, event->ref);
		break;
	case WP_EV_SAMPLE:
		print_text(out, "counter", tables->strings[tables->counters[event->ref].name]);
		print_object(out, tables, event->other);
		break;
	case WP_EV_FORK:
		print_text(out, "name", tables->strings[tables->threads[event->thread].name]);
		break;
	case WP_EV_EXEC:
		if (tables->commands[event->ref].rank)
			fprintf(out, " rank=%u", tables->commands[event->ref].rank - 1);
		print_text(out, "path", tables->strings[tables->commands[event->ref].path]);
		print_text(out, "directory", tables->strings[tables->commands[event->ref].directory]);
		print_text(out, "arguments", tables->strings[tables->commands[event->ref].arguments]);
		break;
	default:
		print_text(out, "text", tables->strings[event->ref]);
	}
}

static void print_event(FILE *out, const struct wp_tables *tables, const struct wp_event *event)
{
	const struct wp_thread_def *thread = &tables->threads[event->thread];
	const char *detail = detail_name(event);
	g_autofree char *stack = wp_describe_stack(tables, event->stack);

	fprintf(out, "%" PRIu64 " %s%s%s cpu=%u", event->time, type_names[event->type],
	        detail ? ":" : "", detail ? detail : "", event->cpu);
	print_number(out, "pid", tables->processes[thread->process].pid);
	print_number(out, "tid", thread->tid);
	print_number(out, "value", event->value);
	print_number(out, "flags", event->flags);
	if (event->call)
		fprintf(out, " syscall=%d", event->call - 1);
	print_references(out, tables, event);
	print_text(out, "stack", stack);
	fputc('\n', out);
}

static void print_totals(FILE *out, const struct wp_reader *reader, uint64_t events,
                         uint64_t samples)
{
	const struct wp_tables *tables = wp_reader_tables(reader);
	const struct wp_reader_status *status = wp_reader_status(reader);

	fprintf(out, "total events=%" PRIu64 " samples=%" PRIu64 " bytes=%" PRIu64, events, samples,
	        status->bytes_read);
	fprintf(out, " threads=%u processes=%u stacks=%u frames=%u functions=%u strings=%u",
	        tables->n_threads - 1, tables->n_processes - 1, tables->n_stacks - 1,
	        tables->n_frames - 1, tables->n_functions - 1, tables->n_strings - 1);
	fprintf(out, " damaged=%u truncated=%d\n", status->damaged_chunks, status->truncated);
}

bool wp_print_listing(struct wp_reader *reader, bool events, FILE *out, GError **error)
{
	const struct wp_tables *tables = wp_reader_tables(reader);
	g_autoptr(GArray) held = g_array_new(FALSE, FALSE, sizeof(struct wp_event));
	const struct wp_event *next = NULL;
	size_t count = 0;
	uint64_t total = 0;
	uint64_t samples = 0;

	do {
		if (!wp_reader_next(reader, &next, &count, error))
			return false;
		g_array_append_vals(held, next, events ? count : 0);
		total += count;
		for (size_t i = 0; i < count; i++)
			samples += next[i].type == WP_EV_SAMPLE;
	} while (count);

	for (uint32_t i = 1; i < tables->n_properties; i++) {
		g_autofree char *key = g_strescape(tables->strings[tables->properties[i].key], NULL);

		fputs("property", out);
		print_text(out, key, tables->strings[tables->properties[i].value]);
		fputc('\n', out);
	}
	for (guint i = 0; i < held->len; i++)
		print_event(out, tables, &g_array_index(held, struct wp_event, i));
	print_totals(out, reader, total, samples);
	return true;
}
