/* A loop whose iterations run on several threads. */
#pragma once

#include <stddef.h>

/* Does iteration `index`. `worker` is below the number of workers, and no two iterations that run
 * at once have the same, so it may index per-worker state. */
typedef void wp_iteration(void *context, size_t index, unsigned worker);

/* Calls `iteration` once for each index below `count`, and returns when all are done. Iterations
 * start in the order of their indexes. The calling thread is worker 0; if no other thread can be
 * started, it does them all. */
void wp_parallel_for(size_t count, unsigned workers, wp_iteration *iteration, void *context);

/* How many workers a loop over `size` events or like items is worth: 1 where starting threads would
 * cost more than it saves, else the CPUs that this process may use, but no more than `most`. */
unsigned wp_workers_for(size_t size, unsigned most);
