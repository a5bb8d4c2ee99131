/* The command's threads inherit events that see only them, and that end as each begins to exit. So
 * the wake-up of a parent and the last switch come from events that watch whole CPUs. Those take no
 * stacks, since they see other programs too. */
#include "collector/sources/perf/events.h"

#include <elf.h>
#include <errno.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "collector/counters/events.h"
#include "collector/os/machine.h"
#include "collector/os/resources.h"
#include "collector/os/system.h"
#include "collector/sources/perf/tracefs.h"
#include "symbols/unwind/rule.h"

#define KIB ((size_t)1024)
#define LARGEST_RING (16384 * KIB)
#define SMALLEST_RING (64 * KIB)
#define ALL_LARGE_RINGS (128 * KIB * KIB)
#define SAMPLE_STACK (32 * KIB)
#define WAIT_STACK (16 * KIB)
#define STACKS_IN_RING 32 /* a smaller ring makes the copies smaller */
#define SMALLEST_STACK (8 * KIB)

#define IS_CALL(name) "id == " G_STRINGIFY(SYS_##name)
/* Calls that programs do not spin in. A wait in any other is explained by the kernel's stack. */
#define TRACED_CALLS                                                          \
	IS_CALL(futex)                                                            \
	" || " IS_CALL(nanosleep) " || " IS_CALL(clock_nanosleep) " || " IS_CALL( \
		wait4) " || " IS_CALL(waitid) " || " IS_CALL(exit) " || " IS_CALL(exit_group)

static const struct trace {
	const char *name, *filter;
	bool has_stacks, whole_cpu;
} traces[] = {
	{"sched/sched_switch", "prev_state & 0x70", .whole_cpu = true}, /* of the dead */
	{"sched/sched_waking", .whole_cpu = true},
	{"sched/sched_switch", .has_stacks = true},
	{"sched/sched_waking", "!(common_flags & 0x58)", .has_stacks = true}, /* in no interrupt */
	{"raw_syscalls/sys_enter", .filter = TRACED_CALLS},
	{"raw_syscalls/sys_exit", .filter = TRACED_CALLS},
};

struct wp_events_private {
	struct wp_tracepoints *tracepoints;
	int ids[G_N_ELEMENTS(traces)];
	GArray *fds;       /* of the events that own no ring */
	GArray *stack_fds; /* of all that take stacks; not owned */
	size_t ring_size;  /* of the large one */
	bool size_is_fixed;
};

static struct perf_event_attr attributes_of(uint32_t type, uint64_t config)
{
	return (struct perf_event_attr){
		.type = type,
		.config = config,
		.sample_period = 1,
		.sample_type =
			PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU,
		.sample_id_all = 1,
		.inherit = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};
}

static void ask_for_stacks(const struct wp_events *events, struct perf_event_attr *attributes,
                           size_t size)
{
	attributes->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	attributes->sample_type |= events->user_only ? 0 : PERF_SAMPLE_CALLCHAIN;
	attributes->exclude_callchain_user = 1;
	attributes->sample_regs_user =
		WP_OWN_MACHINE == EM_AARCH64 ? WP_PERF_REGISTERS_ARM64 : WP_PERF_REGISTERS_X86;
	attributes->sample_stack_user =
		CLAMP(events->private->ring_size / STACKS_IN_RING, SMALLEST_STACK, size);
}

static struct perf_event_attr sampler_attributes(const struct wp_events *events)
{
	struct perf_event_attr attributes =
		events->cycles ? attributes_of(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES)
					   : attributes_of(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);

	attributes.freq = events->cycles;
	attributes.sample_period =
		events->cycles ? events->frequency_hz : 1000000000 / events->frequency_hz;
	attributes.sample_type |= events->cycles ? PERF_SAMPLE_PERIOD : 0;
	attributes.exclude_kernel = attributes.exclude_hv = events->user_only;
	ask_for_stacks(events, &attributes, SAMPLE_STACK);
	return attributes;
}

static struct perf_event_attr side_band_attributes(void)
{
	struct perf_event_attr attributes = attributes_of(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);

	attributes.exclude_kernel = attributes.exclude_hv = 1;
	attributes.mmap = attributes.mmap2 = attributes.comm = attributes.comm_exec = 1;
	attributes.task = attributes.context_switch = 1;
	return attributes;
}

static struct perf_event_attr trace_attributes(const struct wp_events *events, size_t index)
{
	struct perf_event_attr attributes =
		attributes_of(PERF_TYPE_TRACEPOINT, events->private->ids[index]);

	attributes.sample_type |= PERF_SAMPLE_RAW;
	attributes.inherit = !traces[index].whole_cpu;
	if (traces[index].has_stacks)
		ask_for_stacks(events, &attributes, WAIT_STACK);
	return attributes;
}

static bool can_open(struct perf_event_attr attributes, pid_t pid, int cpu)
{
	attributes.disabled = 1;

	int fd = wp_perf_open(&attributes, pid, cpu);

	return fd >= 0 && close(fd) == 0;
}

static bool fail(GError **error, const char *action, int cause)
{
	enum wp_collector_error code = WP_COLLECTOR_ERROR_UNSUPPORTED;
	const char *remedy = "The perf backend needs Linux 4.17 or later with CONFIG_PERF_EVENTS";

	if (cause == EACCES || cause == EPERM) {
		code = WP_COLLECTOR_ERROR_PERMISSION;
		remedy = "Use --sudo, or allow users to measure their own programs: "
				 "sudo sysctl kernel.perf_event_paranoid=2";
	} else if (cause == EMFILE) {
		code = WP_COLLECTOR_ERROR_FAILED;
		remedy = "Raise the limit on open files ('ulimit -n'): each command needs up to eight for "
				 "each CPU";
	} else if (cause == ENOMEM) {
		code = WP_COLLECTOR_ERROR_FAILED;
		remedy = "Raise the limit on locked memory ('ulimit -l'), or try a smaller --buffer-size";
	}
	g_set_error(error, WP_COLLECTOR_ERROR, code, "cannot %s: %s. %s", action, g_strerror(cause),
	            remedy);
	return false;
}

static bool choose_sampler(struct wp_events *events, enum wp_sample_event wanted, GError **error)
{
	events->user_only = !can_open(sampler_attributes(events), 0, -1);
	if (!can_open(sampler_attributes(events), 0, -1) || !can_open(side_band_attributes(), 0, -1))
		return fail(error, "open perf events", errno);
	events->cycles = wanted == WP_SAMPLE_CYCLES;
	if (!events->cycles || can_open(sampler_attributes(events), 0, -1))
		return true;
	g_set_error(error, WP_COLLECTOR_ERROR, WP_COLLECTOR_ERROR_UNSUPPORTED,
	            "cannot sample cycles: %s. Sample cpu-clock instead", g_strerror(errno));
	return false;
}

static bool find_tracepoints(struct wp_events *events)
{
	struct wp_events_private *own = events->private;
	WP_AUTO_FD int folder = events->user_only ? -1 : wp_tracefs_open_events();

	for (size_t i = 0; i < G_N_ELEMENTS(traces); i++) {
		g_autofree char *format = folder < 0 ? NULL : wp_tracefs_format(folder, traces[i].name);

		if (!format)
			return false;
		own->ids[i] = wp_tracepoints_parse(
			own->tracepoints, (struct wp_cursor){(const uint8_t *)format, .left = strlen(format)});
		if (own->ids[i] < 0)
			return false;
	}

	/* It stays open, since closing the last event of a tracepoint waits for the kernel. */
	struct perf_event_attr trial = trace_attributes(events, 0);

	trial.disabled = 1;

	int fd = wp_perf_open(&trial, -1, sched_getcpu());

	if (fd >= 0)
		g_array_append_val(own->fds, fd);
	return fd >= 0;
}

static size_t choose_ring_size(unsigned asked_kib)
{
	struct wp_cpulist online;

	wp_machine_online_cpus(&online);

	size_t share = ALL_LARGE_RINGS / MAX(wp_cpulist_count(&online), 1);
	size_t size = asked_kib ? asked_kib * KIB : CLAMP(share, LARGEST_RING / 16, LARGEST_RING);

	return (size_t)1 << (g_bit_storage(MAX(size, SMALLEST_RING)) - 1);
}

struct wp_events *wp_events_new(const struct wp_collector_options *options, GError **error)
{
	struct wp_events *events = g_new0(struct wp_events, 1);
	struct wp_events_private *own = events->private = g_new0(struct wp_events_private, 1);

	wp_raise_limit(RLIMIT_NOFILE);
	wp_raise_limit(RLIMIT_MEMLOCK);
	own->tracepoints = wp_tracepoints_new(G_BYTE_ORDER == G_BIG_ENDIAN);
	own->fds = wp_fd_array_new();
	own->stack_fds = g_array_new(false, false, sizeof(int));
	own->ring_size = choose_ring_size(options->buffer_kib);
	own->size_is_fixed = options->buffer_kib;
	events->records = wp_records_new(own->tracepoints);
	wp_records_set_machine(events->records, WP_OWN_MACHINE);
	events->rings = g_array_new(false, false, sizeof(struct wp_event_ring));
	events->frequency_hz =
		wp_perf_allowed_frequency(options->frequency_hz ?: WP_DEFAULT_FREQUENCY_HZ);
	if (!choose_sampler(events, options->sample_event, error)) {
		wp_events_free(events);
		return NULL;
	}
	events->traced = find_tracepoints(events);
	return events;
}

/* Returns the descriptor, or -1 with errno. */
static int open_event(struct wp_events *events, struct perf_event_attr attributes, pid_t pid,
                      int cpu)
{
	int fd = wp_perf_open(&attributes, pid, cpu);
	uint64_t id;

	if (fd >= 0 && ioctl(fd, PERF_EVENT_IOC_ID, &id) == 0)
		wp_records_add_id(events->records, id, wp_records_add_event(events->records, &attributes));
	if (fd >= 0 && attributes.sample_stack_user)
		g_array_append_val(events->private->stack_fds, fd);
	return fd;
}

/* Fails with errno. */
static bool open_ring(struct wp_events *events, struct perf_event_attr attributes, pid_t pid,
                      int cpu, size_t size)
{
	struct wp_event_ring ring = {
		.cpu = cpu, .size = MAX(size, SMALLEST_RING), .has_stacks = attributes.sample_stack_user};

	attributes.watermark = 1;
	attributes.wakeup_watermark = ring.size / 4;
	ring.fd = open_event(events, attributes, pid, cpu);
	ring.ring = ring.fd < 0 ? NULL : wp_perf_ring_new(ring.fd, ring.size);
	if (ring.fd >= 0 && !ring.ring && errno == EPERM)
		errno = ENOMEM; /* it is the limit on locked memory */
	if (ring.ring)
		g_array_append_val(events->rings, ring);
	return ring.ring;
}

/* Its records go to the ring of `ring_fd`. Fails with errno. */
static bool open_into(struct wp_events *events, struct perf_event_attr attributes, pid_t pid,
                      int cpu, int ring_fd, const char *filter)
{
	attributes.disabled = 1; /* until it has its ring and its filter */

	int fd = open_event(events, attributes, pid, cpu);

	if (fd < 0)
		return false;
	g_array_append_val(events->private->fds, fd);
	return !ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring_fd) &&
	       !(filter && ioctl(fd, PERF_EVENT_IOC_SET_FILTER, filter)) &&
	       !ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
}

/* Opens the tracepoints of `pid`, or with -1 those of the whole CPU. `rings` are that CPU's two. */
static bool open_traces(struct wp_events *events, pid_t pid, const struct wp_event_ring *rings)
{
	for (size_t i = 0; events->traced && i < G_N_ELEMENTS(traces); i++) {
		if (traces[i].whole_cpu == (pid < 0) &&
		    !open_into(events, trace_attributes(events, i), pid, rings->cpu,
		               rings[!traces[i].has_stacks].fd, traces[i].filter))
			return false;
	}
	return true;
}

static const struct wp_event_ring *ring_at(const struct wp_events *events, size_t index)
{
	return &g_array_index(events->rings, struct wp_event_ring, index);
}

static bool open_on_cpu(struct wp_events *events, pid_t pid, int cpu)
{
	size_t size = events->private->ring_size, first = events->rings->len;

	/* Events of a whole CPU fail with ENODEV if that has just gone offline. */
	return open_ring(events, sampler_attributes(events), pid, cpu, size) &&
	       open_ring(events, side_band_attributes(), pid, cpu, size / 4) &&
	       (open_traces(events, -1, ring_at(events, first)) || errno == ENODEV) &&
	       open_traces(events, pid, ring_at(events, first));
}

/* Nothing tells how much locked memory this user has left, so the rings shrink until they fit. */
static bool follow_first(struct wp_events *events, pid_t pid)
{
	struct wp_events_private *own = events->private;
	struct wp_cpulist online;

	wp_machine_online_cpus(&online);
	for (int cpu = wp_cpulist_next(&online, 0); cpu >= 0;) {
		if (open_on_cpu(events, pid, cpu)) {
			cpu = wp_cpulist_next(&online, cpu + 1);
		} else if (errno == ENOMEM && !own->size_is_fixed && own->ring_size > SMALLEST_RING) {
			wp_events_close(events);
			own->ring_size /= 2;
			cpu = wp_cpulist_next(&online, 0);
		} else {
			return false;
		}
	}
	return true;
}

static bool follow_another(struct wp_events *events, pid_t pid)
{
	for (size_t i = 0; i < events->rings->len; i += 2) {
		const struct wp_event_ring *rings = ring_at(events, i);

		if (!open_into(events, sampler_attributes(events), pid, rings->cpu, rings[0].fd, NULL) ||
		    !open_into(events, side_band_attributes(), pid, rings->cpu, rings[1].fd, NULL) ||
		    !open_traces(events, pid, rings))
			return false;
	}
	return true;
}

bool wp_events_follow(struct wp_events *events, pid_t pid, GError **error)
{
	return (events->rings->len ? follow_another : follow_first)(events, pid) ||
	       fail(error, "follow the command with perf events", errno);
}

void wp_events_take_stacks(struct wp_events *events, bool enabled)
{
	const GArray *fds = events->private->stack_fds;

	for (size_t i = 0; i < fds->len; i++)
		ioctl(g_array_index(fds, int, i), enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE,
		      0);
}

void wp_events_close(struct wp_events *events)
{
	g_array_set_size(events->private->stack_fds, 0);
	g_array_set_size(events->private->fds, 0);
	for (size_t i = 0; i < events->rings->len; i++)
		wp_perf_ring_free(g_array_index(events->rings, struct wp_event_ring, i).ring);
	g_array_set_size(events->rings, 0);
}

void wp_events_free(struct wp_events *events)
{
	if (!events)
		return;
	wp_events_close(events);
	g_array_unref(events->rings);
	wp_records_free(events->records);
	g_array_unref(events->private->fds);
	g_array_unref(events->private->stack_fds);
	wp_tracepoints_free(events->private->tracepoints);
	g_free(events->private);
	g_free(events);
}
