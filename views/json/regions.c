#include "views/json/regions.h"

#include "analysis/summary/path_breakdown.h"
#include "views/format/costs.h"

static json_t *delay_json(const struct wp_run *run, const struct wp_delay *delay)
{
	const struct wp_call_function *function = &run->calls.functions[delay->function];
	const struct wp_thread *thread = &run->threads[delay->thread];
	enum wp_reason reason = wp_activity_reason(delay->activity);

	return json_pack("{so so si si ss ss? sI}", "function", wp_json_text(function->name), "module",
	                 wp_json_text(function->module), "pid", (int)thread->pid, "tid",
	                 (int)thread->tid, "state", wp_state_name(wp_activity_state(delay->activity)),
	                 "reason", reason ? wp_reason_name(reason) : NULL, "path_ns",
	                 (json_int_t)delay->ns);
}

static json_t *slowest_json(const struct wp_run *run, const struct wp_visit *visit)
{
	const struct wp_thread *thread = &run->threads[visit->thread];
	struct wp_visit_path path = wp_visit_path_of(run, visit);
	json_t *parts = json_array();

	for (guint i = 0; i < path.delays->len; i++)
		json_array_append_new(parts,
		                      delay_json(run, &g_array_index(path.delays, struct wp_delay, i)));
	g_array_unref(path.delays);
	return json_pack("{sI sI si si sI sI sI so}", "start_ns", (json_int_t)visit->start, "end_ns",
	                 (json_int_t)visit->end, "pid", (int)thread->pid, "tid", (int)thread->tid,
	                 "inferred_ns", (json_int_t)path.inferred_ns, "statistical_ns",
	                 (json_int_t)path.statistical_ns, "unresolved_ns",
	                 (json_int_t)path.unresolved_ns, "path", parts);
}

static json_t *latency_json(const struct wp_regions_view *view, const struct wp_latency *latency)
{
	const struct {
		const char *key;
		uint64_t ns;
	} times[] = {{"sum_ns", latency->sum}, {"min_ns", latency->min}, {"p50_ns", latency->p50},
	             {"p90_ns", latency->p90}, {"p99_ns", latency->p99}, {"max_ns", latency->max}};
	json_t *object =
		json_pack("{so sI sI}", "name", wp_json_text(wp_regions_name(view, latency)), "visits",
	              (json_int_t)latency->count, "partial_visits", (json_int_t)latency->partial);

	for (size_t i = 0; i < G_N_ELEMENTS(times); i++)
		json_object_set_new(object, times[i].key,
		                    latency->count ? json_integer((json_int_t)times[i].ns) : json_null());
	wp_json_add_cost(object, "total", &view->profile->functions[latency->function].total);
	json_object_set_new(object, "slowest",
	                    latency->slowest ? slowest_json(view->run, latency->slowest) : json_null());
	return object;
}

void wp_regions_put_json(struct wp_json *json, const struct wp_regions_view *view)
{
	wp_json_put(json, "lost_regions",
	            json_integer((json_int_t)view->run->quality.lost[WP_LOSS_REGIONS]));
	wp_json_begin_array(json, "regions");
	for (guint i = 0; i < view->latencies->len; i++)
		wp_json_append(json, latency_json(view, wp_regions_at(view, i)));
	wp_json_end_array(json);
}
