#include "tests/support/study.h"

#define WORKER "libc.so.6!start_thread;libgomp.so.1!gomp_thread_start;main._omp_fn.0@app.c:31;"
#define SOLVE "solve@app.c:20"
#define CYCLES_FOR_EACH_LEVEL 20

static void run_in_region(struct wp_synth *synth, uint32_t thread, uint64_t from, uint64_t to,
                          const char *frames)
{
	g_autofree char *stack = g_strconcat(thread == 1 ? WP_SYNTH_MASTER : WORKER, frames, NULL);

	if (to > from)
		wp_synth_run(synth, thread, thread - 1, from, to, stack);
}

/* `thread` sleeps from `from` until `waker` wakes it at `to`. */
static void wait_in_region(struct wp_synth *synth, uint32_t thread, uint64_t from, uint64_t to,
                           uint32_t waker, uint32_t object, const char *frames)
{
	g_autofree char *stack = g_strconcat(thread == 1 ? WP_SYNTH_MASTER : WORKER, frames, NULL);

	if (to == from)
		return;
	wp_synth_block(synth, thread, from, WP_OFF_FUTEX, object, stack);
	wp_synth_wake(synth, to, waker, thread);
}

struct wp_synth *wp_synth_program_run(const struct wp_synth_program *program)
{
	struct wp_synth *synth = wp_synth_new(program->cpus ?: program->threads);
	uint64_t start = program->setup_ns + program->sleep_ns, solved = start + program->solve_ns;
	uint64_t met = solved + program->late_ns, end = met + program->threads * program->locked_ns;
	g_autofree char *command = g_strdup(program->command ?: "app");

	wp_synth_sampling(synth, MS, true);
	wp_synth_process(synth, 0, 0, command);
	wp_writer_property(wp_synth_writer(synth), WP_PROP_COMMAND,
	                   g_strdelimit(command, " ", WP_ARGUMENT_SEPARATOR));

	uint32_t barrier = wp_synth_object(synth, WP_OBJECT_FUTEX, 1, NULL);
	uint32_t lock = wp_synth_object(synth, WP_OBJECT_FUTEX, 1, "table_lock");

	wp_synth_run(synth, 1, 0, 0, program->setup_ns, "main@app.c:28;setup@app.c:10");
	if (program->sleep_ns) {
		wp_synth_block(synth, 1, program->setup_ns, WP_OFF_TIMER, 0,
		               "main@app.c:29;libc.so.6!nanosleep");
		wp_synth_wake(synth, start, 0, 1);
	}
	run_in_region(synth, 1, start, met, program->solve ?: SOLVE);
	for (uint32_t thread = 2; thread <= program->threads; thread++) {
		wp_synth_thread(synth, start, 1, "app");
		run_in_region(synth, thread, start, solved, program->solve ?: SOLVE);
		wait_in_region(synth, thread, solved, met, 1, barrier, "libgomp.so.1!GOMP_barrier");
	}
	/* The main thread is the last to get the lock, so it waits for no join. */
	for (uint32_t thread = program->threads; thread > 0; thread--) {
		uint64_t turn = met + (program->threads - thread) * program->locked_ns;

		run_in_region(synth, thread, met, met + 1, "update@app.c:25");
		wait_in_region(synth, thread, met + 1, MAX(turn, met + 1), thread + 1, lock,
		               "update@app.c:24;libc.so.6!pthread_mutex_lock");
		run_in_region(synth, thread, MAX(turn, met + 1), turn + program->locked_ns,
		              "update@app.c:25");
	}
	for (uint32_t thread = program->threads; thread > 0; thread--)
		wp_synth_exit(synth, thread, end - (thread - 1) * program->locked_ns + 1);
	return synth;
}

void wp_synth_accesses(struct wp_synth *synth, uint32_t thread, uint64_t time, unsigned count,
                       enum wp_memory_level level, uint64_t address, const char *variable)
{
	struct wp_writer *writer = wp_synth_writer(synth);
	struct wp_event load = {
		.type = WP_EV_SAMPLE,
		.time = time,
		.thread = thread,
		.cpu = thread - 1,
		.ref = wp_writer_counter(writer, &(struct wp_counter){wp_writer_string(writer, "mem-loads"),
	                                                          .flags = WP_COUNTER_ASKED}),
		.value = 1,
		.stack = wp_synth_stack(synth, thread == 1 ? WP_SYNTH_MASTER SOLVE : WORKER SOLVE),
		.detail = level,
		.call = CYCLES_FOR_EACH_LEVEL * level,
	};

	if (variable)
		load.other = wp_writer_object(
			writer, &(struct wp_object){address, WP_OBJECT_OTHER, 1,
		                                .name = wp_writer_string(writer, variable)});
	for (unsigned i = 0; i < count; i++)
		wp_synth_event(synth, load);
}
