#include "collector/builds/graph.h"

#include <string.h>

#include "recording/tables.h"

#define KEYED_BYTES 8192 /* well below the 32 KiB of arguments that an exec keeps */
#define FNV_BASIS UINT64_C(0xcbf29ce484222325)
#define FNV_PRIME UINT64_C(0x100000001b3)

struct wp_build_graph *wp_build_graph_new(void)
{
	struct wp_build_graph *graph = g_new0(struct wp_build_graph, 1);

	graph->ids = g_hash_table_new(g_str_hash, g_str_equal);
	return graph;
}

void wp_build_graph_free(struct wp_build_graph *graph)
{
	WP_EACH (target, graph->targets) {
		g_free(target->name);
		wp_ids_clear(&target->needs);
		wp_times_clear(&target->commands);
	}
	wp_declared_targets_clear(&graph->targets);
	g_hash_table_unref(graph->ids);
	g_free(graph);
}

uint32_t wp_build_graph_target(struct wp_build_graph *graph, const char *name)
{
	void *id;

	if (g_hash_table_lookup_extended(graph->ids, name, NULL, &id))
		return GPOINTER_TO_UINT(id);
	struct wp_declared_target target = {.name = g_strdup(name)};
	g_hash_table_insert(graph->ids, target.name, GUINT_TO_POINTER(graph->targets.n));
	wp_declared_targets_add(&graph->targets, target);
	return graph->targets.n - 1;
}

void wp_build_graph_add_need(struct wp_build_graph *graph, uint32_t target, const char *needed)
{
	uint32_t id = wp_build_graph_target(graph, needed);

	wp_ids_add(&graph->targets.at[target].needs, id);
}

struct wp_ids wp_build_graph_order(const struct wp_build_graph *graph)
{
	g_autofree bool *seen = g_new0(bool, graph->targets.n);
	g_autofree uint32_t *needs_visited = g_new0(uint32_t, graph->targets.n);
	g_auto(wp_ids) stack = {0};
	struct wp_ids order = {0};

	for (uint32_t root = 0; root < graph->targets.n; root++) {
		if (!seen[root])
			wp_ids_add(&stack, root);
		seen[root] = true;
		while (stack.n) {
			uint32_t id = WP_LAST(stack);
			const struct wp_ids *needs = &graph->targets.at[id].needs;

			if (needs_visited[id] == needs->n) {
				wp_ids_add(&order, id);
				stack.n--;
				continue;
			}
			uint32_t need = needs->at[needs_visited[id]++];
			if (!seen[need])
				wp_ids_add(&stack, need);
			seen[need] = true;
		}
	}
	return order;
}

uint64_t wp_command_key(const char *command)
{
	static const char spacing[] = {' ', '\t', '\r', '\n', WP_ARGUMENT_SEPARATOR, 0};
	uint64_t key = FNV_BASIS;

	command += strspn(command, spacing);
	const char *slash = memrchr(command, '/', strcspn(command, spacing));
	const char *at = slash ? slash + 1 : command;
	for (size_t keyed = 0; *at && keyed < KEYED_BYTES; at++) {
		if (strchr(spacing, *at) || strchr("'\"\\", *at))
			continue;
		key = (key ^ (unsigned char)*at) * FNV_PRIME;
		keyed++;
	}
	return key;
}
