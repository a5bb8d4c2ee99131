/* Replays a scenario on the graph, or on the twin that has the inferred pools which it needs.
 *
 * Whether threads share their work matters only where a change falls on them unevenly, or changes
 * their number. Any other scenario is replayed thread by thread, which is exact. A twin is compiled
 * when it is first needed; several threads may replay one graph at once.
 */
#pragma once

#include "analysis/replay/simulator.h"

/* `scenario` and `variant` may each be NULL, for no change. */
struct wp_outcome *wp_simulate(const struct wp_graph *graph, const struct wp_scenario *scenario,
                               const struct wp_variant *variant);
/* With nothing changed, but a CPU for every thread. */
struct wp_outcome *wp_simulate_unlimited(const struct wp_graph *graph);
