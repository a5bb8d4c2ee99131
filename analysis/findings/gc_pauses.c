/* Pauses in which a garbage collector stops the program.
 *
 * The collector's functions are on the critical path, and its threads look like a pool with serial
 * phases and imbalance of its own. None of that is the user's to tune. What they can change is how
 * often it runs, so the whole of it is one finding, at the code whose allocations set it off. */
#include "analysis/findings/searches.h"

/* What is asked of a larger heap. It is an assumption, and stated as one. */
#define SHORTER 2

struct pauses {
	double ns; /* of the thread that has the most: each of V8's threads has a heap of its own */
	uint32_t stack; /* where they were set off most */
};

static struct pauses measure(const struct wp_survey *survey, const bool *pausing,
                             const bool *requesting)
{
	const struct wp_run *run = survey->run;
	g_autofree double *by_node = g_new0(double, run->calls.n_nodes);
	double most = 0;

	for (uint32_t id = 1; id < run->n_threads; id++) {
		const struct wp_span *spans = run->threads[id].spans;
		double ns = 0;

		for (const struct wp_span *span = spans; span < spans + run->threads[id].n_spans; span++) {
			uint32_t owner = run->calls.nodes[span->stack].owner;

			if ((!pausing[span->stack] && !requesting[span->stack]) ||
			    !wp_survey_covers(survey, id, span->start, wp_span_end(span)))
				continue;
			ns += pausing[span->stack] ? (double)wp_span_length(span) : 0;
			if (wp_calls_function(&run->calls, owner)->code == WP_CODE_PROGRAM)
				by_node[owner] += (double)wp_span_length(span);
		}
		most = MAX(most, ns);
	}
	return (struct pauses){most, wp_index_of_max(by_node, run->calls.n_nodes)};
}

/* Keeps the later searches out of the collector, and names its functions as `what-if` does. */
static void explain(struct wp_survey *survey, struct wp_finding *finding, const bool *collecting)
{
	const struct wp_run *run = survey->run;
	g_autofree bool *named = g_new0(bool, run->calls.n_functions);

	for (uint32_t id = 1; id < run->calls.n_nodes; id++) {
		const struct wp_node *node = &run->calls.nodes[id];

		survey->explained_stacks[id] |= collecting[id];
		if (!collecting[id] || collecting[node->parent] || named[node->function])
			continue;
		g_autofree char *function = wp_function_argument(&run->calls, node->function);

		named[node->function] = true;
		wp_finding_add_option(finding, "--speedup", "%s=%d", function, SHORTER);
	}
	for (uint32_t id = 1; id < run->n_threads; id++)
		for (uint32_t i = 0; i < run->threads[id].n_spans; i++) {
			const struct wp_span *span = &run->threads[id].spans[i];

			if (collecting[span->stack] && span->state != WP_BLOCKED)
				wp_survey_explain(survey, id, span->start, wp_span_end(span));
		}
}

/* By node: those under the functions that have `duty` for `runtime`. */
static bool *nodes_of(const struct wp_calls *calls, const struct wp_runtime *runtime,
                      enum wp_duty duty)
{
	g_autofree const struct wp_runtime **on_duty = wp_nodes_on_duty(calls, duty);
	bool *nodes = g_new0(bool, calls->n_nodes);

	for (uint32_t id = 0; id < calls->n_nodes; id++)
		nodes[id] = on_duty[id] == runtime;
	return nodes;
}

static void try_collector(struct wp_survey *survey, const struct wp_runtime *runtime)
{
	const struct wp_calls *calls = &survey->run->calls;
	g_autofree bool *pausing = nodes_of(calls, runtime, WP_DUTY_GC_PAUSE);
	g_autofree bool *requesting = nodes_of(calls, runtime, WP_DUTY_GC_REQUEST);
	g_autofree bool *collecting = nodes_of(calls, runtime, WP_DUTY_GC_WORKER);
	struct pauses pauses = measure(survey, pausing, requesting);

	if (pauses.ns < survey->notable)
		return;
	for (uint32_t id = 0; id < calls->n_nodes; id++)
		collecting[id] |= pausing[id];

	g_autoptr(WpScenario) remedy = wp_scenario_new(survey->run);

	wp_scenario_speed_up(remedy, collecting, SHORTER, "shorter pauses");

	struct wp_finding *finding =
		wp_try_remedy(survey, WP_FINDING_GC_PAUSE, pauses.stack, pauses.ns, remedy);

	if (!finding)
		return;

	g_autofree char *name = wp_own_name(survey->own, finding->function);

	finding->title = pauses.stack && !calls->functions[finding->function].unnamed
	                     ? g_strdup_printf("Garbage collection, mostly set off in %s", name)
	                     : g_strdup("Garbage collection");
	finding->evidence = g_strdup_printf("The collector's pauses take %.0f%% of the wall time.",
	                                    wp_percent(pauses.ns, survey->wall));
	finding->assumption = g_strdup("if they took half as long in all");
	finding->advice = g_strdup(runtime->gc_advice ?: "Allocate and keep fewer objects.");
	explain(survey, finding, collecting);
}

void wp_find_gc_pauses(struct wp_survey *survey)
{
	const struct wp_calls *calls = &survey->run->calls;
	g_autoptr(GHashTable) tried = g_hash_table_new(NULL, NULL);

	for (uint32_t id = 1; id < calls->n_functions; id++)
		if (calls->functions[id].duty == WP_DUTY_GC_PAUSE &&
		    g_hash_table_add(tried, (void *)calls->functions[id].runtime))
			try_collector(survey, calls->functions[id].runtime);
}
