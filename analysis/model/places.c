#include "analysis/model/places.h"

bool *wp_nodes_of_function(const struct wp_calls *calls, uint32_t function)
{
	bool *nodes = g_new(bool, calls->n_nodes);
	for (uint32_t id = 0; id < calls->n_nodes; id++)
		nodes[id] = calls->nodes[id].function == function;
	return nodes;
}

static bool ends_in(const char *path, const char *tail)
{
	size_t length = strlen(path), tail_length = strlen(tail);
	return g_str_has_suffix(path, tail) &&
	       (length == tail_length || path[length - tail_length - 1] == '/');
}

bool *wp_nodes_of_line(const struct wp_calls *calls, const char *file, uint32_t line)
{
	g_autofree bool *nodes = g_new0(bool, calls->n_nodes);
	bool any = false;
	for (uint32_t id = 1; id < calls->n_nodes; id++) {
		nodes[id] = calls->nodes[id].line == line && ends_in(calls->nodes[id].file, file);
		any |= nodes[id];
	}
	return any ? g_steal_pointer(&nodes) : NULL;
}

double *wp_totals_by_function(const struct wp_calls *calls, const double *self)
{
	double *totals = g_new0(double, calls->n_functions);
	g_autofree uint32_t *counted = g_new0(uint32_t, calls->n_functions);
	for (uint32_t id = 1; id < calls->n_nodes; id++)
		for (uint32_t at = id; self[id] != 0 && at; at = calls->nodes[at].parent) {
			uint32_t function = calls->nodes[at].function;
			if (counted[function] != id)
				totals[function] += self[id];
			counted[function] = id;
		}
	return totals;
}

bool wp_passes_through(const struct wp_calls *calls, uint32_t node, uint32_t function)
{
	while (node && calls->nodes[node].function != function)
		node = calls->nodes[node].parent;
	return node;
}

bool *wp_nodes_under(const struct wp_calls *calls, const char *const *patterns)
{
	g_autofree bool *functions = g_new0(bool, calls->n_functions);
	bool *nodes = g_new0(bool, calls->n_nodes);
	bool any = false;
	for (; patterns && *patterns; patterns++) {
		g_autoptr(GPatternSpec) pattern = g_pattern_spec_new(*patterns);
		for (uint32_t id = 1; id < calls->n_functions; id++)
			if (g_str_is_ascii(calls->functions[id].name) &&
			    g_pattern_match_string(pattern, calls->functions[id].name))
				any = functions[id] = true;
	}
	for (uint32_t id = 1; any && id < calls->n_nodes; id++)
		nodes[id] = nodes[calls->nodes[id].parent] || functions[calls->nodes[id].function];
	return nodes;
}

const struct wp_runtime **wp_nodes_on_duty(const struct wp_calls *calls, enum wp_duty duty)
{
	const struct wp_runtime **nodes = g_new0(const struct wp_runtime *, calls->n_nodes);
	for (uint32_t id = 1; id < calls->n_nodes; id++) {
		const struct wp_call_function *function = wp_calls_function(calls, id);
		nodes[id] = function->duty == duty ? function->runtime : nodes[calls->nodes[id].parent];
	}
	return nodes;
}

bool wp_has_duty(const struct wp_calls *calls, enum wp_duty duty)
{
	for (uint32_t id = 1; id < calls->n_functions; id++)
		if (calls->functions[id].duty == duty)
			return true;
	return false;
}
