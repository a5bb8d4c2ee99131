/* Reports worksharing loops and their chunks. `sections` is a loop with a chunk for each.
 *
 * A runtime hands a team of one a whole dynamic or guided loop at once, which would hide how its
 * work is spread. There the hooks hand it out in pieces, in the same order, each a whole number of
 * the chunks that the program asked for. The pieces depend only on the loop's bounds.
 *
 * Bounds are the program's own values, sign-extended, so that one arithmetic serves all types. */
#pragma once

#include "lib/openmp/thread.h"

struct wp_omp_loop_bounds {
	uint64_t start, step, iterations;
	uint64_t chunk; /* 0 if the program named none */
	enum wp_omp_schedule schedule;
};

/* How many iterations go from `start` up to, or down to, just before `end`. */
static inline uint64_t wp_omp_iterations(bool up, bool empty, uint64_t start, uint64_t end,
                                         uint64_t step)
{
	return empty || !step ? 0 : up ? (end - start - 1) / step + 1 : (start - end - 1) / -step + 1;
}

/* With `chunked`, the thread is in the runtime until wp_omp_loop_got(). Otherwise it works on its
 * block, until wp_omp_block_end(). */
void wp_omp_loop_begin(struct wp_omp_thread *thread, struct wp_omp_site *site,
                       const struct wp_omp_loop_bounds *bounds, bool chunked);

/* The thread wants a chunk. Returns true if the hooks have one left, from `*first` to just before
 * `*end`. Otherwise the caller asks the runtime, and tells wp_omp_loop_got(). */
bool wp_omp_loop_next(struct wp_omp_thread *thread, uint64_t *first, uint64_t *end);

/* The runtime had a chunk, or none. `*end` may be moved closer. */
void wp_omp_loop_got(struct wp_omp_thread *thread, bool got, uint64_t first, uint64_t *end);

/* An iteration of the present phase has let others go on, by `ordered depend(source)`. */
void wp_omp_loop_doacross(struct wp_omp_thread *thread);
