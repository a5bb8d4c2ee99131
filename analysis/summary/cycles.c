#include "analysis/summary/cycles.h"

#include <math.h>

#include "analysis/summary/event_counts.h"

/* Its index, or -1 if it has no counts. */
static int find_metric(const struct wp_metrics *metrics, const char *name)
{
	for (unsigned i = 0; i < metrics->count; i++)
		if (g_str_equal(metrics->list[i].name, name) && wp_metric_has_counts(&metrics->list[i]))
			return (int)i;
	return -1;
}

struct wp_function_cycles *wp_function_cycles(const struct wp_run *run, const struct wp_path *path,
                                              const struct wp_filter *filter)
{
	g_autofree struct wp_metrics *metrics = wp_metrics_new(run, false);
	int cycles = find_metric(metrics, "cycles"),
		instructions = find_metric(metrics, "instructions");

	if (cycles < 0)
		return NULL;

	g_autoptr(WpEventCounts) counts =
		wp_event_counts_new(run, path, filter, (struct wp_count_options){.innermost = true});
	struct wp_function_cycles *functions = g_new(struct wp_function_cycles, run->calls.n_functions);
	struct wp_ratio ipc = {.numerator = instructions, .denominator = cycles};

	for (uint32_t id = 0; id < run->calls.n_functions; id++)
		functions[id] = (struct wp_function_cycles){0, instructions < 0 ? NAN : 0, NAN};
	for (guint i = 0; i < counts->rows->len; i++) {
		const struct wp_count_row *row = counts->rows->pdata[i];
		const struct wp_figures *figures = &row->in[WP_OVERALL];
		struct wp_function_cycles *own = &functions[run->calls.nodes[row->id].function];

		own->cycles = figures->amounts[cycles].count;
		if (instructions < 0)
			continue;
		own->instructions = figures->amounts[instructions].count;
		own->ipc = wp_event_counts_ratio(counts, figures, &ipc);
	}
	return functions;
}
