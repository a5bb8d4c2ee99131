#include "analysis/profile/metrics.h"

#include <math.h>
#include <string.h>

#include "recording/multiplex.h"

enum wp_fault_kind wp_counter_faults(const struct wp_tables *tables, uint32_t counter)
{
	const char *name = tables->strings[tables->counters[counter].name];

	return g_str_has_prefix(name, "minor-faults")   ? WP_FAULT_MINOR
	       : g_str_has_prefix(name, "major-faults") ? WP_FAULT_MAJOR
	       : g_str_has_prefix(name, "page-faults")  ? WP_FAULT_ANY
	                                                : WP_FAULT_NONE;
}

/* The clock that was tried first, and not found, is nothing that the user asked to count. */
static bool is_metric(const struct wp_counter *counter)
{
	return counter->name && ((counter->flags & WP_COUNTER_ASKED) ||
	                         !(counter->flags & (WP_COUNTER_CLOCK | WP_COUNTER_MISSING)));
}

/* Returns the metric's index, or -1 if there is no room for another. */
static int join(struct wp_metrics *metrics, struct wp_metric part)
{
	for (unsigned i = 0; i < metrics->count; i++) {
		struct wp_metric *metric = &metrics->list[i];

		if (strcmp(metric->name, part.name) != 0)
			continue;
		if (wp_metric_has_counts(metric) != wp_metric_has_counts(&part))
			metric->status = WP_METRIC_PARTIAL;
		metric->coverage = fmin(metric->coverage, part.coverage);
		return (int)i;
	}
	if (metrics->count == WP_MAX_METRICS)
		return -1;
	metrics->list[metrics->count] = part;
	return (int)metrics->count++;
}

struct wp_metrics *wp_metrics_new(const struct wp_run *run, bool only_faults)
{
	const struct wp_tables *tables = run->tables;
	struct wp_metrics *metrics =
		g_malloc0(sizeof(*metrics) + tables->n_counters * sizeof(*metrics->sources));
	g_autofree double *enabled = g_new0(double, tables->n_counters);
	g_autofree double *running = g_new0(double, tables->n_counters);

	for (uint32_t i = 0; i < run->n_counter_times; i++) {
		const struct wp_counter_time *time = &run->counter_times[i];

		(time->kind == WP_READING_ENABLED ? enabled : running)[time->counter] += (double)time->ns;
	}
	for (uint32_t id = 0; id < tables->n_counters; id++) {
		const struct wp_counter *counter = &tables->counters[id];
		struct wp_metric part = {
			.name = tables->strings[counter->name],
			.status = counter->flags & WP_COUNTER_MISSING   ? WP_METRIC_MISSING
		              : enabled[id] > 0 && running[id] == 0 ? WP_METRIC_UNSCHEDULED
		                                                    : WP_METRIC_COUNTED,
			.faults = wp_counter_faults(tables, id),
			.coverage = enabled[id] > 0 ? fmin(running[id] / enabled[id], 1) : NAN,
		};
		bool wanted = is_metric(counter) && (part.faults || !only_faults);

		metrics->sources[id] = (struct wp_metric_source){
			wanted ? join(metrics, part) : -1, wp_multiplex_scale(enabled[id], running[id])};
	}
	return metrics;
}
