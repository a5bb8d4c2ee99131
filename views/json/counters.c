#include <math.h>

#include "views/format/costs.h"
#include "views/json/counters.h"

static json_t *figures_json(const struct wp_event_counts *event_counts,
                            const struct wp_figures *figures)
{
	json_t *counts = json_object(), *ratios = json_object();

	for (unsigned i = 0; i < event_counts->metrics->count; i++)
		wp_json_set_named(counts, event_counts->metrics->list[i].name,
		                  wp_json_count(wp_event_counts_value(event_counts, figures, i)));
	for (guint i = 0; i < event_counts->ratios->len; i++) {
		const struct wp_ratio *ratio = &g_array_index(event_counts->ratios, struct wp_ratio, i);

		wp_json_set_named(ratios, ratio->key,
		                  wp_json_real(wp_event_counts_ratio(event_counts, figures, ratio)));
	}
	if (!event_counts->options.only_faults)
		return json_pack("{s:o, s:o}", "counts", counts, "ratios", ratios);
	json_decref(ratios);
	return json_pack("{s:o, s:o, s:o}", "counts", counts, "handling_ns",
	                 wp_json_count(event_counts->handling_known ? figures->handling : NAN),
	                 "waiting_ns", wp_json_count(figures->waiting));
}

static json_t *add_figures(json_t *object, const struct wp_event_counts *event_counts,
                           const struct wp_count_row *row)
{
	json_object_set_new(object, "overall", figures_json(event_counts, &row->in[WP_OVERALL]));
	json_object_set_new(object, "path", figures_json(event_counts, &row->in[WP_ON_PATH]));
	return object;
}

void wp_event_counts_put_totals(struct wp_json *json, const struct wp_event_counts *event_counts)
{
	static const char *const statuses[] = {[WP_METRIC_COUNTED] = "counted",
	                                       [WP_METRIC_PARTIAL] = "partial",
	                                       [WP_METRIC_MISSING] = "missing",
	                                       [WP_METRIC_UNSCHEDULED] = "unscheduled"};

	wp_json_begin_array(json, "events");
	for (unsigned i = 0; i < event_counts->metrics->count; i++) {
		const struct wp_metric *metric = &event_counts->metrics->list[i];

		wp_json_append(
			json, json_pack("{s:o, s:s, s:o, s:I}", "name", wp_json_text(metric->name), "status",
		                    statuses[metric->status], "coverage", wp_json_real(metric->coverage),
		                    "samples",
		                    (json_int_t)event_counts->total->in[WP_OVERALL].amounts[i].samples));
	}
	wp_json_end_array(json);
	wp_json_put_all(json, add_figures(json_object(), event_counts, event_counts->total));
	wp_json_put(json, "by", json_string(wp_count_key_names[event_counts->options.key]));
}

static json_t *subject_json(const struct wp_run *run, enum wp_count_key key, uint32_t id)
{
	const struct wp_calls *calls = &run->calls;

	if (key == WP_COUNT_BY_MAPPING)
		return json_pack("{s:o}", "name", wp_json_text(id ? run->tables->strings[id] : NULL));
	if (key == WP_COUNT_BY_THREAD)
		return json_pack("{s:o, s:I, s:I}", "name", wp_json_text(run->threads[id].name), "pid",
		                 (json_int_t)run->threads[id].pid, "tid", (json_int_t)run->threads[id].tid);
	if (key == WP_COUNT_BY_FUNCTION)
		return wp_json_function(wp_calls_function(calls, id));

	json_t *subject = wp_json_frame(calls, id);
	if (key == WP_COUNT_BY_STACK) {
		json_t *callers = json_array();

		for (uint32_t node = calls->nodes[id].parent; node; node = calls->nodes[node].parent)
			json_array_append_new(callers, wp_json_frame(calls, node));
		json_object_set_new(subject, "callers", callers);
	}
	return subject;
}

void wp_event_counts_put_rows(struct wp_json *json, const char *key, const struct wp_run *run,
                              const struct wp_event_counts *event_counts)
{
	wp_json_begin_array(json, key);
	for (guint i = 0; i < event_counts->rows->len; i++) {
		const struct wp_count_row *row = event_counts->rows->pdata[i];

		wp_json_append(json, add_figures(subject_json(run, event_counts->options.key, row->id),
		                                 event_counts, row));
	}
	wp_json_end_array(json);
}
