#include "views/json/diff.h"

#include "views/json/cpu_time.h"

static json_t *totals_json(const struct wp_diff_totals *totals)
{
	json_t *states = json_array(), *waits = json_array();
	for (enum wp_state state = 0; state < WP_STATE_COUNT; state++)
		json_array_append_new(states, json_pack("{ss so}", "state", wp_state_name(state), "path_ns",
		                                        wp_json_ns(totals->path[state])));
	for (enum wp_reason reason = 1; reason < WP_REASON_COUNT; reason++)
		json_array_append_new(waits, json_pack("{ss so so}", "reason", wp_reason_name(reason),
		                                       "path_ns", wp_json_ns(totals->path_waits[reason]),
		                                       "wait_ns", wp_json_ns(totals->waits[reason])));
	return json_pack("{so so so so so so so so so}", "wall_ns", wp_json_ns(totals->wall), "work_ns",
	                 wp_json_ns(totals->work), "serial_ns", wp_json_ns(totals->serial), "queued_ns",
	                 wp_json_ns(totals->queued), "parallelism", wp_json_real(totals->parallelism),
	                 "states", states, "waits", waits, "cpu_time",
	                 wp_cpu_time_json(totals->cpu_time), "efficiency",
	                 wp_efficiencies_json(&totals->cpu_time->efficiencies));
}

static json_t *costs_json(const struct wp_cost *cost)
{
	return json_pack("{so so so}", "path_ns", wp_json_ns(cost->path), "wall_ns",
	                 wp_json_ns(cost->wall), "cpu_ns", wp_json_ns(cost->cpu));
}

static void put_functions(struct wp_json *json, const struct wp_diff *diff)
{
	wp_json_begin_array(json, "functions");
	for (uint32_t i = 0; i < diff->n_functions; i++) {
		const struct wp_diff_function *function = &diff->functions[i];
		wp_json_append(json, json_pack("{so so so}", "name", wp_json_text(function->name), "old",
		                               costs_json(&function->own[WP_OLD]), "new",
		                               costs_json(&function->own[WP_NEW])));
	}
	wp_json_end_array(json);
}

void wp_diff_put_json(struct wp_json *json, const struct wp_diff_view *view)
{
	const struct wp_diff *diff = view->diff;
	for (enum wp_side side = WP_OLD; side < WP_SIDES; side++) {
		g_auto(GStrv) caveats = wp_run_caveats(view->runs[side]);
		json_t *totals = totals_json(&diff->totals[side]);
		json_object_set_new(totals, "file", wp_json_text(view->files[side]));
		json_object_set_new(totals, "caveats", wp_json_texts(caveats));
		wp_json_put(json, wp_side_name(side), totals);
	}
	wp_json_put(json, "filters", wp_json_text(view->selection));
	wp_json_put(json, "change_ns",
	            wp_json_ns(diff->totals[WP_NEW].wall - diff->totals[WP_OLD].wall));
	wp_json_put(json, "change_percent", wp_json_real(wp_diff_slowdown(diff)));
	wp_json_put(json, "notes", wp_json_texts(diff->notes));
	put_functions(json, diff);
}
