#include "collector/sources/perf/tracepoints.h"

#include <event-parse.h>
#include <limits.h>
#include <linux/sched.h>
#include <regex.h>

#define MAX_FIELDS 5
#define MAX_FORMAT_BYTES 4096 /* a kernel needs 1 kB for the fields of these events */
#define WORD "[[:alpha:]_][[:alnum:]_]*"
#define NUMBER "[0-9]{1,5}"

/* common_flags */
#define IN_HARDIRQ 0x08
#define IN_SOFTIRQ 0x10
#define IN_NMI 0x40

/* prev_state. A preempted thread has none of the low eight bits. Before Linux 4.14, 0x40 was the
 * state of the last switch; since then only parked kernel threads have it. */
#define STATE_BITS 0xff
#define STATE_UNINTERRUPTIBLE 0x02
#define STATE_STOPPED 0x0c
#define STATE_DEAD 0x70

struct field {
	uint32_t offset, size;
	bool dynamic;  /* it holds the place of the real data */
	bool relative; /* which counts from the field's own end */
};

struct reading {
	struct wp_tracepoints *tracepoints;
	const struct field *fields;
	struct wp_cursor data;
	bool overrun;
};

struct kind {
	const char *name;
	void (*decode)(struct reading *reading, struct wp_fact *fact);
	const char *fields[MAX_FIELDS]; /* `decode` goes by their places here */
};

struct layout {
	const struct kind *kind;
	struct field fields[MAX_FIELDS], pid;
};

struct wp_tracepoints {
	GHashTable *layouts; /* by id */
	bool big_endian;
	struct wp_raw_exec exec;
	char path[PATH_MAX];
};

static const uint8_t *bytes_of(struct reading *reading, struct field field)
{
	struct wp_cursor data = reading->data;

	wp_cursor_take(&data, field.offset, 1);

	const uint8_t *bytes = wp_cursor_take(&data, field.size, 1);

	reading->overrun |= !bytes;
	return bytes;
}

static uint64_t number_in(struct reading *reading, struct field field)
{
	const uint8_t *bytes = bytes_of(reading, field);
	uint64_t number = 0;

	for (uint32_t i = 0; bytes && field.size <= sizeof(number) && i < field.size; i++)
		number = number << 8 | bytes[reading->tracepoints->big_endian ? i : field.size - 1 - i];
	return number;
}

static uint64_t number(struct reading *reading, unsigned index)
{
	return number_in(reading, reading->fields[index]);
}

static void copy_text(struct reading *reading, unsigned index, char *to, size_t room)
{
	struct field field = reading->fields[index];

	if (field.dynamic) {
		uint32_t place = number_in(reading, field);

		field.offset = (place & 0xffff) + (field.relative ? field.offset + field.size : 0);
		field.size = place >> 16;
	}

	const uint8_t *bytes = bytes_of(reading, field);
	size_t length = bytes ? MIN(field.size, room - 1) : 0;

	if (bytes)
		memcpy(to, bytes, length);
	to[length] = '\0';
}

static void decode_other(struct reading *reading, struct wp_fact *fact, enum wp_fact_kind kind)
{
	fact->kind = kind;
	fact->other = number(reading, 0);
	copy_text(reading, 1, fact->other_name, sizeof(fact->other_name));
}

static void decode_switch(struct reading *reading, struct wp_fact *fact)
{
	uint64_t state = number(reading, 4) & STATE_BITS;

	decode_other(reading, fact, WP_FACT_SWITCH_OUT);
	fact->kernel_tid = number(reading, 2);
	copy_text(reading, 3, fact->name, sizeof(fact->name));
	fact->uninterruptible = state & STATE_UNINTERRUPTIBLE;
	if (state & STATE_DEAD)
		fact->detail = WP_OFF_DEAD;
	else if (state & STATE_STOPPED)
		fact->detail = WP_OFF_STOPPED;
	else
		fact->detail = state ? WP_OFF_OTHER : WP_OFF_PREEMPTED;
}

static void decode_waking(struct reading *reading, struct wp_fact *fact)
{
	uint64_t flags = number(reading, 2);

	decode_other(reading, fact, WP_FACT_WAKE);
	if (flags & (IN_HARDIRQ | IN_NMI))
		fact->detail = WP_WAKE_INTERRUPT;
	else
		fact->detail = flags & IN_SOFTIRQ ? WP_WAKE_UNKNOWN : WP_WAKE_TASK;
}

static void decode_wakeup(struct reading *reading, struct wp_fact *fact)
{
	decode_waking(reading, fact);
	fact->late = true;
}

static void decode_fork(struct reading *reading, struct wp_fact *fact)
{
	decode_other(reading, fact, WP_FACT_FORK);
}

static void decode_new_task(struct reading *reading, struct wp_fact *fact)
{
	decode_fork(reading, fact);
	fact->new_thread = number(reading, 2) & CLONE_THREAD;
}

static void decode_exec(struct reading *reading, struct wp_fact *fact)
{
	struct wp_tracepoints *tracepoints = reading->tracepoints;

	copy_text(reading, 1, tracepoints->path, sizeof(tracepoints->path));

	const char *slash = strrchr(tracepoints->path, '/');

	g_strlcpy(fact->name, slash ? slash + 1 : tracepoints->path, sizeof(fact->name) - 1);
	tracepoints->exec.path = tracepoints->path;
	fact->kind = WP_FACT_EXEC;
	fact->exec = &tracepoints->exec;
	fact->other = number(reading, 0);
}

static void decode_exit(G_GNUC_UNUSED struct reading *reading, struct wp_fact *fact)
{
	fact->kind = WP_FACT_EXIT;
}

static void decode_call(struct reading *reading, struct wp_fact *fact)
{
	struct field argument = {reading->fields[1].offset, .size = sizeof(uint64_t)};

	if (reading->fields[1].size != sizeof(fact->arguments))
		return;
	fact->kind = WP_FACT_CALL;
	fact->call = number(reading, 0);
	fact->value = 0;
	for (unsigned i = 0; i < WP_CALL_ARGUMENTS; i++, argument.offset += argument.size)
		fact->arguments[i] = number_in(reading, argument);
}

static void decode_return(struct reading *reading, struct wp_fact *fact)
{
	fact->kind = WP_FACT_RETURN;
	fact->call = number(reading, 0);
	fact->value = number(reading, 1);
}

static const struct kind kinds[] = {
	{"sched_switch",
     decode_switch,
     {"next_pid", "next_comm", "prev_pid", "prev_comm", "prev_state"}},
	{"sched_waking", decode_waking, {"pid", "comm", "common_flags"}},
	{"sched_wakeup", decode_wakeup, {"pid", "comm", "common_flags"}},
	{"sched_wakeup_new", decode_fork, {"pid", "comm"}},
	{"sched_process_fork", decode_fork, {"child_pid", "child_comm"}},
	{"task_newtask", decode_new_task, {"pid", "comm", "clone_flags"}},
	{"sched_process_exec", decode_exec, {"old_pid", "filename"}},
	{"sched_process_exit", decode_exit, {0}},
	{"sys_enter", decode_call, {"id", "args"}},
	{"sys_exit", decode_return, {"id", "ret"}},
};

struct wp_tracepoints *wp_tracepoints_new(bool big_endian)
{
	struct wp_tracepoints *tracepoints = g_new0(struct wp_tracepoints, 1);

	tracepoints->layouts = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	tracepoints->big_endian = big_endian;
	return tracepoints;
}

void wp_tracepoints_free(struct wp_tracepoints *tracepoints)
{
	if (tracepoints)
		g_hash_table_unref(tracepoints->layouts);
	g_free(tracepoints);
}

static const struct kind *kind_named(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
		if (g_strcmp0(name, kinds[i].name) == 0)
			return &kinds[i];
	}
	return NULL;
}

static bool find_field(struct tep_event *event, const char *name, struct field *field)
{
	const struct tep_format_field *found = tep_find_any_field(event, name);

	if (found)
		*field = (struct field){found->offset, found->size, found->flags & TEP_FIELD_IS_DYNAMIC,
		                        found->flags & TEP_FIELD_IS_RELATIVE};
	return found;
}

int wp_tracepoints_learn(struct wp_tracepoints *tracepoints, struct tep_event *event)
{
	struct layout layout = {.kind = kind_named(event->name)};

	if (!layout.kind || event->id < 0 || !find_field(event, "common_pid", &layout.pid))
		return -1;
	for (unsigned i = 0; i < MAX_FIELDS && layout.kind->fields[i]; i++) {
		if (!find_field(event, layout.kind->fields[i], &layout.fields[i]))
			return -1;
	}
	g_hash_table_insert(tracepoints->layouts, GINT_TO_POINTER(event->id),
	                    g_memdup2(&layout, sizeof(layout)));
	return event->id;
}

/* libtraceevent trusts its input, so it gets only text of the shape that kernels write, and never
 * the C expression at the end that says how to print the fields. Returns NULL for any other. */
static char *vetted_fields(struct wp_cursor format)
{
	g_autofree char *text = g_strndup((const char *)format.at, MIN(format.left, MAX_FORMAT_BYTES));
	regex_t shape; /* GRegex would add 0.7 MB to the static recorder */
	regmatch_t match;

	if (!text ||
	    regcomp(&shape,
	            "^name: " WORD "\nID: " NUMBER "\nformat:\n"
	            "((\tfield:" WORD "( " WORD "(\\[])?){0,3} " WORD "(\\[(" WORD "|" NUMBER ")])?;"
	            "\toffset:" NUMBER ";\tsize:" NUMBER ";\tsigned:[01];\n)+\n){2}",
	            REG_EXTENDED))
		return NULL;

	bool found = regexec(&shape, text, 1, &match, 0) == 0;
	regfree(&shape);
	if (!found)
		return NULL;

	const char *start = text + strlen("name: ");
	g_autofree char *name = g_strndup(start, strcspn(start, "\n"));
	g_autofree char *fields = g_strndup(text, match.rm_eo);

	return kind_named(name) ? g_strconcat(fields, "print fmt: \"\"\n", NULL) : NULL;
}

int wp_tracepoints_parse(struct wp_tracepoints *tracepoints, struct wp_cursor format)
{
	g_autofree char *text = vetted_fields(format);
	struct tep_handle *parser = text ? tep_alloc() : NULL;
	struct tep_event *event = NULL;
	int id = -1;

	if (!parser)
		return -1;
	tep_set_loglevel(TEP_LOG_NONE);
	tep_set_long_size(parser, sizeof(long));
	if (tep_parse_format(parser, &event, text, strlen(text), "sched") == 0 && event)
		id = wp_tracepoints_learn(tracepoints, event);
	tep_free(parser);
	return id;
}

bool wp_tracepoints_decode(struct wp_tracepoints *tracepoints, struct wp_cursor data,
                           struct wp_fact *fact)
{
	struct reading reading = {.tracepoints = tracepoints, .data = data};
	uint64_t id = number_in(&reading, (struct field){.size = sizeof(uint16_t)});
	const struct layout *layout = g_hash_table_lookup(tracepoints->layouts, GUINT_TO_POINTER(id));

	if (layout) {
		reading.fields = layout->fields;
		fact->traced = true;
		fact->kernel_tid = number_in(&reading, layout->pid);
		layout->kind->decode(&reading, fact);
	}
	return !reading.overrun;
}
