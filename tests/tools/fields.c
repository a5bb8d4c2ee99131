/* Lists all that a sound recording holds: `fields FILE`. There is a line for each record, then for
 * each definition as it stands at the end, then for each event. Fields that are 0 are left out.
 *
 * Fields and values go by their names in the code, not by the schema, so the listing of an old file
 * changes if any is renumbered. */
#include <inttypes.h>
#include <stdio.h>

#include "recording/openmp.h"
#include "recording/position.h"
#include "tests/support/chunks.h"
#include "tests/support/readback.h"

struct name {
	uint64_t value;
	const char *text;
};

#define NAME(constant)      \
	{                       \
		constant, #constant \
	}

static const struct name records[] = {
	NAME(WP_RECORD_POSITION),
	NAME(WP_RECORD_END),
	NAME(WP_RECORD_EVENTS),
	NAME(WP_RECORD_ROWS),
	NAME(WP_RECORD_SUMMARY),
	NAME(WP_RECORD_INDEX),
	{0},
};
static const struct name kinds[] = {
	NAME(WP_KIND_STRING),     NAME(WP_KIND_MODULE),      NAME(WP_KIND_FUNCTION),
	NAME(WP_KIND_LOCATION),   NAME(WP_KIND_FRAME),       NAME(WP_KIND_STACK),
	NAME(WP_KIND_PROCESS),    NAME(WP_KIND_THREAD),      NAME(WP_KIND_COMMAND),
	NAME(WP_KIND_OBJECT),     NAME(WP_KIND_COUNTER),     NAME(WP_KIND_PROPERTY),
	NAME(WP_KIND_FRAME_NAME), NAME(WP_KIND_OBJECT_NAME), {0},
};
static const struct name types[] = {
	NAME(WP_EV_START),
	NAME(WP_EV_END),
	NAME(WP_EV_SWITCH_IN),
	NAME(WP_EV_SWITCH_OUT),
	NAME(WP_EV_WAKE),
	NAME(WP_EV_FORK),
	NAME(WP_EV_EXEC),
	NAME(WP_EV_EXIT),
	NAME(WP_EV_RENAME),
	NAME(WP_EV_SAMPLE),
	NAME(WP_EV_SYNC),
	NAME(WP_EV_AFFINITY),
	NAME(WP_EV_LOST),
	NAME(WP_EV_LOST_END),
	NAME(WP_EV_PAUSE),
	NAME(WP_EV_RESUME),
	NAME(WP_EV_MARK),
	NAME(WP_EV_REGION_BEGIN),
	NAME(WP_EV_REGION_END),
	NAME(WP_EV_STATE),
	NAME(WP_EV_MPI),
	NAME(WP_EV_CLOCK),
	NAME(WP_EV_READING),
	NAME(WP_EV_OPENMP),
	{0},
};
static const struct name reasons[] = {
	NAME(WP_OFF_NONE),       NAME(WP_OFF_PREEMPTED),
	NAME(WP_OFF_YIELDED),    NAME(WP_OFF_THROTTLED),
	NAME(WP_OFF_DEAD),       NAME(WP_OFF_FUTEX),
	NAME(WP_OFF_PIPE_READ),  NAME(WP_OFF_PIPE_WRITE),
	NAME(WP_OFF_SOCKET),     NAME(WP_OFF_DISK),
	NAME(WP_OFF_PAGE_FAULT), NAME(WP_OFF_TIMER),
	NAME(WP_OFF_CHILD),      NAME(WP_OFF_SIGNAL),
	NAME(WP_OFF_STOPPED),    NAME(WP_OFF_POLL),
	NAME(WP_OFF_FILE_LOCK),  NAME(WP_OFF_TERMINAL),
	NAME(WP_OFF_OTHER),      {0},
};
static const struct name levels[] = {
	NAME(WP_MEMORY_UNKNOWN), NAME(WP_MEMORY_L1),  NAME(WP_MEMORY_L2),     NAME(WP_MEMORY_L3),
	NAME(WP_MEMORY_PEER),    NAME(WP_MEMORY_RAM), NAME(WP_MEMORY_REMOTE), {0},
};
static const struct name wakes[] = {
	NAME(WP_WAKE_TASK),     NAME(WP_WAKE_INTERRUPT), NAME(WP_WAKE_TIMER),
	NAME(WP_WAKE_LOOPBACK), NAME(WP_WAKE_UNKNOWN),   {0},
};
static const struct name syncs[] = {
	NAME(WP_SYNC_FUTEX_WAKE),
	NAME(WP_SYNC_PIPE_READ),
	NAME(WP_SYNC_PIPE_WRITE),
	NAME(WP_SYNC_REAP),
	{0},
};
static const struct name losses[] = {
	NAME(WP_LOSS_SCHEDULER),
	NAME(WP_LOSS_SAMPLES),
	NAME(WP_LOSS_STACKS),
	NAME(WP_LOSS_MAPPINGS),
	NAME(WP_LOSS_PROGRAM),
	NAME(WP_LOSS_REGIONS),
	{0},
};
static const struct name scopes[] = {
	NAME(WP_REGION_SERIAL),
	NAME(WP_REGION_IN_PARALLEL),
	{0},
};
static const struct name mpi_notes[] = {
	NAME(WP_MPI_ENTER),    NAME(WP_MPI_LEAVE),  NAME(WP_MPI_SEND),  NAME(WP_MPI_SENT),
	NAME(WP_MPI_RECEIVED), NAME(WP_MPI_ARRIVE), NAME(WP_MPI_AWAIT), NAME(WP_MPI_TRACE_OFF),
	NAME(WP_MPI_TRACE_ON), NAME(WP_MPI_CALLS),  NAME(WP_MPI_BYTES), {0},
};
static const struct name openmp_steps[] = {
	NAME(WP_OMP_RUNTIME),
	NAME(WP_OMP_FORK),
	NAME(WP_OMP_JOIN),
	NAME(WP_OMP_PHASE),
	NAME(WP_OMP_ARRIVE),
	NAME(WP_OMP_LOOP),
	NAME(WP_OMP_CHUNK),
	NAME(WP_OMP_SWITCH),
	NAME(WP_OMP_CREATE),
	NAME(WP_OMP_CREATE_MANY),
	NAME(WP_OMP_DEPEND),
	NAME(WP_OMP_TASK_BEGIN),
	NAME(WP_OMP_TASK_END),
	NAME(WP_OMP_TASK_PAUSE),
	NAME(WP_OMP_WAIT_CHILDREN),
	NAME(WP_OMP_WAIT_DEPEND),
	NAME(WP_OMP_WAIT_GROUP),
	NAME(WP_OMP_GROUP_BEGIN),
	NAME(WP_OMP_ACQUIRE),
	NAME(WP_OMP_ACQUIRED),
	NAME(WP_OMP_RELEASE),
	NAME(WP_OMP_FOLD),
	NAME(WP_OMP_UNFOLD),
	NAME(WP_OMP_SUM),
	NAME(WP_OMP_SUM_LOCK),
	NAME(WP_OMP_SINGLE_BEGIN),
	NAME(WP_OMP_DOACROSS),
	NAME(WP_OMP_CREATE_UNDEFERRED),
	{0},
};
static const struct name clocks[] = {
	NAME(WP_CLOCK_TIME_OF_DAY),
	NAME(WP_CLOCK_FIRST_RANK),
	{0},
};
static const struct name readings[] = {
	NAME(WP_READING_ENABLED),
	NAME(WP_READING_RUNNING),
	{0},
};
static const struct name event_flags[] = {
	NAME(WP_EVF_TIMED), NAME(WP_EVF_KERNEL), NAME(WP_EVF_EXITING), NAME(WP_EVF_KILLED), {0},
};
static const struct name module_kinds[] = {
	NAME(WP_MODULE_ELF), NAME(WP_MODULE_KERNEL), NAME(WP_MODULE_VDSO),
	NAME(WP_MODULE_JIT), NAME(WP_MODULE_OTHER),  {0},
};
static const struct name function_flags[] = {
	NAME(WP_FUNCTION_UNNAMED),
	{0},
};
static const struct name frame_flags[] = {
	NAME(WP_FRAME_CALL),        NAME(WP_FRAME_CUT),         NAME(WP_FRAME_PAUSE),
	NAME(WP_FRAME_POLL_LOOP),   NAME(WP_FRAME_FILE_OFFSET), NAME(WP_FRAME_ATOMIC),
	NAME(WP_FRAME_STORE),       NAME(WP_FRAME_LOAD),        NAME(WP_FRAME_STREAM),
	NAME(WP_FRAME_SHORT_BLOCK), NAME(WP_FRAME_OPEN_BLOCK),  {0},
};
static const struct name object_kinds[] = {
	NAME(WP_OBJECT_FUTEX),
	NAME(WP_OBJECT_PIPE),
	NAME(WP_OBJECT_SOCKET),
	NAME(WP_OBJECT_FILE),
	NAME(WP_OBJECT_MAPPING),
	NAME(WP_OBJECT_OTHER),
	{0},
};
static const struct name counter_flags[] = {
	NAME(WP_COUNTER_CLOCK),
	NAME(WP_COUNTER_ALIGNED),
	NAME(WP_COUNTER_MISSING),
	NAME(WP_COUNTER_ASKED),
	{0},
};

static const struct name *const details[WP_EV_TYPE_COUNT] = {
	[WP_EV_SWITCH_OUT] = reasons,  [WP_EV_STATE] = reasons,       [WP_EV_SAMPLE] = levels,
	[WP_EV_WAKE] = wakes,          [WP_EV_SYNC] = syncs,          [WP_EV_LOST] = losses,
	[WP_EV_REGION_BEGIN] = scopes, [WP_EV_MPI] = mpi_notes,       [WP_EV_CLOCK] = clocks,
	[WP_EV_READING] = readings,    [WP_EV_OPENMP] = openmp_steps,
};

static const char *name_of(const struct name *names, uint64_t value)
{
	while (names->text && names->value != value)
		names++;
	return names->text ?: "?";
}

static void print_field(const char *field, uint64_t value, const struct name *names)
{
	if (g_str_equal(field, "flags")) {
		for (uint64_t left = value; left; left &= left - 1)
			printf("%s%s", left == value ? " flags=" : "+", name_of(names, left & -left));
	} else if (names && (value || !names->value)) {
		printf(" %s=%s", field, name_of(names, value));
	} else if (value) {
		printf(" %s=%" PRIu64, field, value);
	}
}

#define NAMED(field, names) print_field(#field, row->field, names)
#define FIELD(field) NAMED(field, NULL)
#define TABLE(label, table, ...)                             \
	for (uint32_t id = 1; id < tables->n_##table; id++) {    \
		const __auto_type row = &tables->table[id];          \
		printf(label " %u", id), __VA_ARGS__, putchar('\n'); \
	}

static void print_records(GBytes *chunk)
{
	struct wp_cursor rest = {g_bytes_get_data(chunk, NULL), .left = g_bytes_get_size(chunk)}, body;
	struct wp_position at;

	while (rest.left) {
		uint64_t type = wp_get_record(&rest, &body) >> 1;

		fputs(name_of(records, type), stdout);
		if (type == WP_RECORD_POSITION && wp_get_position(&body, &at))
			printf(" %" PRIu64 " %" PRIu64 " %" PRIu64 " %u %d", at.chunk, at.stream.events,
			       at.stream.time, at.stream.open_gaps, at.stream.paused);
		if (type == WP_RECORD_ROWS && wp_get_varint(&body))
			printf(" %s", name_of(kinds, wp_get_varint(&body)));
		putchar('\n');
	}
}

static void print_strings(const struct wp_tables *tables)
{
	for (uint32_t id = 1; id < tables->n_strings; id++) {
		printf("string %u ", id);
		for (const char *at = tables->strings[id]; *at; at++)
			printf(g_ascii_isprint(*at) ? "%c" : "\\x%02x", (uint8_t)*at);
		putchar('\n');
	}
}

static void print_tables(const struct wp_tables *tables)
{
	TABLE("module", modules, FIELD(path), FIELD(build_id), NAMED(kind, module_kinds));
	TABLE("function", functions, FIELD(start), FIELD(size), FIELD(name), FIELD(module), FIELD(file),
	      FIELD(line), NAMED(flags, function_flags));
	TABLE("location", locations, FIELD(function), FIELD(file), FIELD(line), FIELD(inlined_into));
	TABLE("frame", frames, FIELD(address), FIELD(module), NAMED(flags, frame_flags),
	      FIELD(location), FIELD(callee));
	TABLE("stack", stacks, FIELD(parent), FIELD(frame));
	TABLE("process", processes, FIELD(pid), FIELD(parent), FIELD(host), FIELD(rank));
	TABLE("thread", threads, FIELD(process), FIELD(tid), FIELD(name));
	TABLE("command", commands, FIELD(path), FIELD(arguments), FIELD(directory), FIELD(rank));
	TABLE("object", objects, FIELD(key), NAMED(kind, object_kinds), FIELD(process), FIELD(name),
	      FIELD(capacity));
	TABLE("counter", counters, FIELD(name), FIELD(frequency_hz), NAMED(flags, counter_flags));
	TABLE("property", properties, FIELD(key), FIELD(value));
}

static void print_event(const struct wp_event *row)
{
	fputs("event", stdout);
	NAMED(type, types), FIELD(time), FIELD(thread), FIELD(cpu), NAMED(detail, details[row->type]);
	NAMED(flags, event_flags), FIELD(other), FIELD(stack), FIELD(ref), FIELD(call), FIELD(value);
	putchar('\n');
}

int main(int argc, char **argv)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(GMappedFile) file = g_mapped_file_new(argc == 2 ? argv[1] : "", false, &error);
	g_autoptr(WpReadback) back = file ? wp_readback_new(g_mapped_file_get_bytes(file)) : NULL;

	if (!back || back->error) {
		fprintf(stderr, "fields: %s\n", (back ? back->error : error)->message);
		return 1;
	}

	g_autoptr(GPtrArray) chunks = wp_chunk_contents(back->bytes);

	for (guint i = 0; i < chunks->len; i++)
		print_records(chunks->pdata[i]);
	print_strings(back->tables);
	print_tables(back->tables);
	for (size_t i = 0; i < back->n_events; i++)
		print_event(&back->events[i]);
	return back->status->damaged_chunks || back->status->skipped_events;
}
