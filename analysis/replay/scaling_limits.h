/* Why more CPUs do not help at one point of the scaling table. */
#pragma once

#include "analysis/replay/outcome.h"
#include "analysis/replay/replay.h"

/* What limits a traced replay, going by its critical path. Sets `function` to the one that has most
 * of that limit's time, or to 0. */
enum wp_scaling_limit wp_find_scaling_limit(const struct wp_graph *graph,
                                            const struct wp_outcome *outcome, uint32_t *function);

/* The work under the lock that has most. No number of threads makes the run shorter than that. */
uint64_t wp_longest_lock_time(const struct wp_model *model);
