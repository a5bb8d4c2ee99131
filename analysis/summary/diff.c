#include "analysis/summary/diff.h"

#include <math.h>

#include "analysis/model/places.h"

struct side_sums {
	const struct wp_run *run;
	struct wp_diff_totals *totals;
	struct wp_cost *own; /* by function */
};

static void add_cost(G_GNUC_UNUSED uint32_t thread, const struct wp_span *span, uint32_t stack,
                     const struct wp_cost *cost, void *context)
{
	struct side_sums *sums = context;
	struct wp_diff_totals *totals = sums->totals;
	wp_cost_add(&sums->own[wp_owner_function(sums->run, stack)], cost);
	totals->wall += cost->wall;
	totals->work += cost->cpu - cost->spin;
	totals->path[span->state] += cost->path;
	if (span->state != WP_RUNNING || cost->wall >= WP_ALONE * cost->cpu)
		totals->serial += cost->wall;
	if (span->state == WP_BLOCKED || span->state == WP_SPINNING) {
		totals->path_waits[span->reason] += cost->path;
		totals->waits[span->reason] += cost->off_cpu + cost->spin;
	} else if (span->state == WP_RUNNABLE) {
		totals->queued += cost->off_cpu;
	}
}

static char *stable_name(const struct wp_call_function *function)
{
	static const char *const suffixes[] = {" [clone ", ".isra.", ".constprop.", ".part.",
	                                       ".cold",    ".llvm.", ".lto_priv."};
	if (function->unnamed)
		return g_strdup_printf("[unnamed in %s]", function->module);
	char *name = g_strdup(function->name);
	for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
		char *suffix = strstr(name, suffixes[i]);
		if (suffix && suffix != name && !g_str_has_prefix(suffix, " [clone ._omp_fn"))
			*suffix = '\0';
	}
	return name;
}

/* `rows` maps each name to its place in `functions`, counted from 1. */
static void add_side(const struct wp_diff_input *input, enum wp_side side,
                     struct wp_diff_totals *totals, GArray *functions, GHashTable *rows)
{
	const struct wp_calls *calls = &input->run->calls;
	g_autofree struct wp_cost *own = g_new0(struct wp_cost, calls->n_functions);
	wp_costs_visit(input->run, input->path, input->filter, add_cost,
	               &(struct side_sums){input->run, totals, own});
	totals->cpu_time = wp_cpu_time_new(input->run, input->path, input->filter);
	totals->parallelism = totals->wall > 0 ? totals->work / totals->wall : 0;
	for (uint32_t f = 0; f < calls->n_functions; f++) {
		if (own[f].wall + own[f].path + own[f].cpu <= 0)
			continue;
		g_autofree char *name = stable_name(&calls->functions[f]);
		uint32_t row = GPOINTER_TO_UINT(g_hash_table_lookup(rows, name));
		if (!row) {
			struct wp_diff_function function = {.name = g_steal_pointer(&name)};
			row = g_array_append_val(functions, function)->len;
			g_hash_table_insert(rows, function.name, GUINT_TO_POINTER(row));
		}
		wp_cost_add(&g_array_index(functions, struct wp_diff_function, row - 1).own[side], &own[f]);
	}
}

static int by_change(const void *left, const void *right)
{
	const struct wp_diff_function *a = left, *b = right;
	for (enum wp_weight weight = WP_WEIGHT_PATH;; weight = WP_WEIGHT_WALL) {
		double x = fabs(wp_cost_of(&a->own[WP_NEW], weight) - wp_cost_of(&a->own[WP_OLD], weight));
		double y = fabs(wp_cost_of(&b->own[WP_NEW], weight) - wp_cost_of(&b->own[WP_OLD], weight));
		if (x != y)
			return x < y ? 1 : -1;
		if (weight == WP_WEIGHT_WALL)
			return strcmp(a->name, b->name);
	}
}

static char **find_notes(const struct wp_run *old, const struct wp_run *new)
{
	GPtrArray *notes = g_ptr_array_new();
	if (old->cpus != new->cpus)
		g_ptr_array_add(notes,
		                g_strdup_printf("The old run could use %u of the CPUs, and the new one %u.",
		                                old->cpus, new->cpus));
	if (g_strcmp0(wp_tables_property(old->tables, WP_PROP_CPU_MODEL),
	              wp_tables_property(new->tables, WP_PROP_CPU_MODEL)) != 0)
		g_ptr_array_add(notes, g_strdup("The runs were recorded on different kinds of CPU."));
	if (old->exit_status != new->exit_status)
		g_ptr_array_add(notes, g_strdup("The commands ended with different statuses: one may not "
		                                "have done all of its work."));
	g_ptr_array_add(notes, NULL);
	return (char **)g_ptr_array_free(notes, false);
}

struct wp_diff *wp_diff_new(const struct wp_diff_input inputs[WP_SIDES])
{
	struct wp_diff *diff = g_new0(struct wp_diff, 1);
	GArray *functions = g_array_new(false, false, sizeof(struct wp_diff_function));
	g_autoptr(GHashTable) rows = g_hash_table_new(g_str_hash, g_str_equal);
	for (enum wp_side side = WP_OLD; side < WP_SIDES; side++)
		add_side(&inputs[side], side, &diff->totals[side], functions, rows);
	g_array_sort(functions, by_change);
	diff->n_functions = functions->len;
	diff->functions = (struct wp_diff_function *)g_array_free(functions, false);
	diff->notes = find_notes(inputs[WP_OLD].run, inputs[WP_NEW].run);
	return diff;
}

void wp_diff_free(struct wp_diff *diff)
{
	if (!diff)
		return;
	for (uint32_t i = 0; i < diff->n_functions; i++)
		g_free(diff->functions[i].name);
	g_free(diff->functions);
	for (enum wp_side side = WP_OLD; side < WP_SIDES; side++)
		wp_cpu_time_free(diff->totals[side].cpu_time);
	g_strfreev(diff->notes);
	g_free(diff);
}

double wp_diff_slowdown(const struct wp_diff *diff)
{
	double old = round(diff->totals[WP_OLD].wall), new = round(diff->totals[WP_NEW].wall);
	return old == new ? 0 : old > 0 ? 100 * (new - old) / old : INFINITY;
}
