/* Replays a graph's programs with a scenario's changes: tasks on workers, and workers and threads
 * on a number of equal CPUs.
 *
 * Work runs in slices of a millisecond, or longer ones in a large run. When threads compete for a
 * CPU, each is due once it has queued for as long as it did at that point of the recording, and the
 * earliest due goes first. A free CPU is never left idle. So the kernel's choices are repeated
 * where nothing has changed, and elsewhere the threads take turns. Of the threads that wait for a
 * lock, and of the tasks that wait for a worker, the one that came first in the recording goes
 * first.
 */
#pragma once

#include "analysis/replay/graph.h"
#include "analysis/replay/outcome.h"
#include "analysis/replay/scenario.h"

/* Replays this very graph. See wp_simulate() in twins.h, which first chooses one. */
struct wp_outcome *wp_simulate_graph(const struct wp_graph *graph,
                                     const struct wp_scenario *scenario, struct wp_variant variant);
