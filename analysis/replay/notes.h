/* For the sentences that go with a forecast. */
#pragma once

#include "analysis/replay/graph.h"

/* Less than this share of the run deserves no note. */
#define WP_NOTABLE 0.01

#define WP_NOTE(notes, ...) g_ptr_array_add(notes, g_strdup_printf(__VA_ARGS__))

static inline double wp_percent_of_run(const struct wp_graph *graph, double ns)
{
	return 100 * ns / (double)MAX(graph->run->wall, 1);
}
