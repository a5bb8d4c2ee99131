/* Compiles a model into a graph. Neither function sets `replayed_ns`, which takes a replay. */
#pragma once

#include "analysis/replay/graph.h"

/* `filter` may be NULL, and then `path` too. */
struct wp_graph *wp_compile_graph(const struct wp_run *run, const struct wp_path *path,
                                  const struct wp_filter *filter);
/* The same graph with the inferred pools of `weakest` and any stronger belief. */
struct wp_graph *wp_compile_twin(const struct wp_graph *graph, enum wp_belief weakest);
