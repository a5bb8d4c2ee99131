#include "views/json/scale.h"

#include <math.h>

#include "analysis/scale/inflation.h"

/* Sets STEM, STEM_low and STEM_high, each with `unit` at its end. */
static void set_estimate(json_t *object, const char *stem, const char *unit,
                         struct wp_estimate estimate)
{
	static const char *const ends[] = {"", "_low", "_high"};
	const double values[] = {estimate.value, estimate.low, estimate.high};

	for (size_t i = 0; i < G_N_ELEMENTS(ends); i++) {
		g_autofree char *key = g_strconcat(stem, ends[i], unit, NULL);

		json_object_set_new(object, key,
		                    estimate.value <= 0 ? json_null()
		                    : *unit             ? wp_json_ns(values[i])
		                                        : wp_json_real(values[i]));
	}
}

static json_t *lost_json(const struct wp_scale_cost *cost)
{
	json_t *object = json_object();

	for (enum wp_spent part = 0; part < WP_SPENT_COUNT; part++) {
		g_autofree char *key = g_strconcat(wp_lost_name(part), "_ns", NULL);

		json_object_set_new(object, key, wp_json_ns(cost->spent[part]));
	}
	return object;
}

static json_t *places_json(const struct wp_study_point *point)
{
	json_t *places = json_array();

	for (enum wp_spent part = 0; part < WP_SPENT_COUNT; part++) {
		g_autoptr(GPtrArray) rows = wp_scale_rank(point->lost, WP_BY_LINE, NULL, part);

		for (unsigned i = 0; i < rows->len; i++) {
			const struct wp_scale_row *row = rows->pdata[i];

			if (fabs(row->cost.spent[part]) >= 1)
				json_array_append_new(
					places, json_pack("{ss so so so so}", "kind", wp_lost_name(part), "function",
				                      wp_json_text(row->function), "file", wp_json_text(row->place),
				                      "line", json_integer(row->line), "lost_ns",
				                      wp_json_ns(row->cost.spent[part])));
		}
	}
	return places;
}

static json_t *count_json(const struct wp_scale_count *count)
{
	json_t *object = json_pack("{si}", "threads", (int)count->threads);

	set_estimate(object, "wall", "_ns", count->wall);
	set_estimate(object, "speedup", "", count->speedup);
	set_estimate(object, "efficiency", "", count->efficiency);
	return object;
}

static json_t *run_json(const struct wp_scale_count *count)
{
	const struct wp_study_point *point = count->point;
	json_t *object = count_json(count), *recordings = json_array();

	for (unsigned i = 0; i < point->runs->len; i++) {
		const struct wp_measurement *run = point->runs->pdata[i];

		json_array_append_new(recordings, json_pack("{so so}", "file", wp_json_text(run->file),
		                                            "wall_ns", wp_json_ns(run->wall)));
	}
	set_estimate(object, "predicted", "_ns", count->forecast);
	json_object_update_new(object,
	                       json_pack("{si so so so so so so}", "cpus", (int)point->median->cpus,
	                                 "cpu_ns", wp_json_ns(point->figures->total.cpu_total),
	                                 "ideal_ns", wp_json_ns(point->ideal), "lost_ns",
	                                 wp_json_ns(point->wall.value - point->ideal), "lost",
	                                 lost_json(&point->lost->total), "recordings", recordings,
	                                 "places", places_json(point)));
	return object;
}

static json_t *finding_json(const struct wp_scale_finding *finding)
{
	return json_pack("{ss so so so so ss? so so ss}", "kind", wp_lost_name(finding->kind),
	                 "function", wp_json_text(finding->function), "file",
	                 wp_json_text(finding->file), "line", json_integer(finding->line), "lost_ns",
	                 wp_json_ns(finding->lost_ns), "cause",
	                 finding->kind == WP_SPENT_WORK ? wp_cause_name(finding->cause) : NULL, "title",
	                 wp_json_text(finding->title), "evidence", wp_json_text(finding->evidence),
	                 "advice", finding->advice);
}

static json_t *function_json(const struct wp_scale_view *view, const char *name)
{
	json_t *totals = json_array(), *work = json_array();

	WP_EACH (point, view->study->points) {
		const struct wp_scale_cost *cost = wp_scale_function(point->figures, name);

		json_array_append_new(totals, wp_json_ns(cost->cpu_total));
		json_array_append_new(work, wp_json_ns(cost->spent[WP_SPENT_WORK]));
	}
	return json_pack("{so so so sb}", "name", wp_json_text(name), "cpu_total_ns", totals, "work_ns",
	                 work, "inflated", wp_function_is_inflated(view->study, view->focus, name));
}

static void put_counts(struct wp_json *json, const struct wp_scale_view *view)
{
	json_t *beyond = json_array();

	wp_json_begin_array(json, "runs");
	WP_EACH (count, view->counts)
		if (count->point)
			wp_json_append(json, run_json(count));
		else
			json_array_append_new(beyond, count_json(count));
	wp_json_end_array(json);
	wp_json_put(json, "extrapolated", beyond);
}

static void put_functions(struct wp_json *json, const struct wp_scale_view *view)
{
	g_autoptr(WpScaleFigures) all = wp_scale_figures_new();

	WP_EACH (point, view->study->points)
		wp_scale_figures_add(all, point->figures, 1);
	g_autoptr(GPtrArray) rows = wp_scale_rank(all, WP_BY_FUNCTION, NULL, WP_SPENT_WORK);

	wp_json_begin_array(json, "functions");
	for (unsigned i = 0; i < rows->len; i++)
		wp_json_append(json,
		               function_json(view, ((struct wp_scale_row *)rows->pdata[i])->function));
	wp_json_end_array(json);
}

void wp_scale_put_json(struct wp_json *json, const struct wp_scale_view *view)
{
	const struct wp_study *study = view->study;
	uint32_t source = view->forecasts->source;
	json_t *findings = json_array();

	WP_EACH (finding, view->findings)
		json_array_append_new(findings, finding_json(finding));
	wp_json_put_all(json, json_pack("{so sb so si si si so si so}", "command",
	                                wp_json_text(study->command), "weak", study->weak, "caveats",
	                                wp_json_texts(view->caveats), "fastest_threads",
	                                (int)study->fastest->threads, "as_fast_threads",
	                                (int)study->as_fast->threads, "efficient_threads",
	                                (int)study->efficient->threads, "predicted_from_threads",
	                                source ? json_integer(source) : json_null(), "findings_threads",
	                                (int)view->focus->threads, "findings", findings));
	put_counts(json, view);
	put_functions(json, view);
}
