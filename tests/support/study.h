/* Synthetic runs of one OpenMP program at any number of threads, for scaling studies.
 *
 *     main     setup | sleep | solve ............ | update under a lock | exit
 *     workers                | solve ... | barrier | update under a lock |
 *
 * Every length is given for one run, so a test states how its program scales.
 */
#pragma once

#include "tests/support/synth.h"

/* The callers of the main thread's frames in the parallel region. */
#define WP_SYNTH_MASTER "main@app.c:30;libgomp.so.1!GOMP_parallel;main._omp_fn.0@app.c:31;"

struct wp_synth_program {
	uint32_t threads;
	uint32_t cpus;       /* of the machine; 0 for `threads` */
	const char *command; /* NULL for "app" */
	uint64_t setup_ns, sleep_ns;
	uint64_t solve_ns;  /* of each thread */
	uint64_t late_ns;   /* that the main thread solves for longer */
	uint64_t locked_ns; /* of each thread, one after the other */
	const char *solve;  /* the frame, which may have options; NULL for "solve@app.c:20" */
};

/* The caller may add events and properties. Thread N runs on CPU N - 1. */
struct wp_synth *wp_synth_program_run(const struct wp_synth_program *program);

/* Adds `count` loads by `thread` in solve(), from `level`. With a `variable`, they have `address`.
 */
void wp_synth_accesses(struct wp_synth *synth, uint32_t thread, uint64_t time, unsigned count,
                       enum wp_memory_level level, uint64_t address, const char *variable);
