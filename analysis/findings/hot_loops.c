/* Hot loops: where well-spread work goes. They are no fault, but they are what is left to tune. */
#include <math.h>

#include "analysis/findings/searches.h"
#include "analysis/summary/event_counts.h"

/* Of all work, and of the wall time: in a run that hardly works, no loop is hot. */
#define HOT_SHARE 0.1
#define HOT_FACTOR 1.1

/* A sentence on the ratios that the recording's counters give for a function, or "". */
static char *describe_counters(const struct wp_survey *survey, uint32_t function)
{
	const struct wp_run *run = survey->run;
	g_autoptr(WpEventCounts) counts = wp_event_counts_new(
		run, survey->path, survey->filter, (struct wp_count_options){.key = WP_COUNT_BY_FUNCTION});
	GString *text = g_string_new(NULL);

	for (guint i = 0; i < counts->rows->len; i++) {
		const struct wp_count_row *row = counts->rows->pdata[i];

		for (guint r = 0; run->calls.nodes[row->id].function == function && r < counts->ratios->len;
		     r++) {
			const struct wp_ratio *ratio = &g_array_index(counts->ratios, struct wp_ratio, r);
			double value = wp_event_counts_ratio(counts, &row->in[WP_OVERALL], ratio);

			if (isnan(value))
				continue;
			g_string_append_printf(text, "%s%s ",
			                       text->len ? ", " : " Its counters: ", ratio->title);
			if (ratio->is_share)
				g_string_append_printf(text, "%.1f%%", 100 * value);
			else
				g_string_append_printf(text, "%.2f", value);
		}
	}
	if (text->len)
		g_string_append_c(text, '.');
	return g_string_free(text, false);
}

static void try_faster(struct wp_survey *survey, size_t index, const void *functions)
{
	uint32_t function = ((const uint32_t *)functions)[index];
	const struct wp_run *run = survey->run;
	const struct wp_function_cost *cost = &survey->profile->functions[function];
	g_autoptr(WpScenario) remedy = wp_scenario_new(run);
	wp_scenario_speed_up_function(remedy, function, HOT_FACTOR);
	struct wp_finding *finding =
		wp_try_remedy(survey, WP_FINDING_HOT_LOOP, cost->hottest, cost->own.wall, remedy);
	if (!finding)
		return;
	double threads = (cost->own.cpu - cost->own.spin) / MAX(cost->own.wall, 1);
	g_autofree char *name = wp_own_name(survey->own, finding->function);
	const char *hot = run->calls.functions[function].name;
	g_autofree char *argument = wp_function_argument(&run->calls, function);
	g_autofree char *counters = describe_counters(survey, function);
	finding->title =
		g_strdup_printf("Hot %sloop in %s", threads >= 1 / WP_ALONE ? "parallel " : "", name);
	finding->evidence = g_strdup_printf(
		"%s has %.0f%% of the wall time itself and %.0f%% with its callees, with %.1f threads at "
		"work.%s",
		hot, wp_percent(cost->self.wall, survey->wall), wp_percent(cost->total.wall, survey->wall),
		threads, counters);
	finding->assumption = g_strdup_printf("if %s were 10%% faster", hot);
	finding->advice =
		g_strdup(survey->own->editable[function]
	                 ? "Tune the code itself: wallprof annotate shows its lines."
	                 : "It has no sources here. Give it less to do, or build it with -g, so that "
	                   "wallprof annotate can show its lines.");
	wp_finding_add_option(finding, "--speedup", "%s=%g", argument, HOT_FACTOR);
}

static bool has_same_name(const struct wp_survey *survey, uint32_t one, uint32_t other)
{
	const struct wp_function_cost *costs = survey->profile->functions;
	const struct wp_call_function *functions = survey->run->calls.functions;
	if (functions[one].unnamed && functions[other].unnamed &&
	    g_str_equal(functions[one].module, functions[other].module))
		return true;
	uint32_t a = survey->own->nodes[costs[one].hottest],
			 b = survey->own->nodes[costs[other].hottest];
	return survey->run->calls.nodes[a].function == survey->run->calls.nodes[b].function;
}

void wp_find_hot_loops(struct wp_survey *survey)
{
	const struct wp_run *run = survey->run;
	const struct wp_calls *calls = &run->calls;
	const struct wp_cost *all = &survey->profile->total[0];
	g_autofree double *work = g_new0(double, calls->n_functions);
	/* On one CPU, or a busy machine, even parallel work runs alone. */
	double least_threads = survey->graph->model->cpus > 1 && !survey->idle_ns ? 1 / WP_ALONE : 0;
	for (uint32_t id = 1; id < calls->n_nodes; id++) {
		uint32_t f = wp_owner_function(run, id);
		const struct wp_cost *own = &survey->profile->functions[f].own;
		if (!survey->explained_stacks[id] && !survey->overheads[id] &&
		    calls->functions[f].code != WP_CODE_MARKER &&
		    own->cpu - own->spin >= least_threads * own->wall)
			work[f] += survey->profile->self[id].cpu - survey->profile->self[id].spin;
	}
	uint32_t hot[WP_MAX_CANDIDATES];
	size_t n_hot = 0;
	for (int i = 0; i < WP_MAX_CANDIDATES; i++) {
		uint32_t function = wp_index_of_max(work, calls->n_functions);
		if (work[function] > HOT_SHARE * MAX(all->cpu - all->spin, survey->wall))
			hot[n_hot++] = function;
		/* Others that go by the same name would only repeat it. */
		for (uint32_t f = 1; f < calls->n_functions; f++)
			if (work[f] > 0 && has_same_name(survey, f, function))
				work[f] = 0;
		work[function] = 0;
	}
	wp_survey_each(survey, n_hot, try_faster, hot);
}
