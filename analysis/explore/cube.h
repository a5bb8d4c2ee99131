/* Costs by time, thread and stack, for a reader that makes its own selections later.
 *
 * Whatever the shape, the cells add up to the same costs as the profile under the same filter.
 */
#pragma once

#include "analysis/profile/profile.h"

struct wp_cell {
	uint32_t bin, thread, stack;
	struct wp_cost cost;
};

struct wp_cube {
	GArray *cells;   /* of struct wp_cell, ordered by bin, thread and stack */
	uint64_t start;  /* of bin 0 */
	uint64_t bin_ns; /* the last bin ends with the filter's range, and may be shorter */
	uint32_t n_bins;
	bool by_thread; /* else every cell's `thread` is 0 */
};
typedef struct wp_cube WpCube;

struct wp_cube_limits {
	uint32_t bins;
	/* To stay within this, the cube gives up bins down to a few dozen, then threads, then the other
	 * bins. It never gives up stacks, so 0 asks for those alone. */
	size_t cells;
};

/* `stack_of` maps each node of the run to the stack that its cell names. It and `filter` may be
 * NULL. */
struct wp_cube *wp_cube_new(const struct wp_run *run, const struct wp_path *path,
                            const struct wp_filter *filter, const uint32_t *stack_of,
                            struct wp_cube_limits limits);
void wp_cube_free(struct wp_cube *cube);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpCube, wp_cube_free)

/* Rounds one of a series of costs to whole nanoseconds, so that the series keeps its sum.
 * `carry` starts at 0. */
static inline int64_t wp_round_carrying(double ns, double *carry)
{
	int64_t whole = ns > 0 ? (int64_t)(ns + *carry + 0.5) : 0;
	*carry += ns - (double)whole;
	return whole;
}
