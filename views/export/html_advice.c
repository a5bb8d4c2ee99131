/* The page's findings, locks, commands and predictions. */
#include "analysis/explore/highlight.h"
#include "analysis/replay/gains.h"
#include "analysis/summary/path_breakdown.h"
#include "base/parallel.h"
#include "views/export/html_data.h"
#include "views/format/command_line.h"
#include "views/format/json.h"
#include "views/format/outsiders.h"
#include "views/format/term.h"
#include "views/json/advice.h"
#include "views/json/lock_use.h"

#define MOST_CURVES 8
/* Each point of a curve is a replay of the whole run. One CPU replays so many events in a few
 * seconds, which is as long as a page should wait for its curves. */
#define REPLAYED_EVENTS_PER_CPU UINT64_C(20000000)
#define MOST_LOCKS 50
#define MOST_SITES 5
#define MOST_COMMANDS 30
#define COMMAND_COLUMNS 40
#define MOST_COMMAND_BYTES 1000
/* A highlight keeps one stretch for so many bytes that the page may have. */
#define BYTES_PER_STRETCH 4000

/* `sharing` is how many highlights divide the room for one between them. */
static struct wp_highlight_scope scope_of(const struct wp_export *export, size_t sharing)
{
	size_t most = export->max_bytes / BYTES_PER_STRETCH / MAX(sharing, 1);
	return (struct wp_highlight_scope){export->run, export->path, export->filter, MAX(most, 1)};
}

/* Adds the highlight to `object`, and clears it. */
static void put_highlight(json_t *object, struct wp_highlight highlight)
{
	json_t *stretches = json_array();
	WP_EACH (lit, highlight.longest)
		json_array_append_new(stretches, json_pack("[III]", (json_int_t)lit->thread,
		                                           (json_int_t)lit->start, (json_int_t)lit->end));
	json_object_set_new(
		object, "highlight",
		json_pack("{so sI}", "stretches", stretches, "count", (json_int_t)highlight.count));
	wp_highlight_clear(&highlight);
}

/* Empty unless the critical path runs through several commands. */
static json_t *commands_json(const struct wp_export *export)
{
	const struct wp_run *run = export->run;
	json_t *list = json_array();
	g_autoptr(WpPathBreakdown) breakdown =
		run->tables->n_commands > 2 ? wp_path_breakdown_new(run, export->path, export->filter)
									: NULL;
	uint32_t all = breakdown && breakdown->n_commands > 1 ? breakdown->n_commands : 0;
	uint32_t commands[MOST_COMMANDS] = {0}, count = MIN(all, MOST_COMMANDS);
	for (uint32_t i = 0; i < count; i++)
		commands[i] = breakdown->commands[i].id;
	struct wp_highlight highlights[MOST_COMMANDS];
	struct wp_highlight_scope scope = scope_of(export, count);
	wp_highlight_commands(&scope, commands, count, highlights);
	for (uint32_t i = 0; i < count; i++) {
		g_autofree char *name =
			wp_command_title(&(struct wp_term){.utf8 = true}, run, commands[i], COMMAND_COLUMNS);
		g_autofree char *line = wp_run_command_line(run, commands[i]);
		line[strnlen(line, MOST_COMMAND_BYTES)] = '\0';
		json_t *command =
			json_pack("{so so sI}", "name", wp_json_text(name), "line", wp_json_text(line),
		              "path_ns", (json_int_t)breakdown->commands[i].ns);
		put_highlight(command, highlights[i]);
		json_array_append_new(list, command);
	}
	return json_pack("{so sI}", "top", list, "count", (json_int_t)all);
}

static json_t *locks_json(const struct wp_export *export)
{
	g_autoptr(WpLocks) all = wp_locks_new(export->run, export->path, export->filter);
	struct wp_lock top[MOST_LOCKS];
	uint32_t objects[MOST_LOCKS] = {0};
	struct wp_locks shown = {top, MIN(all->n_locks, MOST_LOCKS)};
	for (uint32_t i = 0; i < shown.n_locks; i++) {
		top[i] = all->locks[i];
		objects[i] = top[i].object;
		top[i].n_waiters = MIN(top[i].n_waiters, MOST_SITES);
		top[i].n_releasers = MIN(top[i].n_releasers, MOST_SITES);
	}
	json_t *list = wp_locks_json(export->run, &shown);
	struct wp_highlight highlights[MOST_LOCKS];
	struct wp_highlight_scope scope = scope_of(export, shown.n_locks);
	wp_highlight_locks(&scope, objects, shown.n_locks, highlights);
	for (uint32_t i = 0; i < shown.n_locks; i++)
		put_highlight(json_array_get(list, i), highlights[i]);
	g_autoptr(WpLockUses) uses = wp_lock_uses_new(export->run, export->filter, all, MOST_LOCKS);
	wp_lock_uses_add_json(list, export->run, uses, MOST_SITES);
	return json_pack("{so sI}", "top", list, "count", (json_int_t)all->n_locks);
}

/* The parts of the page that are made side by side. Each gives an object. */
struct advice {
	const struct wp_export *export;
	const struct wp_graph *graph;
	json_t **parts;
};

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

static json_t *findings_part(const struct advice *advice)
{
	const struct wp_export *export = advice->export;
	g_autoptr(GError) error = NULL;
	g_autoptr(WpFindings) findings =
		wp_findings_new(advice->graph, export->path, export->filter, &error);
	if (!findings)
		return json_pack("{s[] so}", "findings", "findings_refusal", wp_json_text(error->message));
	json_t *list = wp_findings_json(export->run, findings);
	struct wp_highlight_scope scope = scope_of(export, 1);
	for (uint32_t i = 0; i < findings->n_findings; i++) {
		struct wp_highlight highlight = wp_highlight_finding(&scope, &findings->findings[i]);
		const char *name = scope.run->calls.functions[highlight.function].name;
		json_object_set_new(json_array_get(list, i), "to_edit",
		                    highlight.function ? json_pack("{so so}", "name", wp_json_text(name),
		                                                   "short", wp_page_short_name(name))
		                                       : json_null());
		put_highlight(json_array_get(list, i), highlight);
	}
	g_autofree char *outsiders =
		findings->outsiders_ns ? wp_outsiders_text(export->run, findings->outsiders_ns) : NULL;
	return json_pack("{so so so sb}", "findings", list, "no_gains",
	                 wp_json_text(findings->no_gains), "outsiders", wp_json_text(outsiders),
	                 "balanced", findings->balanced);
}

/* The curve of CPUs counts as the first. */
static uint32_t affordable_curves(const struct wp_run *run)
{
	uint64_t events = MAX(run->quality.events, 1);
	uint64_t replays = REPLAYED_EVENTS_PER_CPU * wp_workers_for(events, MOST_CURVES) / events;
	if (replays < WP_MAX_SCALING_POINTS)
		return 0;
	return MIN(1 + (replays - WP_MAX_SCALING_POINTS) / WP_GAIN_POINTS, MOST_CURVES);
}

static void put_scaling(json_t *data, const struct wp_export *export,
                        const struct wp_scaling *scaling)
{
	struct wp_topic_input input = {export->run, export->path, export->filter, scaling, NULL};
	json_object_set_new(data, "scaling", wp_scaling_json(export->run, scaling));
	json_object_set_new(data, "scaling_blocks", wp_page_blocks(wp_topic_print_scaling, &input));
}

/* What cannot be predicted is left out, and the first reason for that is told. */
static void put_curves(json_t *data, const struct advice *advice, uint32_t count)
{
	const struct wp_run *run = advice->export->run;
	const struct wp_graph *graph = advice->graph;
	g_autoptr(GError) error = NULL;
	g_autoptr(WpScenario) unchanged = wp_scenario_new(run);
	g_autoptr(WpPrediction) baseline = wp_predict(graph, unchanged, &error);
	if (baseline)
		json_object_set_new(data, "prediction_notes", wp_json_texts(baseline->notes));

	struct wp_scaling scaling;
	if (baseline && wp_scaling_compute(graph, &scaling, &error))
		put_scaling(data, advice->export, &scaling);

	g_autoptr(WpProfile) profile =
		wp_profile_new(run, advice->export->path, advice->export->filter);
	g_autoptr(GArray) curves =
		baseline ? wp_gain_curves_new(run, graph, profile, count - 1, error ? NULL : &error) : NULL;
	for (guint i = 0; curves && i < curves->len; i++)
		json_array_append_new(json_object_get(data, "gains"),
		                      curve_json(run, &g_array_index(curves, struct wp_gain_curve, i)));
	if (error)
		json_object_set_new(data, "refusal", wp_json_text(error->message));
}

static json_t *predictions_part(const struct advice *advice)
{
	const struct wp_export *export = advice->export;
	uint32_t count = export->all_curves ? MOST_CURVES : affordable_curves(export->run);
	json_t *data = json_pack("{s[] s[] sb}", "gains", "prediction_notes", "curves_left_out",
	                         count < MOST_CURVES);
	if (count)
		put_curves(data, advice, count);
	return data;
}

static json_t *topics_part(const struct advice *advice)
{
	const struct wp_export *export = advice->export;
	struct wp_topic_input input = {export->run, export->path, export->filter, NULL, NULL};
	return json_pack("{so so so}", "topics", wp_page_topics(&input), "locks", locks_json(export),
	                 "commands", commands_json(export));
}

static json_t *(*const part_makers[])(const struct advice *) = {findings_part, predictions_part,
                                                                topics_part};

static void make_part(void *context, size_t index, G_GNUC_UNUSED unsigned worker)
{
	const struct advice *advice = context;
	advice->parts[index] = part_makers[index](advice);
}

json_t *wp_page_advice(const struct wp_export *export)
{
	g_autoptr(WpGraph) graph = wp_graph_new(export->run);
	wp_costs_remember(export->run, export->path);
	json_t *parts[G_N_ELEMENTS(part_makers)], *data = json_object();
	size_t count = G_N_ELEMENTS(parts);
	wp_parallel_for(count, wp_workers_for(export->run->quality.events, count), make_part,
	                &(struct advice){export, graph, parts});
	for (size_t i = 0; i < count; i++)
		json_object_update_new(data, parts[i]);
	return data;
}
