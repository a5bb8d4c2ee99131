/* Reports parallel regions, their barriers and their `single` blocks, and decides which phases are
 * folded. `thread` is the calling thread's state, and is never NULL. */
#pragma once

#include "lib/openmp/thread.h"

/* The master opens a region. The result lasts until wp_omp_join(). */
struct wp_omp_team *wp_omp_fork(struct wp_omp_thread *thread, enum wp_omp_runtime runtime,
                                struct wp_omp_site *site, bool fixed);
void wp_omp_join(struct wp_omp_thread *thread);

/* A member, the master too, starts and ends its part. It may run tasks after that. */
void wp_omp_member_begin(struct wp_omp_thread *thread, struct wp_omp_team *team, unsigned index,
                         unsigned size);
void wp_omp_member_end(struct wp_omp_thread *thread);

/* A barrier. The one that ends the region has the region's own site, and is never left. */
void wp_omp_barrier_arrive(struct wp_omp_thread *thread, struct wp_omp_site *site);
void wp_omp_barrier_leave(struct wp_omp_thread *thread);

/* This thread runs a `single` block, until wp_omp_block_end() or its next barrier, loop or block.
 */
void wp_omp_single_begin(struct wp_omp_thread *thread, struct wp_omp_site *site);
/* The thread is back in the region's own code, after a `single` block or a loop. */
void wp_omp_block_end(struct wp_omp_thread *thread);

/* Whether the program chose the size of a team. `named` is its num_threads clause, or 0. A size
 * that it took from omp_get_max_threads() still follows the environment. */
static inline bool wp_omp_team_is_fixed(unsigned named, bool asks_max_threads, unsigned max_threads,
                                        unsigned default_team)
{
	return max_threads != default_team || (named && !(asks_max_threads && named == max_threads));
}
