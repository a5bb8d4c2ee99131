#include "analysis/summary/lines.h"

#include <string.h>

#include "analysis/profile/select.h"
#include "analysis/profile/tree.h"
#include "base/keys.h"

/* GCC calls a region's body NAME._omp_fn.N, which demangles to "NAME [clone ._omp_fn.N]". */
static bool *with_region_bodies(const struct wp_calls *calls, const bool *functions)
{
	bool *all = g_memdup2(functions, calls->n_functions * sizeof *functions);
	g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
	for (uint32_t id = 0; id < calls->n_functions; id++)
		if (functions[id])
			g_hash_table_add(names, (char *)calls->functions[id].name);
	for (uint32_t id = 0; id < calls->n_functions; id++) {
		const char *name = calls->functions[id].name;
		const char *suffix = strstr(name, " [clone ._omp_fn.") ?: strstr(name, "._omp_fn.");
		g_autofree char *outer = suffix ? g_strndup(name, suffix - name) : NULL;
		all[id] |= outer && g_hash_table_contains(names, outer);
	}
	return all;
}

static int by_place(const void *left, const void *right)
{
	const struct wp_line *a = left, *b = right;
	return strcmp(a->file, b->file) ?: WP_COMPARE(a->line, b->line);
}

static bool passed_before(const struct wp_calls *calls, const bool *functions, uint32_t id)
{
	const struct wp_node *node = &calls->nodes[id];
	for (uint32_t outer = node->parent; outer; outer = calls->nodes[outer].parent) {
		const struct wp_node *caller = &calls->nodes[outer];
		if (functions[caller->function] && caller->line == node->line &&
		    strcmp(caller->file, node->file) == 0)
			return true;
	}
	return false;
}

static void merge_equal_places(GArray *lines)
{
	struct wp_line *all = (struct wp_line *)(void *)lines->data;
	unsigned kept = 0;
	for (unsigned i = 0; i < lines->len; i++) {
		if (kept && by_place(&all[kept - 1], &all[i]) == 0) {
			wp_cost_add(&all[kept - 1].self, &all[i].self);
			wp_cost_add(&all[kept - 1].total, &all[i].total);
		} else {
			all[kept++] = all[i];
		}
	}
	g_array_set_size(lines, kept);
}

GArray *wp_lines_of(const struct wp_calls *calls, const struct wp_profile *profile,
                    const bool *functions, struct wp_cost *total)
{
	g_autofree bool *chosen = with_region_bodies(calls, functions);
	g_autofree bool *inside = wp_select_through(calls, chosen);
	GArray *lines = g_array_new(FALSE, FALSE, sizeof(struct wp_line));
	*total = (struct wp_cost){0};
	for (uint32_t id = 0; id < calls->n_nodes; id++) {
		const struct wp_node *node = &calls->nodes[id];
		if (inside[id])
			wp_cost_add(total, &profile->self[id]);
		if (!id || !chosen[node->function] || wp_cost_is_zero(&profile->total[id]))
			continue;
		struct wp_line line = {.file = node->file, .line = node->line, .self = profile->self[id]};
		if (!passed_before(calls, chosen, id))
			line.total = profile->total[id];
		g_array_append_val(lines, line);
	}
	g_array_sort(lines, by_place);
	merge_equal_places(lines);
	return lines;
}
