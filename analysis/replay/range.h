/* How far off a forecast may be. The range comes from the model's own doubts:
 *
 *   rules    replays in which the doubtful conclusions that mattered are taken the other way
 *   stacks   a replay in which work with a lost or cut stack changes too
 *   samples  two standard errors of the samples that the change rests on, and of inferred edges
 *   gaps     time that was lost, or whose cause is not known
 *   error    by how much the unchanged replay misses the recorded time
 *
 * The first two give bounds. The rest are margins around those. It is no confidence interval.
 */
#pragma once

#include "analysis/replay/notes.h"
#include "analysis/replay/simulator.h"

/* Sets `low_ns` and `high_ns`, and adds a sentence to `notes` for whatever widens the range much.
 */
void wp_find_range(const struct wp_graph *graph, const struct wp_scenario *scenario,
                   const struct wp_outcome *outcome, struct wp_prediction *prediction,
                   GPtrArray *notes);

/* The rules that the model used, the weightiest first. The caller clears the list. */
struct wp_reliances wp_explain_prediction(const struct wp_graph *graph,
                                          const struct wp_scenario *scenario);

/* The distance of the unchanged replay from the recorded time. */
double wp_model_error(const struct wp_graph *graph);
