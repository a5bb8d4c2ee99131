/* Inputs that are imported: a perf.data as it is, or a script that becomes a perf.data or a
 * trace.dat.
 *
 * A script makes a file that is sound in form, and so reaches the scan and the tracker with
 * records in any order. That is also the only way in which a trace.dat is fuzzed: libtracecmd
 * parses its form, and crashes there are kept in a child process.
 *
 * After the byte that tells its kind, a script has one byte of options, and then steps.
 */
#include "tests/fuzz/fuzz.h"

#include <linux/futex.h>
#include <linux/sched.h>
#include <sys/syscall.h>

#include "tests/support/imported.h"
#include "tests/support/perf_data.h"

#define HEADING 2
#define FIRST_TID 8
#define THREADS 8
#define MOST_STEPS 300

enum option {
	CHOICE = 3 << 0, /* of processes */
	FEATURES = 1 << 2,
	NAMESPACE = 1 << 3,
	SHARED_PIDS = 1 << 4,
	COMPRESSED = 1 << 5,
};

struct step {
	uint8_t action, delay, thread, other, detail, value;
};

/* After the tracepoints. A trace.dat has only those, and losses. */
enum action {
	LOSE = 0,
	SAMPLE = WP_TEST_TRACEPOINT_END,
	FAULT,
	SWITCH_IN,
	SWITCH_OUT,
	FORK,
	EXEC,
	RENAME,
	EXIT,
	ACTIONS
};

static const char *const names[] = {"app", "aid", "perf-exec", ""};

/* Now and then the idle task. */
static uint32_t tid_of(uint8_t byte)
{
	return byte % 64 < 56 ? FIRST_TID + byte % THREADS : 0;
}

static unsigned cpu_of(const struct step *step)
{
	return step->thread / 64 % WP_TRACE_DATA_CPUS;
}

static uint64_t delay_of(const struct step *step)
{
	return (uint64_t)(step->delay % 8) << step->delay / 10;
}

static struct wp_test_trace trace_of(const struct step *step, enum wp_test_tracepoint type)
{
	static const uint32_t calls[] = {SYS_futex, SYS_futex,     SYS_read,  SYS_write,
	                                 SYS_wait4, SYS_nanosleep, SYS_ppoll, SYS_sched_yield};
	struct wp_test_trace trace = {
		.type = type,
		.flags = step->detail & step->value,
		.tid = tid_of(step->thread),
		.other = tid_of(step->other),
		.call = step->detail < 128 ? calls[step->detail % G_N_ELEMENTS(calls)] : step->other,
		.value = type == WP_TASK_NEWTASK ? step->value % 2 * (uint64_t)CLONE_THREAD : step->value,
		.arguments = {step->other % 4, step->value % (FUTEX_WAKE_BITSET + 1), 1, step->other / 128},
	};

	if (type == WP_SCHED_SWITCH)
		trace.value = (UINT64_C(1) << step->value % 10) >> 1;
	g_strlcpy(trace.name, names[step->thread % G_N_ELEMENTS(names)], sizeof(trace.name));
	g_strlcpy(trace.other_name, names[step->other % G_N_ELEMENTS(names)], sizeof(trace.name));
	return trace;
}

static void add_perf_record(struct wp_perf_data *data, const struct step *step, uint64_t time)
{
	unsigned action = step->action % ACTIONS;
	uint32_t tid = tid_of(step->thread);

	data->cpu = cpu_of(step);
	switch (action) {
	case LOSE:
		wp_perf_data_lost(data, time, step->value);
		break;
	case SAMPLE:
		wp_perf_data_sample(data, time, tid);
		break;
	case FAULT:
		wp_perf_data_faults(data, time, tid, step->value);
		break;
	case SWITCH_IN:
	case SWITCH_OUT:
		wp_perf_data_switch(data, time, tid, action == SWITCH_OUT);
		break;
	case FORK:
		wp_perf_data_fork(data, time, tid, tid_of(step->other));
		break;
	case EXEC:
		wp_perf_data_exec(data, time, tid, "/no/such/app");
		break;
	case RENAME:
		wp_perf_data_rename(data, time, tid, names[step->value % G_N_ELEMENTS(names)]);
		break;
	case EXIT:
		wp_perf_data_exit(data, time, tid);
		break;
	default:
		wp_perf_data_trace(data, time, trace_of(step, action));
	}
}

static GBytes *make_perf_file(unsigned options, const struct step *steps, size_t count)
{
	g_autoptr(WpPerfData) data = wp_perf_data_new();
	uint64_t times[WP_TRACE_DATA_CPUS] = {1, 1};

	data->tid_shift = options & NAMESPACE ? 100 : 0;
	data->threads_per_process = options & SHARED_PIDS ? THREADS / 2 : 1;
	if (options & FEATURES)
		wp_perf_data_add_features(data);
	for (const struct step *step = steps; step < steps + count; step++) {
		times[cpu_of(step)] += delay_of(step);
		/* The time 0 describes what is older than the file. */
		add_perf_record(data, step, step->delay == UINT8_MAX ? 0 : times[cpu_of(step)]);
	}
	return wp_perf_data_bytes(
		data, options & COMPRESSED && !(options & FEATURES) ? WP_PERF_COMPRESSED : WP_PERF_PIPE);
}

static GBytes *make_trace_file(const struct step *steps, size_t count)
{
	g_autoptr(WpTraceData) data = wp_trace_data_new();
	uint64_t time = 0;

	for (const struct step *step = steps; step < steps + count; step++) {
		unsigned action = step->action % WP_TEST_TRACEPOINT_END;

		time += delay_of(step);
		if (action == LOSE)
			wp_trace_data_lose(data, cpu_of(step));
		else
			wp_trace_data_add(data, time, cpu_of(step), trace_of(step, action));
	}
	return wp_trace_data_bytes(data, "local");
}

static GBytes *make_file(const uint8_t *data, size_t size)
{
	if (data[0] == WP_FUZZ_PERF || size < HEADING)
		return g_bytes_new(data, size);

	const struct step *steps = (const struct step *)(data + HEADING);
	size_t count = MIN((size - HEADING) / sizeof(*steps), MOST_STEPS);

	return data[0] == WP_FUZZ_PERF_SCRIPT ? make_perf_file(data[1], steps, count)
	                                      : make_trace_file(steps, count);
}

GBytes *wp_fuzz_import(const uint8_t *data, size_t size)
{
	const struct wp_import_options choices[CHOICE + 1] = {
		{.all = true},
		{.all = false},
		{.processes = (const char *[]){"app", NULL}},
		{.processes = (const char *[]){"9", "12", NULL}},
	};
	g_autoptr(GBytes) file = make_file(data, size);
	g_autoptr(GError) error = NULL;
	GBytes *recording = wp_import_bytes(file, &choices[size > 1 ? data[1] & CHOICE : 0], &error);

	g_assert(!recording != !error);
	return recording ?: g_bytes_new(NULL, 0);
}

GBytes *wp_fuzz_random_import(GRand *rand, uint8_t kind)
{
	size_t size = HEADING + g_rand_int_range(rand, 40, 80) * sizeof(struct step);
	uint8_t *data = g_malloc(size);

	for (size_t i = 0; i < size; i++)
		data[i] = g_rand_int(rand);
	data[0] = kind;
	data[1] &= ~CHOICE;
	return g_bytes_new_take(data, size);
}
