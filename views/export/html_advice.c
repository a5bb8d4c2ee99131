/* The page's findings, locks and predictions. */
#include "analysis/model/aside.h"
#include "analysis/replay/gains.h"
#include "views/export/html_data.h"
#include "views/format/json.h"
#include "views/format/term.h"
#include "views/json/advice.h"

#define MOST_CURVES 7
#define MOST_LOCKS 50
#define MOST_SITES 5

static json_t *locks_json(const struct wp_export *export)
{
	g_autoptr(WpLocks) all = wp_locks_new(export->run, export->path, export->filter);
	struct wp_lock top[MOST_LOCKS];
	struct wp_locks shown = {top, MIN(all->n_locks, MOST_LOCKS)};
	for (uint32_t i = 0; i < shown.n_locks; i++) {
		top[i] = all->locks[i];
		top[i].n_waiters = MIN(top[i].n_waiters, MOST_SITES);
		top[i].n_releasers = MIN(top[i].n_releasers, MOST_SITES);
	}
	return json_pack("{so sI}", "top", wp_locks_json(export->run, &shown), "count",
	                 (json_int_t)all->n_locks);
}

static json_t *curve_json(const struct wp_run *run, const struct wp_gain_curve *curve)
{
	const struct wp_call_function *function = &run->calls.functions[curve->function];
	json_t *points = json_array();
	for (const struct wp_gain_point *at = curve->points; at < curve->points + curve->n_points; at++)
		json_array_append_new(points, json_pack("{sf sI sI sI}", "removed", at->removed,
		                                        "predicted_ns", (json_int_t)at->predicted_ns,
		                                        "low_ns", (json_int_t)at->low_ns, "high_ns",
		                                        (json_int_t)at->high_ns));
	return json_pack("{so so so sI so}", "name", wp_json_text(function->name), "short",
	                 wp_page_short_name(function->name), "place",
	                 wp_json_text(wp_place(function->file, function->line).text), "replayed_ns",
	                 (json_int_t)curve->replayed_ns, "points", points);
}

/* The search for findings, which goes on beside the predictions. */
struct search {
	const struct wp_export *export;
	const struct wp_graph *graph;
	struct wp_findings *findings;
	GError *error;
};

static void *find(void *data)
{
	struct search *search = data;
	search->findings = wp_findings_new(search->graph, search->export->path, search->export->filter,
	                                   &search->error);
	return NULL;
}

static void put_findings(json_t *data, const struct search *search)
{
	const struct wp_findings *findings = search->findings;
	if (!findings) {
		json_object_set_new(data, "findings_refusal", wp_json_text(search->error->message));
		return;
	}
	json_object_set_new(data, "findings", wp_findings_json(search->export->run, findings));
	json_object_set_new(data, "outsiders_ns", json_integer(findings->outsiders_ns));
	json_object_set_new(data, "balanced", json_boolean(findings->balanced));
}

/* What cannot be predicted is left out, and the first reason for that is told. */
static void put_predictions(json_t *data, const struct wp_run *run, const struct wp_graph *graph,
                            const struct wp_profile *profile)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(WpScenario) unchanged = wp_scenario_new(run);
	g_autoptr(WpPrediction) baseline = wp_predict(graph, unchanged, &error);
	if (baseline)
		json_object_set_new(data, "prediction_notes", wp_json_texts(baseline->notes));

	struct wp_scaling scaling;
	if (baseline && wp_scaling_compute(graph, &scaling, &error))
		json_object_set_new(data, "scaling", wp_scaling_json(&scaling));

	g_autoptr(GArray) curves =
		baseline ? wp_gain_curves_new(run, graph, profile, MOST_CURVES, error ? NULL : &error)
				 : NULL;
	for (guint i = 0; curves && i < curves->len; i++)
		json_array_append_new(json_object_get(data, "gains"),
		                      curve_json(run, &g_array_index(curves, struct wp_gain_curve, i)));
	if (error)
		json_object_set_new(data, "refusal", wp_json_text(error->message));
}

json_t *wp_page_advice(const struct wp_export *export, const struct wp_profile *profile)
{
	json_t *data = json_pack("{so s[] s[] s[]}", "locks", locks_json(export), "findings", "gains",
	                         "prediction_notes");
	g_autoptr(WpGraph) graph = wp_graph_new(export->run);
	struct search search = {.export = export, .graph = graph};
	GThread *finder = wp_aside_start(export->run, find, &search);
	put_predictions(data, export->run, graph, profile);
	wp_aside_finish(&finder);
	put_findings(data, &search);
	wp_findings_free(search.findings);
	g_clear_error(&search.error);
	return data;
}
