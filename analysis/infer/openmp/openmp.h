/* What the files that turn the OpenMP hooks' phases and totals into the model share. */
#pragma once

#include "analysis/infer/dependencies/inference.h"
#include "analysis/model/openmp.h"

/* If the other members together did less than this share of the busiest one's work, the block was
 * serial. */
#define WP_OMP_IDLE_SHARE 0.02

/* Whether one member, which did `most_ns` of the team's `total_ns`, worked alone. */
static inline bool wp_omp_is_lone(double total_ns, double most_ns)
{
	return total_ns - most_ns < WP_OMP_IDLE_SHARE * most_ns;
}

/* The tasks that a phase's work became. */
struct wp_phase_tasks {
	uint32_t first, end; /* ids in the model */
	uint64_t
		dropped_ns; /* of all members: the region's own code, where it is too short for a task */
};

typedef struct wp_task_maker WpTaskMaker;

struct wp_task_maker *wp_task_maker_new(struct wp_inference *inference);
void wp_task_maker_free(struct wp_task_maker *maker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpTaskMaker, wp_task_maker_free)

/* Adds the tasks of one phase to `pool`, with the edges among them and from task `start`. Each
 * loop, and each `sections` with an iteration for each block, becomes a task that can be cut into
 * chunks. Each `single` block and explicit task, also of a taskloop, becomes one that cannot. The
 * region's other code is taken as a static loop (WP_RULE_HIDDEN_LOOP). Rules on how OpenMP work
 * divides go with this function, in tasks.c, and for summed intervals in sums.c. */
struct wp_phase_tasks wp_make_phase_tasks(struct wp_task_maker *maker,
                                          const struct wp_omp_interval *phase, uint32_t pool,
                                          uint32_t start);

/* The resource for a lock of `thread`'s process. `locks` is from wp_omp_locks_new(). */
GHashTable *wp_omp_locks_new(void);
uint32_t wp_omp_resource(struct wp_inference *inference, GHashTable *locks, uint32_t thread,
                         uint64_t lock, uint32_t construct);

/* Adds the critical sections that have steps of their own, and the order of `ordered` blocks. */
void wp_add_openmp_sections(struct wp_inference *inference, GHashTable *locks);

/* Adds the intervals for which the hooks kept only aggregate totals. */
void wp_add_openmp_sums(struct wp_inference *inference, GHashTable *locks);

/* Sets WP_WAIT_MODEL on the thread's waits from `point` to its next point, so that a replay works
 * out their length. What they took after their cause was over stays, as the runtime's cost. */
void wp_omp_take_waits(struct wp_inference *inference, const struct wp_omp_point *point);
