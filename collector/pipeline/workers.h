/* Threads that stay ready to run the iterations of a loop.
 *
 * Unlike wp_parallel_for(), which starts threads, this is cheap enough for a loop every few
 * milliseconds. The workers preempt the program when they wake, and the caller waits only for those
 * that have taken iterations, so one that is slow to get a CPU holds nobody up.
 */
#pragma once

#include "base/parallel.h"

struct wp_workers;

/* NULL if not even one thread can be started. The threads inherit the caller's signal mask. */
struct wp_workers *wp_workers_new(unsigned count);
void wp_workers_free(struct wp_workers *workers);

/* Calls `iteration` once for each index below `count`, and returns when all are done. The caller
 * does none of them. */
void wp_workers_run(struct wp_workers *workers, size_t count, wp_iteration *iteration,
                    void *context);
