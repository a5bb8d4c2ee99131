/* What limits a replayed run: its own critical path, summed up by function. */
#pragma once

#include "analysis/replay/simulator.h"

/* Fills in the prediction's limits. `outcome` is traced. */
void wp_find_limits(const struct wp_graph *graph, const struct wp_outcome *outcome,
                    struct wp_prediction *prediction);
