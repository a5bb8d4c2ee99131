/* The layouts are those of perf_event_open(2). */
#include "collector/sources/perf/records.h"

#include <elf.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>

#include "collector/counters/accesses.h"

/* Newer than some of the headers that this is built with. */
#define FORMAT_LOST (1U << 4)
#define SAMPLE_WEIGHT_STRUCT (1U << 24)
#define BRANCH_COUNTERS (1U << 19)

#define X86_PC 8
#define ARM64_PC 32
#define NO_REGISTER 0xff

#define TRAILER_FIELDS                                                             \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

struct wp_records {
	struct wp_tracepoints *tracepoints;
	GArray *events;  /* struct perf_event_attr */
	GHashTable *ids; /* to the event's index */
	uint16_t machine;
	/* What the last fact points to. */
	struct wp_raw_stack stack;
	struct wp_mapping mapping;
	uint64_t pc;
};

struct wp_records *wp_records_new(struct wp_tracepoints *tracepoints)
{
	struct wp_records *records = g_new0(struct wp_records, 1);

	records->tracepoints = tracepoints;
	records->events = g_array_new(false, false, sizeof(struct perf_event_attr));
	records->ids = g_hash_table_new(NULL, NULL);
	return records;
}

void wp_records_free(struct wp_records *records)
{
	if (!records)
		return;
	g_array_unref(records->events);
	g_hash_table_unref(records->ids);
	g_free(records);
}

void wp_records_set_machine(struct wp_records *records, uint16_t machine)
{
	records->machine = machine;
}

uint32_t wp_records_add_event(struct wp_records *records, const struct perf_event_attr *attributes)
{
	return g_array_append_vals(records->events, attributes, 1)->len - 1;
}

void wp_records_add_id(struct wp_records *records, uint64_t id, uint32_t event)
{
	g_hash_table_insert(records->ids, GSIZE_TO_POINTER(id), GUINT_TO_POINTER(event));
}

const struct perf_event_attr *wp_records_event(const struct wp_records *records, uint32_t event)
{
	return event < records->events->len
	           ? &g_array_index(records->events, struct perf_event_attr, event)
	           : NULL;
}

static size_t size_of_fields(uint64_t fields)
{
	return __builtin_popcountll(fields) * sizeof(uint64_t);
}

/* The id is at the same place for all events. Records that perf made up itself have the id 0, and
 * the layout of the first. */
static uint32_t event_of(const struct wp_records *records, bool sample, struct wp_cursor body)
{
	uint64_t type = wp_records_event(records, 0)->sample_type;
	uint64_t before = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;
	uint64_t after = PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU;

	if (records->events->len == 1 || !(type & (PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER)) ||
	    (!sample && !wp_records_event(records, 0)->sample_id_all))
		return 0;
	if (type & PERF_SAMPLE_IDENTIFIER)
		before = after = 0;
	wp_cursor_take(&body,
	               sample ? size_of_fields(type & before)
	                      : body.left - size_of_fields(type & after) - sizeof(uint64_t),
	               1);
	return GPOINTER_TO_UINT(
		g_hash_table_lookup(records->ids, GSIZE_TO_POINTER(wp_cursor_u64(&body))));
}

static uint64_t optional(struct wp_cursor *cursor, uint64_t present)
{
	return present ? wp_cursor_u64(cursor) : 0;
}

/* A thread that has been reaped is -1. */
static uint32_t read_tid(struct wp_cursor *cursor)
{
	uint32_t tid = wp_cursor_u32(cursor);

	return tid == UINT32_MAX ? 0 : tid;
}

/* The fields that samples share with the trailers of other records. */
static void read_origin(struct wp_cursor *cursor, uint64_t type, struct wp_fact *fact)
{
	if (type & PERF_SAMPLE_TID) {
		fact->pid = read_tid(cursor);
		fact->tid = read_tid(cursor);
	}
	fact->time = optional(cursor, type & PERF_SAMPLE_TIME);
	fact->address = optional(cursor, type & PERF_SAMPLE_ADDR);
	wp_cursor_take(cursor, size_of_fields(type & (PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID)), 1);
	if (type & PERF_SAMPLE_CPU) {
		fact->cpu = wp_cursor_u32(cursor) % WP_MAX_CPUS;
		wp_cursor_u32(cursor);
	}
}

static void skip_counts(struct wp_cursor *cursor, uint64_t format)
{
	uint64_t count = format & PERF_FORMAT_GROUP ? wp_cursor_u64(cursor) : 1;
	uint64_t times = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;

	wp_cursor_take(cursor, size_of_fields(format & times), 1);
	wp_cursor_take(cursor, count,
	               sizeof(uint64_t) + size_of_fields(format & (PERF_FORMAT_ID | FORMAT_LOST)));
}

static void skip_branches(struct wp_cursor *cursor, uint64_t type)
{
	uint64_t count = wp_cursor_u64(cursor);

	optional(cursor, type & PERF_SAMPLE_BRANCH_HW_INDEX);
	wp_cursor_take(cursor, count, sizeof(struct perf_branch_entry));
	if (type & BRANCH_COUNTERS)
		wp_cursor_take(cursor, count, sizeof(uint64_t));
}

/* Each run of addresses follows a marker that says whose they are. */
static void read_chain(struct wp_cursor *cursor, struct wp_raw_stack *stack)
{
	uint64_t count = wp_cursor_u64(cursor);
	const uint64_t *chain = wp_cursor_take(cursor, count, sizeof(uint64_t));

	for (uint64_t start = 0, end; chain && start < count; start = end) {
		for (end = start + 1; end < count && chain[end] < (uint64_t)PERF_CONTEXT_MAX;)
			end++;
		if (chain[start] == (uint64_t)PERF_CONTEXT_KERNEL) {
			stack->kernel_chain = chain + start + 1;
			stack->kernel_depth = end - start - 1;
		} else if (chain[start] == (uint64_t)PERF_CONTEXT_USER) {
			stack->user_chain = chain + start + 1;
			stack->user_depth = end - start - 1;
		}
	}
}

static unsigned dwarf_number(uint16_t machine, unsigned index)
{
	static const uint8_t x86[] = {WP_X86_AX, WP_X86_BX, WP_X86_CX, WP_X86_DX,
	                              WP_X86_SI, WP_X86_DI, WP_X86_BP, WP_X86_SP};

	if (machine == EM_AARCH64)
		return index <= WP_ARM64_SP ? index : NO_REGISTER;
	if (index < G_N_ELEMENTS(x86))
		return x86[index];
	return index >= 16 && index < 24 ? WP_X86_R8 + index - 16 : NO_REGISTER;
}

/* Leaves none known unless they are enough to unwind from. */
static void read_registers(struct wp_cursor *cursor, uint64_t mask, uint16_t machine,
                           struct wp_capture *capture)
{
	uint64_t abi = wp_cursor_u64(cursor);
	unsigned pc = machine == EM_AARCH64 ? ARM64_PC : X86_PC;
	unsigned sp = machine == EM_AARCH64 ? WP_ARM64_SP : WP_X86_SP;

	for (; abi && mask; mask &= mask - 1) {
		unsigned index = __builtin_ctzll(mask), number = dwarf_number(machine, index);
		uint64_t value = wp_cursor_u64(cursor);

		if (index == pc) {
			capture->pc = value;
		} else if (number != NO_REGISTER) {
			capture->registers[number] = value;
			capture->known |= 1U << number;
		}
	}
	if (abi != PERF_SAMPLE_REGS_ABI_64 || (machine != EM_AARCH64 && machine != EM_X86_64) ||
	    !capture->pc || !(capture->known >> sp & 1))
		capture->known = 0;
}

static void read_stack_copy(struct wp_cursor *cursor, struct wp_capture *capture)
{
	uint64_t room = wp_cursor_u64(cursor);

	capture->stack = wp_cursor_take(cursor, room, 1);

	uint64_t used = optional(cursor, room);

	capture->stack_size = MIN(used, room);
}

static void read_access(struct wp_cursor *cursor, uint64_t type, struct wp_fact *fact)
{
	uint64_t weight = optional(cursor, type & (PERF_SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT));

	fact->detail = wp_memory_level_of(wp_cursor_u64(cursor));
	fact->latency = fact->detail ? wp_memory_latency_of(weight) : 0;
}

/* With no chain, the sampled address is one of a single frame. */
static void settle_stack(struct wp_records *records, struct wp_fact *fact)
{
	struct wp_raw_stack *stack = &records->stack;

	if (!stack->user.stack_size && stack->user_depth)
		stack->user.known = 0;
	if (fact->kind == WP_FACT_SAMPLE && records->pc && fact->in_kernel && !stack->kernel_depth) {
		stack->kernel_chain = &records->pc;
		stack->kernel_depth = 1;
	}
	if (fact->kind == WP_FACT_SAMPLE && records->pc && !fact->in_kernel && !stack->user_depth) {
		stack->user_chain = &records->pc;
		stack->user_depth = 1;
	}
	if (stack->user.known || stack->user_depth || stack->kernel_depth)
		fact->stack = stack;
}

static bool decode_sample(struct wp_records *records, const struct perf_event_attr *event,
                          struct wp_cursor body, struct wp_fact *fact)
{
	uint64_t type = event->sample_type;
	struct wp_cursor raw = {0};

	records->stack = (struct wp_raw_stack){0};
	optional(&body, type & PERF_SAMPLE_IDENTIFIER);
	records->pc = optional(&body, type & PERF_SAMPLE_IP);
	read_origin(&body, type, fact);
	fact->value = type & PERF_SAMPLE_PERIOD ? wp_cursor_u64(&body) : event->sample_period;
	if (type & PERF_SAMPLE_READ)
		skip_counts(&body, event->read_format);
	if (type & PERF_SAMPLE_CALLCHAIN)
		read_chain(&body, &records->stack);
	if (type & PERF_SAMPLE_RAW)
		raw = wp_cursor_part(&body, wp_cursor_u32(&body));
	if (type & PERF_SAMPLE_BRANCH_STACK)
		skip_branches(&body, event->branch_sample_type);
	if (type & PERF_SAMPLE_REGS_USER)
		read_registers(&body, event->sample_regs_user, records->machine, &records->stack.user);
	if (type & PERF_SAMPLE_STACK_USER)
		read_stack_copy(&body, &records->stack.user);
	if (wp_samples_accesses(event) && event->type != PERF_TYPE_TRACEPOINT)
		read_access(&body, type, fact);
	if (body.overrun)
		return false;
	if (event->type != PERF_TYPE_TRACEPOINT)
		fact->kind = WP_FACT_SAMPLE;
	else if (raw.left && !wp_tracepoints_decode(records->tracepoints, raw, fact))
		return false;
	/* perf's own records tell these, with the process and in the right order. */
	if (fact->kind == WP_FACT_FORK || fact->kind == WP_FACT_EXEC || fact->kind == WP_FACT_EXIT)
		fact->kind = WP_FACT_NONE;
	settle_stack(records, fact);
	return true;
}

static void decode_mapping(struct wp_mapping *mapping, const struct perf_event_header *record,
                           struct wp_cursor *body, struct wp_fact *fact)
{
	bool executable = !(record->misc & PERF_RECORD_MISC_MMAP_DATA);

	fact->pid = read_tid(body);
	fact->tid = read_tid(body);
	*mapping = (struct wp_mapping){.pid = fact->pid};
	mapping->start = wp_cursor_u64(body);
	mapping->size = wp_cursor_u64(body);
	mapping->offset = wp_cursor_u64(body);
	if (record->type == PERF_RECORD_MMAP2 && record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		uint8_t size = wp_cursor_u32(body);

		mapping->build_id_size = MIN(size, WP_MAX_BUILD_ID);
		wp_cursor_copy(body, mapping->build_id, WP_MAX_BUILD_ID);
	} else if (record->type == PERF_RECORD_MMAP2) {
		uint32_t major = wp_cursor_u32(body), minor = wp_cursor_u32(body);

		mapping->device = makedev(major, minor);
		mapping->inode = wp_cursor_u64(body);
		wp_cursor_u64(body); /* the inode's generation */
	}
	if (record->type == PERF_RECORD_MMAP2)
		wp_cursor_u64(body); /* protection and flags */
	mapping->path = wp_cursor_text(body);
	fact->mapping = mapping;
	if (executable && mapping->size && mapping->size <= UINT64_MAX - mapping->start)
		fact->kind = WP_FACT_MAPPING;
}

static void decode_task(const struct perf_event_header *record, struct wp_cursor *body,
                        struct wp_fact *fact)
{
	uint32_t pid = read_tid(body), parent_pid = read_tid(body);
	uint32_t tid = read_tid(body), parent_tid = read_tid(body);
	bool forks = record->type == PERF_RECORD_FORK;

	fact->kind = forks ? WP_FACT_FORK : WP_FACT_EXIT;
	fact->pid = forks ? parent_pid : pid;
	fact->tid = forks ? parent_tid : tid;
	fact->other_pid = forks ? pid : 0;
	fact->other = forks ? tid : 0;
}

static void decode_side_band(struct wp_records *records, const struct perf_event_header *record,
                             struct wp_cursor *body, struct wp_fact *fact)
{
	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		decode_mapping(&records->mapping, record, body, fact);
		break;
	case PERF_RECORD_COMM:
		fact->kind = record->misc & PERF_RECORD_MISC_COMM_EXEC ? WP_FACT_EXEC : WP_FACT_RENAME;
		fact->pid = read_tid(body);
		fact->tid = read_tid(body);
		g_strlcpy(fact->name, wp_cursor_text(body), sizeof(fact->name));
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		decode_task(record, body, fact);
		break;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		fact->kind =
			record->misc & PERF_RECORD_MISC_SWITCH_OUT ? WP_FACT_SWITCH_OUT : WP_FACT_SWITCH_IN;
		fact->detail =
			record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? WP_OFF_PREEMPTED : WP_OFF_OTHER;
		break;
	case PERF_RECORD_LOST:
		wp_cursor_u64(body); /* the event's id */
		fact->kind = WP_FACT_LOST;
		fact->value = wp_cursor_u64(body);
		break;
	default:
		break;
	}
}

bool wp_records_decode(struct wp_records *records, const struct perf_event_header *record,
                       struct wp_fact *fact)
{
	struct wp_cursor body = {(const uint8_t *)(record + 1), .left = record->size - sizeof(*record)};
	unsigned mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;

	*fact = (struct wp_fact){.in_kernel = mode == PERF_RECORD_MISC_KERNEL};
	if (!records->events->len)
		return false;
	fact->counter = event_of(records, record->type == PERF_RECORD_SAMPLE, body);

	const struct perf_event_attr *event = wp_records_event(records, fact->counter);

	if (record->type == PERF_RECORD_SAMPLE)
		return decode_sample(records, event, body, fact);

	uint64_t type = event->sample_id_all ? event->sample_type & TRAILER_FIELDS : 0;
	struct wp_cursor front = wp_cursor_part(&body, body.left - size_of_fields(type));

	read_origin(&body, type, fact);
	decode_side_band(records, record, &front, fact);
	return !front.overrun || fact->kind == WP_FACT_NONE;
}
