/* Feeds the collector the real stacks of a program, as if from many CPUs, and prints what each of
 * its stages costs.
 *
 * The command, which must have one thread, is stopped with ptrace again and again, and its stack is
 * copied as the kernel side would. The copies then go into rings like the kernel side's, one on
 * each simulated CPU at each tick, and through the collector's own drain, pipeline and writer. The
 * first pass has every copy once, so its code and most of its stacks are new. The later passes
 * repeat them, as a long run does.
 */
#include <elf.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "collector/os/pt_regs.h"
#include "collector/sources/bpf/ring_sizes.h"
#include "collector/sources/bpf/rings.h"
#include "symbols/elf/proc.h"

#define PERIOD_NS 1000000
#define START_STACK_FIELD 25 /* of /proc/PID/stat, counting from the state */
#define ENTRY_ROOM 64

static const char *const stage_names[] = {"drain", "merge", "unwind", "write", "naming"};
static const char *const thread_names[] = {"", "wallprof-merge\n", "wallprof-unwind\n",
                                           "wallprof-write\n", "naming\n"};
enum {
	DRAIN,
	STAGES = G_N_ELEMENTS(stage_names)
};

struct machine {
	struct wp_kernel_side kernel;
	struct wp_rings *rings;
	struct wp_decoder decoder;
	struct wp_writer *writer;
	uint64_t now, drain_ns;
};

static uint64_t stack_top(pid_t pid)
{
	size_t size;
	g_autofree char *status = wp_proc_read(pid, "stat", &size);
	g_auto(GStrv) fields = g_strsplit(strrchr(status, ')') + 2, " ", -1);

	return g_ascii_strtoull(fields[START_STACK_FIELD], NULL, 10) + ENTRY_ROOM;
}

/* Of the stopped `pid`. NULL if its stack is out of reach. */
static struct wp_bpf_stack *capture(pid_t pid, uint64_t top)
{
	struct wp_bpf_stack head = {.space = 1};
	struct wp_capture registers;

	ptrace(PTRACE_GETREGSET, pid, NT_PRSTATUS,
	       &(struct iovec){head.registers, sizeof(head.registers)});
	wp_capture_pt_regs(&registers, head.registers);

	uint64_t sp = registers.registers[WP_NATIVE_SP];
	if (top - sp > WP_BPF_MAX_STACK)
		return NULL;

	struct wp_bpf_stack *copy = g_malloc0(sizeof(*copy) + top - sp);
	*copy = head;
	copy->user_size = top - sp;
	process_vm_readv(pid, &(struct iovec){copy + 1, top - sp}, 1,
	                 &(struct iovec){(void *)sp, top - sp}, 1, 0);
	return copy;
}

/* Leaves the command stopped, at the latest just before it exits, so that its mappings last. */
static pid_t capture_all(char **command, unsigned count, int interval_us, GPtrArray *stacks)
{
	pid_t pid;
	int status = 0;

	if (!g_spawn_async(NULL, command, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, NULL,
	                   NULL, &pid, NULL) ||
	    ptrace(PTRACE_SEIZE, pid, 0, PTRACE_O_TRACEEXIT | PTRACE_O_EXITKILL))
		return -1;
	for (uint64_t top = 0; status >> 16 != PTRACE_EVENT_EXIT; ptrace(PTRACE_CONT, pid, 0, 0)) {
		g_usleep(interval_us);
		ptrace(PTRACE_INTERRUPT, pid, 0, 0);
		if (waitpid(pid, &status, 0) < 0 || !WIFSTOPPED(status))
			return -1;
		top = top ?: stack_top(pid);

		struct wp_bpf_stack *stack = capture(pid, top);
		if (stack)
			g_ptr_array_add(stacks, stack);
		if (stacks->len == count || status >> 16 == PTRACE_EVENT_EXIT)
			break;
	}
	return pid;
}

static void build_machine(struct machine *machine, unsigned cpus)
{
	struct wp_kernel_side *kernel = &machine->kernel;

	kernel->n_rings = cpus;
	wp_ring_sizes(&(struct wp_collector_options){0}, cpus, UINT64_MAX, &kernel->settings);
	kernel->rings = aligned_alloc(WP_BPF_CACHE_LINE, cpus * sizeof(struct wp_bpf_ring));
	memset(kernel->rings, 0, cpus * sizeof(struct wp_bpf_ring));
	kernel->records = g_new0(struct wp_bpf_record, (size_t)cpus * kernel->settings.slots);
	kernel->data = g_malloc0_n(cpus, kernel->settings.data_size + WP_BPF_DATA_SLACK);
	machine->rings = wp_rings_new(kernel);
	printf("rings data_bytes=%u total_bytes=%zu\n", kernel->settings.data_size,
	       cpus * (kernel->settings.data_size + WP_BPF_DATA_SLACK +
	               kernel->settings.slots * sizeof(struct wp_bpf_record)));
}

static void free_machine(struct machine *machine)
{
	wp_rings_free(machine->rings);
	free(machine->kernel.rings);
	g_free(machine->kernel.records);
	g_free(machine->kernel.data);
}

/* Each CPU runs one thread of the process, whose key is the CPU's number plus one. */
static void introduce_threads(struct machine *machine, pid_t pid)
{
	for (unsigned cpu = 0; cpu < machine->kernel.n_rings; cpu++) {
		void *task;
		struct wp_raw_event *event =
			wp_pipeline_add(machine->decoder.pipeline, sizeof(struct wp_raw_task), &task);

		*(struct wp_raw_task *)task =
			(struct wp_raw_task){.pid = pid, .tid = pid + cpu, .attached = true};
		*event =
			(struct wp_raw_event){.type = WP_RAW_FOUND, .task = cpu + 1, .cpu = cpu, .data = task};
	}
	wp_pipeline_add(machine->decoder.pipeline, 0, NULL)->type = WP_EV_START;
}

/* Returns whether the ring would wake the collector. */
static bool put_sample(struct machine *machine, unsigned cpu, const struct wp_bpf_stack *stack)
{
	const struct wp_bpf_settings *settings = &machine->kernel.settings;
	struct wp_bpf_ring *ring = &machine->kernel.rings[cpu];
	size_t size = sizeof(*stack) + stack->user_size, offset = ring->data_head % settings->data_size;

	g_assert(ring->data_head + size - ring->data_tail <= settings->data_size);
	memcpy(machine->kernel.data + (size_t)cpu * (settings->data_size + WP_BPF_DATA_SLACK) + offset,
	       stack, size);
	machine->kernel.records[(size_t)cpu * settings->slots + ring->head % settings->slots] =
		(struct wp_bpf_record){.sequence = ring->head + 1,
	                           .cpu = cpu,
	                           .type = WP_BPF_SAMPLE,
	                           .flags = WP_BPF_HAS_DATA,
	                           .time = machine->now + cpu * 7 % 64,
	                           .task = cpu + 1,
	                           .data = offset,
	                           .tick.period = PERIOD_NS};
	ring->head++;
	ring->data_head += (size + 7) & ~(size_t)7;
	return ring->data_head - ring->data_seen > settings->data_size / 4 ||
	       ring->head - ring->tail > settings->slots / 8;
}

static uint64_t own_cpu_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

/* The simulated clock stands still until the pipeline has caught up. */
static void take_turn(struct machine *machine)
{
	struct wp_pipeline *pipeline = machine->decoder.pipeline;
	uint64_t before = own_cpu_ns();

	wp_rings_drain(machine->rings, &machine->decoder, NULL);
	wp_pipeline_advance(pipeline, machine->now);
	machine->drain_ns += own_cpu_ns() - before;
	for (; wp_pipeline_passed(pipeline) < machine->now; g_usleep(500)) {
		/* Only with an event in it does a block leave, and take the horizon along. */
		wp_pipeline_add(pipeline, 0, NULL)->type = WP_RAW_UNMAPPED;
		wp_pipeline_advance(pipeline, machine->now);
	}
}

static void read_stage_times(const struct machine *machine, uint64_t ns[STAGES])
{
	g_autoptr(GDir) tasks = g_dir_open("/proc/self/task", 0, NULL);

	memset(ns, 0, STAGES * sizeof(*ns));
	ns[DRAIN] = machine->drain_ns;
	for (const char *tid; (tid = g_dir_read_name(tasks));) {
		size_t size;
		g_autofree char *name = wp_proc_read(atoi(tid), "comm", &size);
		g_autofree char *times = wp_proc_read(atoi(tid), "schedstat", &size);

		for (size_t stage = DRAIN + 1; name && times && stage < STAGES; stage++)
			if (g_str_equal(name, thread_names[stage]))
				ns[stage] += g_ascii_strtoull(times, NULL, 10);
	}
}

static void feed(struct machine *machine, const GPtrArray *stacks, size_t count, const char *label)
{
	uint64_t before[STAGES], after[STAGES];
	g_autofree guint *order = g_new0(guint, stacks->len);
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	size_t fed = 0;

	/* Neighbours in time are alike, but neighbouring CPUs' stacks are not. */
	for (guint i = 0; i < stacks->len; i++) {
		guint other = g_rand_int_range(random, 0, i + 1);

		order[i] = order[other];
		order[other] = i;
	}
	read_stage_times(machine, before);
	while (fed < count) {
		bool rings = false;

		for (unsigned cpu = 0; cpu < machine->kernel.n_rings && fed < count; cpu++, fed++)
			rings |= put_sample(machine, cpu, stacks->pdata[order[fed % stacks->len]]);
		machine->now += PERIOD_NS;
		if (rings || fed == count)
			take_turn(machine);
	}
	g_usleep(G_USEC_PER_SEC / 3); /* for the naming's next batch */
	wp_writer_flush(machine->writer);
	read_stage_times(machine, after);
	printf("%s samples=%zu", label, count);
	for (size_t stage = 0; stage < STAGES; stage++)
		printf(" %s_ns=%.0f", stage_names[stage],
		       (double)(after[stage] - before[stage]) / (double)count);
	putchar('\n');
}

static bool record(pid_t pid, const GPtrArray *stacks, unsigned cpus, unsigned passes, int fd)
{
	g_autoptr(WpWriter) writer = wp_writer_new(fd);
	g_autoptr(WpStacks) unwinder = wp_stacks_new(writer, NULL);
	struct wp_translator *translator = wp_translator_new(writer, unwinder, NULL);
	struct wp_counter clock = {wp_writer_string(writer, "cpu-clock"), 1000, WP_COUNTER_CLOCK};
	struct machine machine = {.writer = writer, .now = PERIOD_NS};
	struct wp_collector_statistics statistics;

	wp_translator_expect(translator, cpus, clock.frequency_hz);
	build_machine(&machine, cpus);
	machine.decoder = (struct wp_decoder){.pipeline = wp_pipeline_new(translator),
	                                      .counter = wp_writer_counter(writer, &clock)};
	introduce_threads(&machine, pid);
	take_turn(&machine);
	g_usleep(G_USEC_PER_SEC / 3); /* for the naming thread to read the kernel's symbols */
	feed(&machine, stacks, stacks->len, "new");
	if (passes)
		feed(&machine, stacks, (size_t)passes * stacks->len, "known");
	wp_pipeline_finish(machine.decoder.pipeline);
	wp_translator_finish(translator, machine.now, 0, &statistics);
	wp_translator_free(translator);
	wp_stacks_finish(unwinder);
	free_machine(&machine);
	return wp_writer_finish(writer, NULL);
}

int main(int argc, char **argv)
{
	int cpus = 256, count = 8000, interval_us = 500, passes = 10;
	const GOptionEntry entries[] = {
		{"cpus", 0, 0, G_OPTION_ARG_INT, &cpus, "Default 256", "N"},
		{"stacks", 0, 0, G_OPTION_ARG_INT, &count, "The most to capture; default 8000", "N"},
		{"interval-us", 0, 0, G_OPTION_ARG_INT, &interval_us, "Between them; default 500", "N"},
		{"passes", 0, 0, G_OPTION_ARG_INT, &passes, "After the first; default 10", "N"},
		{0},
	};
	g_autoptr(GOptionContext) context = g_option_context_new("COMMAND... (writes wallprof.data)");
	g_autoptr(GPtrArray) stacks = g_ptr_array_new_with_free_func(g_free);
	size_t bytes = 0;

	g_option_context_set_strict_posix(context, true);
	g_option_context_add_main_entries(context, entries, NULL);
	if (!g_option_context_parse(context, &argc, &argv, NULL) || argc < 2 || cpus < 1 || count < 1 ||
	    passes < 0)
		return fputs("many_cpus: see --help\n", stderr), 2;

	pid_t pid = capture_all(argv + 1, count, interval_us, stacks);
	int fd = open("wallprof.data", O_WRONLY | O_CREAT | O_TRUNC, 0600);
	if (pid < 0 || !stacks->len || fd < 0)
		return fputs("many_cpus: cannot trace the command, or write wallprof.data\n", stderr), 1;
	for (guint i = 0; i < stacks->len; i++)
		bytes += ((struct wp_bpf_stack *)stacks->pdata[i])->user_size;
	printf("captured stacks=%u mean_bytes=%zu\n", stacks->len, bytes / stacks->len);

	bool written = record(pid, stacks, cpus, passes, fd);
	kill(pid, SIGKILL);
	return !written;
}
