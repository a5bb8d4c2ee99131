#include "analysis/scale/figures.h"

#include <string.h>

#include "base/keys.h"

static const struct {
	const char *name, *title;
} losses[WP_SPENT_COUNT] = {
	[WP_SPENT_WORK] = {"inflation", "work inflation"},
	[WP_SPENT_SERIAL] = {"serial", "serial code"},
	[WP_SPENT_IMBALANCE] = {"imbalance", "imbalance"},
	[WP_SPENT_LOCKS] = {"locks", "locks"},
	[WP_SPENT_RUNTIME] = {"runtime_overhead", "runtime overhead"},
	[WP_SPENT_COMMUNICATION] = {"communication", "communication"},
	[WP_SPENT_WAITS] = {"other_waits", "I/O and other waits"},
	[WP_SPENT_NO_CPU] = {"no_cpu", "waiting for a CPU"},
	[WP_SPENT_NO_THREAD] = {"no_thread", "threads not started"},
	[WP_SPENT_UNKNOWN] = {"unknown", "unknown"},
};

const char *wp_lost_name(enum wp_spent spent)
{
	return losses[spent].name;
}

const char *wp_lost_title(enum wp_spent spent)
{
	return losses[spent].title;
}

static guint hash_row(const void *key)
{
	const struct wp_scale_row *row = key;

	return (g_direct_hash(row->function) * 31 + g_direct_hash(row->place)) * 31 + row->line;
}

static gboolean same_place(const void *first, const void *second)
{
	const struct wp_scale_row *a = first, *b = second;

	return a->function == b->function && a->place == b->place && a->line == b->line;
}

struct wp_scale_figures *wp_scale_figures_new(void)
{
	struct wp_scale_figures *figures = g_new0(struct wp_scale_figures, 1);

	for (enum wp_scale_level level = 0; level < WP_SCALE_LEVEL_COUNT; level++)
		figures->rows[level] = g_hash_table_new_full(hash_row, same_place, g_free, NULL);
	return figures;
}

void wp_scale_figures_free(struct wp_scale_figures *figures)
{
	for (enum wp_scale_level level = 0; figures && level < WP_SCALE_LEVEL_COUNT; level++)
		g_hash_table_unref(figures->rows[level]);
	g_free(figures);
}

struct wp_scale_cost *wp_scale_figures_at(struct wp_scale_figures *figures,
                                          enum wp_scale_level level, const char *function,
                                          const char *place, uint32_t line)
{
	struct wp_scale_row key = {g_intern_string(function), g_intern_string(place), .line = line};
	struct wp_scale_row *row = g_hash_table_lookup(figures->rows[level], &key);

	if (!row) {
		row = g_memdup2(&key, sizeof(key));
		g_hash_table_add(figures->rows[level], row);
	}
	return &row->cost;
}

const struct wp_scale_cost *wp_scale_function(const struct wp_scale_figures *figures,
                                              const char *function)
{
	static const struct wp_scale_cost none;
	const struct wp_scale_row key = {g_intern_string(function), .place = g_intern_string("")};
	const struct wp_scale_row *row = g_hash_table_lookup(figures->rows[WP_BY_FUNCTION], &key);

	return row ? &row->cost : &none;
}

static void add_each(double *sums, const double *values, size_t count, double weight)
{
	for (size_t i = 0; i < count; i++)
		sums[i] += weight * values[i];
}

void wp_scale_cost_add(struct wp_scale_cost *sum, const struct wp_scale_cost *cost, double weight)
{
	add_each(sum->spent, cost->spent, WP_SPENT_COUNT, weight);
	add_each(sum->work, cost->work, WP_WORK_KIND_COUNT, weight);
	add_each(sum->events, cost->events, WP_WORK_EVENT_COUNT, weight);
	add_each(sum->accesses, cost->accesses, WP_MEMORY_LEVEL_COUNT, weight);
	sum->beside_sibling += weight * cost->beside_sibling;
	sum->cpu_total += weight * cost->cpu_total;
}

void wp_scale_figures_add(struct wp_scale_figures *sum, const struct wp_scale_figures *figures,
                          double weight)
{
	wp_scale_cost_add(&sum->total, &figures->total, weight);
	for (enum wp_scale_level level = 0; level < WP_SCALE_LEVEL_COUNT; level++) {
		GHashTableIter iterator;
		void *key;

		g_hash_table_iter_init(&iterator, figures->rows[level]);
		while (g_hash_table_iter_next(&iterator, &key, NULL)) {
			const struct wp_scale_row *row = key;

			wp_scale_cost_add(wp_scale_figures_at(sum, level, row->function, row->place, row->line),
			                  &row->cost, weight);
		}
	}
}

static int most_first(const void *first, const void *second, void *spent)
{
	const struct wp_scale_row *a = *(void *const *)first, *b = *(void *const *)second;
	double x = a->cost.spent[GPOINTER_TO_UINT(spent)], y = b->cost.spent[GPOINTER_TO_UINT(spent)];

	return WP_COMPARE(y, x) ?: strcmp(a->function, b->function) ?: strcmp(a->place, b->place) ?: WP_COMPARE(a->line, b->line);
}

GPtrArray *wp_scale_rank(const struct wp_scale_figures *figures, enum wp_scale_level level,
                         const char *function, enum wp_spent spent)
{
	const char *wanted = g_intern_string(function);
	GPtrArray *rows = g_ptr_array_new();
	GHashTableIter iterator;
	void *row;

	g_hash_table_iter_init(&iterator, figures->rows[level]);
	while (g_hash_table_iter_next(&iterator, &row, NULL))
		if (!wanted || ((const struct wp_scale_row *)row)->function == wanted)
			g_ptr_array_add(rows, row);
	g_ptr_array_sort_with_data(rows, most_first, GUINT_TO_POINTER(spent));
	return rows;
}
