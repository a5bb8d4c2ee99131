#include "views/json/advice.h"

#include "views/format/costs.h"

static json_t *function_json(const struct wp_run *run, uint32_t function)
{
	return wp_json_text(function ? run->calls.functions[function].name : NULL);
}

static json_t *limit_json(const struct wp_run *run, const struct wp_limit *limit)
{
	static const char *const kinds[] = {[WP_LIMIT_WORK] = "work",
	                                    [WP_LIMIT_WAIT] = "wait",
	                                    [WP_LIMIT_LOCK] = "lock",
	                                    [WP_LIMIT_CPUS] = "cpus"};
	g_autofree char *lock = limit->object ? wp_lock_name(run, limit->object) : NULL;
	return json_pack("{ss so ss? so sI}", "kind", kinds[limit->kind], "function",
	                 function_json(run, limit->function), "reason",
	                 limit->reason ? wp_reason_name(limit->reason) : NULL, "lock",
	                 wp_json_text(lock), "path_ns", (json_int_t)limit->ns);
}

json_t *wp_prediction_json(const struct wp_run *run, const struct wp_prediction *p)
{
	json_t *limits = json_array();
	for (uint32_t i = 0; i < p->n_limits; i++)
		json_array_append_new(limits, limit_json(run, &p->limits[i]));
	return json_pack("{sI sI sI sI si si so so so so}", "replayed_ns", (json_int_t)p->replayed_ns,
	                 "predicted_ns", (json_int_t)p->predicted_ns, "predicted_low_ns",
	                 (json_int_t)p->low_ns, "predicted_high_ns", (json_int_t)p->high_ns, "cpus",
	                 (int)p->cpus, "recorded_cpus", (int)p->recorded_cpus, "parallelism",
	                 wp_json_real(p->parallelism), "changes", wp_json_texts(p->changes), "limits",
	                 limits, "notes", wp_json_texts(p->notes));
}

json_t *wp_findings_json(const struct wp_run *run, const struct wp_findings *findings)
{
	json_t *list = json_array();
	for (uint32_t i = 0; i < findings->n_findings; i++) {
		const struct wp_finding *f = &findings->findings[i];
		const struct wp_node *node = &run->calls.nodes[f->node];
		json_array_append_new(
			list,
			json_pack("{ss so so so so si sI sI sI so so so so sb sb sI}", "kind",
		              wp_finding_kind_name(f->kind), "title", wp_json_text(f->title), "function",
		              function_json(run, f->function), "module",
		              wp_json_text(run->calls.functions[node->function].module), "file",
		              wp_json_text(node->file), "line", (int)node->line, "gain_ns",
		              (json_int_t)f->gain_ns, "gain_low_ns", (json_int_t)f->gain_low_ns,
		              "gain_high_ns", (json_int_t)f->gain_high_ns, "assumption",
		              wp_json_text(f->assumption), "evidence", wp_json_text(f->evidence), "advice",
		              wp_json_text(f->advice), "what_if", wp_json_texts(f->what_if), "forecast",
		              f->forecast, "tied", f->tied, "observed_ns", (json_int_t)f->observed_ns));
	}
	return list;
}

json_t *wp_phases_json(const struct wp_run *run, const struct wp_phases *phases)
{
	json_t *list = json_array();
	for (const struct wp_phase *p = phases->phases; p < phases->phases + phases->n_phases; p++)
		json_array_append_new(list, json_pack("{sI sI so so so}", "start_ns", (json_int_t)p->start,
		                                      "end_ns", (json_int_t)p->end, "parallelism",
		                                      wp_json_real(p->parallelism), "function",
		                                      function_json(run, p->function), "share",
		                                      wp_json_real(p->share)));
	return list;
}

json_t *wp_levels_json(const struct wp_phases *phases)
{
	json_t *list = json_array();
	for (uint32_t level = 0; level < phases->n_levels; level++)
		if (phases->level_ns[level])
			json_array_append_new(list, json_pack("{si sI}", "threads", (int)level, "wall_ns",
			                                      (json_int_t)phases->level_ns[level]));
	return list;
}

json_t *wp_scaling_json(const struct wp_run *run, const struct wp_scaling *scaling)
{
	json_t *points = json_array();
	for (uint32_t i = 0; i < scaling->n_points; i++) {
		const struct wp_scaling_point *point = &scaling->points[i];
		json_t *function = point->function
		                       ? wp_json_text(run->calls.functions[point->function].name)
		                       : json_null();
		json_array_append_new(
			points, json_pack("{si sI sI sb ss so}", "cpus", (int)point->cpus, "predicted_ns",
		                      (json_int_t)point->ns, "predicted_high_ns",
		                      (json_int_t)point->high_ns, "extrapolated", point->extrapolated,
		                      "limit", wp_scaling_limit_name(point->limit), "function", function));
	}
	return json_pack("{sI sI so si si sb so}", "span_ns", (json_int_t)scaling->span_ns, "serial_ns",
	                 (json_int_t)scaling->serial_ns, "serial_fraction",
	                 wp_json_real(scaling->serial_fraction), "threads", (int)scaling->threads,
	                 "recorded_cpus", (int)scaling->recorded_cpus, "resized", scaling->resized,
	                 "points", points);
}

static json_t *sites_json(const struct wp_calls *calls, const struct wp_lock_site *sites,
                          uint32_t count)
{
	json_t *list = json_array();
	for (uint32_t i = 0; i < count; i++) {
		json_t *stack = json_array();
		for (uint32_t id = sites[i].stack; id; id = calls->nodes[id].parent)
			json_array_append_new(stack, wp_json_frame(calls, id));
		json_array_append_new(list, json_pack("{sI sI so}", "wait_ns", (json_int_t)sites[i].wait_ns,
		                                      "waits", (json_int_t)sites[i].waits, "stack", stack));
	}
	return list;
}

json_t *wp_locks_json(const struct wp_run *run, const struct wp_locks *locks)
{
	json_t *list = json_array();
	for (const struct wp_lock *lock = locks->locks; lock < locks->locks + locks->n_locks; lock++)
		json_array_append_new(
			list,
			json_pack("{so sb sI sI sI sI si so so}", "name", wp_json_text(lock->name), "named",
		              lock->named, "wait_ns", (json_int_t)lock->wait_ns, "path_ns",
		              (json_int_t)lock->path_ns, "waits", (json_int_t)lock->waits, "max_wait_ns",
		              (json_int_t)lock->longest_ns, "threads", (int)lock->threads, "waiters",
		              sites_json(&run->calls, lock->waiters, lock->n_waiters), "releasers",
		              sites_json(&run->calls, lock->releasers, lock->n_releasers)));
	return list;
}
