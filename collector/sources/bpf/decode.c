#include "collector/sources/bpf/decode.h"

#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "collector/counters/accesses.h"
#include "collector/os/pt_regs.h"
#include "collector/os/syscalls.h"
#include "collector/sources/command.h"

static void set_registers(struct wp_raw_stack *stack, const struct wp_bpf_stack *from)
{
	stack->space = from->space;
	wp_capture_pt_regs(&stack->user, from->registers);
}

static struct wp_raw_stack *copy_stack(const struct wp_decoder *decoder,
                                       const struct wp_bpf_stack *from, bool lends, void *memory)
{
	struct wp_raw_stack *stack = memory;
	uint8_t *kernel = (uint8_t *)(stack + 1), *chain = kernel + from->kernel_size;
	const uint8_t *user = (const uint8_t *)(from + 1) + from->kernel_room;

	*stack = (struct wp_raw_stack){
		.kernel_chain = memcpy(kernel, from + 1, from->kernel_size),
		.kernel_depth = from->kernel_size / sizeof(uint64_t),
	};
	if (!lends)
		user = memcpy(chain + from->chain_size, user, from->user_size);
	if (decoder->chains_only) {
		stack->user_chain = (const void *)user;
		stack->user_depth = from->user_size / sizeof(uint64_t);
	} else if (from->space) {
		set_registers(stack, from);
		stack->user.stack = user;
		stack->user.stack_size = from->user_size;
		stack->user.chain =
			memcpy(chain, (const uint8_t *)(from + 1) + WP_BPF_CHAIN_SIZE, from->chain_size);
		stack->user.chain_depth = from->chain_size / sizeof(uint64_t);
	}
	return stack;
}

/* Adds an event with the record's stack. `extra` receives `extra_size` bytes of data. */
static struct wp_raw_event *add_with_stack(const struct wp_decoder *decoder,
                                           const struct wp_bpf_record *record, const uint8_t *data,
                                           size_t extra_size, void **extra)
{
	bool has_copy = record->flags & WP_BPF_HAS_DATA, keeps = has_copy && !decoder->shed_stacks;
	const struct wp_bpf_stack *copy = (const void *)(data + record->data);
	bool lends = keeps && decoder->loans && record->type == WP_BPF_SAMPLE && !decoder->chains_only;
	size_t size = keeps ? sizeof(struct wp_raw_stack) + copy->kernel_size + copy->chain_size +
	                          (lends ? 0 : copy->user_size)
	                    : 0;
	void *memory;
	struct wp_raw_event *event = wp_pipeline_add(decoder->pipeline, extra_size + size, &memory);

	if (extra)
		*extra = memory;
	if (keeps) {
		struct wp_raw_stack *stack =
			copy_stack(decoder, copy, lends, (uint8_t *)memory + extra_size);

		if (lends)
			wp_loans_add(decoder->loans, decoder->pipeline, &stack->user, record->time,
			             decoder->data_position);
		event->stack = stack;
	}
	event->time = record->time;
	event->task = record->task;
	event->known_stack = record->stack;
	event->stack_lost = !keeps && !record->stack && (has_copy || record->flags & WP_BPF_NO_ROOM);
	return event;
}

static struct wp_raw_event *stamp(struct wp_raw_event *event, const struct wp_bpf_record *record,
                                  uint8_t type)
{
	event->time = record->time;
	event->task = record->task;
	event->type = type;
	return event;
}

static void set_object(struct wp_raw_event *event, const struct wp_bpf_record *record)
{
	const struct wp_bpf_use *use = &record->use;
	unsigned type = use->mode & S_IFMT;

	event->value = use->value;
	event->object = (struct wp_raw_object){use->key, use->device, 0};
	/* Event, timer and signal descriptors have no type, and share one inode. */
	event->has_object = type || record->flags & WP_BPF_ON_FUTEX;
	if (type == S_IFIFO) {
		event->object_kind = WP_OBJECT_PIPE;
		event->object.capacity = use->capacity * getpagesize();
	} else if (type) {
		event->object_kind = type == S_IFSOCK ? WP_OBJECT_SOCKET : WP_OBJECT_FILE;
	}
}

/* A file, or anonymous memory. */
static void set_mapping(struct wp_raw_event *event, const struct wp_bpf_record *record)
{
	event->object = (struct wp_raw_object){record->use.key, record->use.device, 0};
	event->object_kind = record->use.mode ? WP_OBJECT_FILE : WP_OBJECT_MAPPING;
	event->has_object = record->use.mode || record->use.device;
}

static void set_access(struct wp_raw_event *event, const struct wp_bpf_access *access)
{
	event->value = access->period;
	event->detail = wp_memory_level_of(access->source);
	event->call = event->detail ? wp_memory_latency_of(access->latency) : 0;
	event->object.key = access->address;
}

static enum wp_off_cpu off_cpu(enum wp_bpf_state state, const struct wp_bpf_use *use, uint8_t flags)
{
	enum wp_off_cpu usual = wp_call_describe(use->call)->reason;
	bool faulted = use->call == WP_BPF_NO_CALL;

	switch (state) {
	case WP_BPF_RUNNING:
		return WP_OFF_NONE;
	case WP_BPF_RUNNABLE:
		return usual == WP_OFF_YIELDED ? WP_OFF_YIELDED : WP_OFF_PREEMPTED;
	case WP_BPF_THROTTLED:
		return WP_OFF_THROTTLED;
	case WP_BPF_SLEEPING:
		if (flags & WP_BPF_WATCHES_NONE)
			return flags & WP_BPF_TIMED ? WP_OFF_TIMER : WP_OFF_SIGNAL;
		return faulted ? WP_OFF_PAGE_FAULT : wp_call_reason(use->call, use->mode, use->writes);
	case WP_BPF_UNINTERRUPTIBLE: /* mostly a lock inside the kernel, whatever the call */
		return faulted ? WP_OFF_PAGE_FAULT : usual == WP_OFF_DISK ? WP_OFF_DISK : WP_OFF_OTHER;
	case WP_BPF_IO_WAIT:
		return faulted ? WP_OFF_PAGE_FAULT : WP_OFF_DISK;
	case WP_BPF_VFORK_WAIT:
		return WP_OFF_CHILD;
	case WP_BPF_STOPPED:
		return WP_OFF_STOPPED;
	default:
		return WP_OFF_DEAD;
	}
}

static void describe_wait(struct wp_raw_event *event, const struct wp_bpf_record *record)
{
	event->cpu = record->cpu;
	event->call = record->use.call < WP_BPF_MAX_CALLS && record->detail != WP_BPF_RUNNING
	                  ? record->use.call + 1
	                  : 0;
	event->detail = off_cpu(record->detail, &record->use, record->flags);
	if (event->detail != WP_OFF_OTHER || record->detail == WP_BPF_SLEEPING)
		set_object(event, record);
	if (event->detail == WP_OFF_TIMER ||
	    (record->flags & WP_BPF_TIMED && record->detail == WP_BPF_SLEEPING))
		event->flags = WP_EVF_TIMED;
}

static void decode_switch(const struct wp_decoder *decoder, const struct wp_bpf_record *record,
                          const uint8_t *data)
{
	struct wp_raw_event *event;

	if (record->task) {
		event = stamp(add_with_stack(decoder, record, data, 0, NULL), record, WP_EV_SWITCH_OUT);
		describe_wait(event, record);
	}
	if (record->other) {
		event = stamp(wp_pipeline_add(decoder->pipeline, 0, NULL), record, WP_EV_SWITCH_IN);
		event->task = record->other;
		event->cpu = record->cpu;
	}
}

static void decode_wake(const struct wp_decoder *decoder, const struct wp_bpf_record *record,
                        const uint8_t *data)
{
	static const uint8_t sources[] = {
		[WP_BPF_IN_TASK] = WP_WAKE_TASK,     [WP_BPF_IN_INTERRUPT] = WP_WAKE_INTERRUPT,
		[WP_BPF_IN_TIMER] = WP_WAKE_TIMER,   [WP_BPF_IN_LOOPBACK] = WP_WAKE_LOOPBACK,
		[WP_BPF_IN_DOUBT] = WP_WAKE_UNKNOWN,
	};
	struct wp_raw_event *event = add_with_stack(decoder, record, data, 0, NULL);

	event->type = WP_EV_WAKE;
	event->task = record->other;
	event->other = record->task;
	event->detail = sources[record->detail];
	event->flags = record->flags & WP_BPF_EXITING ? WP_EVF_EXITING : 0;
	set_object(event, record);
}

static void decode_sync(const struct wp_decoder *decoder, const struct wp_bpf_record *record,
                        const uint8_t *data, enum wp_sync kind)
{
	struct wp_raw_event *event = add_with_stack(decoder, record, data, 0, NULL);

	event->type = WP_EV_SYNC;
	event->detail = kind;
	set_object(event, record);
}

static void decode_carried(struct wp_decoder *decoder, const struct wp_bpf_tick *tick,
                           struct wp_raw_carried *carried)
{
	G_STATIC_ASSERT(WP_BPF_CARRIED == WP_RAW_CARRIED);
	for (size_t i = 0; i < WP_BPF_CARRIED; i++) {
		bool counted = tick->counts[i] != WP_BPF_UNCOUNTED;

		carried->counters[i] = counted ? decoder->carried[i] : 0;
		carried->counts[i] = tick->counts[i];
		decoder->wanted_counts += decoder->carried[i] != 0;
		decoder->missing_counts += decoder->carried[i] && !counted;
	}
}

static void decode_sample(struct wp_decoder *decoder, const struct wp_bpf_record *record,
                          const uint8_t *data)
{
	bool carries = !record->other && (decoder->carried[0] || decoder->carried[1]);
	void *memory;
	struct wp_raw_event *event =
		add_with_stack(decoder, record, data, carries ? sizeof(struct wp_raw_carried) : 0, &memory);

	event->type = WP_EV_SAMPLE;
	event->cpu = record->cpu;
	event->counter = record->other ?: decoder->counter;
	event->value = record->other ? record->use.value : record->tick.period;
	event->flags = record->flags & WP_BPF_IN_KERNEL ? WP_EVF_KERNEL : 0;
	if (record->other && record->detail)
		set_access(event, &record->access);
	else if (record->other)
		set_mapping(event, record);
	if (carries) {
		decode_carried(decoder, &record->tick, memory);
		event->data = memory;
	}
}

static struct wp_raw_task *decode_identity(void *memory, const struct wp_bpf_identity *identity)
{
	struct wp_raw_task *task = memory;

	*task = (struct wp_raw_task){
		.pid = identity->pid, .tid = identity->tid, .reap_key = identity->reap_key};
	memcpy(task->name, identity->name, sizeof(identity->name));
	return task;
}

static void decode_fork(const struct wp_decoder *decoder, const struct wp_bpf_record *record,
                        const uint8_t *data)
{
	void *memory;
	struct wp_raw_event *event =
		add_with_stack(decoder, record, data, sizeof(struct wp_raw_task), &memory);

	event->type = WP_EV_FORK;
	event->task = record->other;
	event->other = record->task;
	event->data = decode_identity(memory, &record->identity);
}

/* A thread that wakes meanwhile may get a stack that is cut or wrong, for a wait that is over. */
static const struct wp_raw_stack *read_stack(const struct wp_bpf_found *found, void *memory)
{
	struct wp_raw_stack *stack = memory;
	struct iovec local = {stack + 1, found->stack.user_size}, remote = local;

	*stack = (struct wp_raw_stack){.thread_pointer = found->thread_pointer};
	set_registers(stack, &found->stack);
	remote.iov_base = (void *)(uintptr_t)stack->user.registers[WP_NATIVE_SP];

	ssize_t size = process_vm_readv(found->record.identity.tid, &local, 1, &remote, 1, 0);
	stack->user.stack = local.iov_base;
	stack->user.stack_size = MAX(size, 0);
	return stack;
}

struct wp_raw_task *wp_decode_found(const struct wp_decoder *decoder,
                                    const struct wp_bpf_found *found, bool with_stack)
{
	struct wp_bpf_record wait = found->record;
	size_t stack_size = with_stack && found->stack.user_size
	                        ? sizeof(struct wp_raw_stack) + found->stack.user_size
	                        : 0;
	void *memory;
	struct wp_raw_event *event =
		wp_pipeline_add(decoder->pipeline, sizeof(struct wp_raw_task) + stack_size, &memory);
	struct wp_raw_task *task = decode_identity(memory, &found->record.identity);

	wait.use = found->use;
	describe_wait(stamp(event, &wait, WP_RAW_FOUND), &wait);
	task->parent_pid = found->parent_pid;
	event->data = task;
	if (stack_size)
		event->stack = read_stack(found, task + 1);
	return task;
}

/* `out` has room for the components, and for "..." with its NUL. */
static const char *join_path(char *out, const struct wp_bpf_path *path)
{
	char *start = out + strlen("...") + path->size;

	if (!path->size)
		return path->whole ? "/" : NULL;
	*start = '\0';
	for (size_t at = 0, length; at < path->size; at += length + 1) {
		length = strlen(path->components + at);
		start = memcpy(start - length, path->components + at, length);
		*--start = '/';
	}
	if (path->whole)
		return start;
	return memset(out, '.', strlen("..."));
}

static void decode_name(const struct wp_decoder *decoder, const struct wp_bpf_record *record,
                        const uint8_t *data)
{
	const struct wp_bpf_path *path = (const void *)(data + record->data);
	char text[sizeof(path->components) + sizeof("...")];
	const char *name = NULL;

	if (record->flags & WP_BPF_HAS_DATA) {
		name = join_path(text, path);
	} else if (!record->use.mode && record->use.device == WP_BPF_ANONYMOUS) {
		bool large = record->use.key >= 10 << 20;

		g_snprintf(text, sizeof(text), "[anonymous, %llu %s]", record->use.key >> (large ? 20 : 10),
		           large ? "MiB" : "KiB");
		name = text;
	} else if (!record->use.mode) {
		name = record->use.device == WP_BPF_HEAP ? "[heap]" : "[stack]";
	}
	if (name)
		set_mapping(stamp(wp_pipeline_add_text(decoder->pipeline, name), record, WP_RAW_NAME),
		            record);
}

static void decode_exec(const struct wp_decoder *decoder, const struct wp_bpf_record *record,
                        const uint8_t *data)
{
	const struct wp_bpf_exec *exec = (const void *)(data + record->data);
	char directory[sizeof(exec->directory) + sizeof("...")];
	struct wp_command_text text = {.path = ""};

	G_STATIC_ASSERT(WP_BPF_MAX_ARGUMENTS == WP_MAX_ARGUMENTS_SIZE);
	if (record->flags & WP_BPF_HAS_DATA)
		text = (struct wp_command_text){
			.path = exec->path,
			.directory = join_path(directory, &exec->directory),
			.arguments = (const char *)(exec + 1),
			.arguments_size = exec->arguments_size,
			.environment = (const char *)(exec + 1) + exec->arguments_size,
			.environment_size = exec->environment_size,
			.environment_cut = exec->environment_size == WP_BPF_MAX_ENVIRONMENT,
			.uid = exec->uid,
		};
	stamp(wp_command_add(decoder->pipeline, &text, record->identity.tid), record, WP_EV_EXEC);
}

static void decode_exit(const struct wp_decoder *decoder, const struct wp_bpf_record *record)
{
	struct wp_raw_event *event = wp_pipeline_add(decoder->pipeline, 0, NULL);
	unsigned call = record->use.call;

	stamp(event, record, WP_EV_EXIT)->value = record->use.value;
	if (call != SYS_exit && call != SYS_exit_group && call != WP_BPF_FOREIGN_CALL)
		event->flags = WP_EVF_KILLED;
}

static void decode_rename(const struct wp_decoder *decoder, const struct wp_bpf_record *record)
{
	char name[WP_BPF_NAME_SIZE + 1] = "";

	memcpy(name, record->identity.name, WP_BPF_NAME_SIZE);
	stamp(wp_pipeline_add_text(decoder->pipeline, name), record, WP_EV_RENAME);
}

static void decode_affinity(const struct wp_decoder *decoder, const struct wp_bpf_record *record,
                            const uint8_t *data)
{
	struct wp_cpulist cpus = {0};

	if (!(record->flags & WP_BPF_HAS_DATA))
		return; /* it will be reported again */
	memcpy(cpus.words, data + record->data, MIN(record->use.value, sizeof(cpus.words)));
	for (size_t i = 0; i < G_N_ELEMENTS(cpus.words); i++)
		cpus.words[i] &= decoder->online->words[i];

	g_autofree char *text = wp_cpulist_format(&cpus);
	stamp(wp_pipeline_add_text(decoder->pipeline, text), record, WP_EV_AFFINITY);
}

static void decode_python(const struct wp_decoder *decoder, const struct wp_bpf_record *record,
                          const uint8_t *data)
{
	if (!(record->flags & WP_BPF_HAS_DATA))
		return;

	const struct wp_python_code *code = (const void *)(data + record->data);
	const struct wp_python_stack *stack = (const void *)code;
	bool is_code = record->detail == WP_BPF_PYTHON_CODE;
	size_t size = is_code ? sizeof(*code) + code->table_size
	                      : sizeof(*stack) + stack->depth * sizeof(struct wp_python_frame);
	void *memory;
	struct wp_raw_event *event = wp_pipeline_add(decoder->pipeline, size, &memory);

	stamp(event, record, is_code ? WP_RAW_PYTHON_CODE : WP_RAW_PYTHON_STACK);
	event->value = record->time + 1;
	event->data = memcpy(memory, code, size);
}

void wp_decode_record(struct wp_decoder *decoder, const struct wp_bpf_record *record,
                      const uint8_t *data)
{
	switch ((enum wp_bpf_type)record->type) {
	case WP_BPF_SWITCH:
		decode_switch(decoder, record, data);
		break;
	case WP_BPF_WAKE:
		decode_wake(decoder, record, data);
		break;
	case WP_BPF_SAMPLE:
		/* The time of a clock's sample is better left to its neighbours than to no stack. */
		if (decoder->shed_stacks && !record->other)
			decoder->shed_samples++;
		else
			decode_sample(decoder, record, data);
		break;
	case WP_BPF_FUTEX:
		decode_sync(decoder, record, data, WP_SYNC_FUTEX_WAKE);
		break;
	case WP_BPF_READ:
		decode_sync(decoder, record, data, WP_SYNC_PIPE_READ);
		break;
	case WP_BPF_WRITE:
		decode_sync(decoder, record, data, WP_SYNC_PIPE_WRITE);
		break;
	case WP_BPF_REAP:
		decode_sync(decoder, record, data, WP_SYNC_REAP);
		break;
	case WP_BPF_FORK:
		decode_fork(decoder, record, data);
		break;
	case WP_BPF_FOUND: /* is in no ring */
		break;
	case WP_BPF_EXEC:
		decode_exec(decoder, record, data);
		break;
	case WP_BPF_EXIT:
		decode_exit(decoder, record);
		break;
	case WP_BPF_RENAME:
		decode_rename(decoder, record);
		break;
	case WP_BPF_NAME:
		decode_name(decoder, record, data);
		break;
	case WP_BPF_PYTHON:
		decode_python(decoder, record, data);
		break;
	case WP_BPF_AFFINITY:
		decode_affinity(decoder, record, data);
		break;
	}
}
