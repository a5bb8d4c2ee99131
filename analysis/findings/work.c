/* Findings about work: serial phases, and hot parallel loops.
 *
 * Work that runs alone because of a lock, an imbalance or a slow stage is no serial phase. For the
 * rest, the outermost function that nearly always runs alone names the phase, or a callee that has
 * nearly all of its time. */
#include "analysis/findings/survey.h"
#include "base/search.h"
#include "base/sort.h"

#define PURE 0.7        /* of a function's work is done alone */
#define WHOLE_RUN 0.9   /* a function with this much of the path, like main, names no phase */
#define SAME_PHASE 0.85 /* of its caller's time */
#define HOT_SHARE 0.1   /* of all work */
#define HOT_FACTOR 1.1

struct interval {
	uint64_t start, end;
};
WP_DEFINE_ARRAY(interval_list, struct interval)

struct split {
	const struct wp_survey *survey;
	struct interval_list *explained; /* by thread */
	double *alone, *work;            /* by node */
};

static void explain(struct split *split, uint32_t thread, uint64_t start, uint64_t end)
{
	interval_list_add(&split->explained[thread], (struct interval){start, end});
}

/* A lock that is only spun on has no sections. Its holder is known from the spins that it ended. */
static void explain_spins(struct split *split, const struct wp_thread *thread)
{
	uint64_t start = thread->start;
	for (uint32_t i = 0; i < thread->n_spans; i++) {
		const struct wp_span *span = &thread->spans[i];
		if (span->reason == WP_REASON_LOCK && span->waker && span->state != WP_BLOCKED)
			explain(split, span->waker, start, wp_span_end(span));
		if (span->reason != WP_REASON_LOCK || span->waker)
			start = wp_span_end(span);
	}
}

static void find_explained(struct split *split)
{
	const struct wp_survey *survey = split->survey;
	const struct wp_graph *graph = survey->graph;
	WP_EACH (section, graph->model->sections) {
		if (survey->explained_locks[graph->model->resources.at[section->resource].object])
			explain(split, section->thread, section->start, section->end);
	}
	WP_EACH (load, graph->model->loads) {
		if (survey->explained_sites[load->site])
			explain(split, load->thread, load->start, load->end);
	}
	for (uint32_t thread = 1; survey->explained_locks[0] && thread < survey->run->n_threads;
	     thread++)
		explain_spins(split, &survey->run->threads[thread]);
	for (uint32_t thread = 1; thread < survey->run->n_threads; thread++)
		WP_SORT_BY(split->explained[thread], start);
}

static bool is_explained(const struct split *split, uint32_t thread, uint64_t time)
{
	const struct interval_list *times = &split->explained[thread];
	size_t before = WP_COUNT_BEFORE(i, times->n, times->at[i].start <= time);
	return before && time < times->at[before - 1].end;
}

static void add_work(uint32_t thread, const struct wp_span *span, uint32_t stack,
                     const struct wp_cost *cost, void *context)
{
	struct split *split = context;
	if (span->state != WP_RUNNING)
		return;
	split->work[stack] += cost->cpu;
	if (cost->wall < WP_ALONE * cost->cpu)
		return;
	/* Explained time counts against, so that what sampling puts just beside it makes no phase. */
	bool explained = split->survey->explained_threads[thread] ||
	                 is_explained(split, thread, span->start + wp_span_length(span) / 2);
	split->alone[stack] += explained ? -cost->path : cost->path;
}

/* From the heaviest node of `function` down to the innermost function with nearly as much. */
static uint32_t descend(const struct split *split, const double *alone, uint32_t function)
{
	const struct wp_calls *calls = &split->survey->run->calls;
	g_autofree bool *below = wp_nodes_of_function(calls, function);
	uint32_t deepest = 0, depth = 0;
	for (uint32_t id = 1; id < calls->n_nodes; id++) {
		const struct wp_node *node = &calls->nodes[id];
		below[id] |= below[node->parent];
		if (below[id] && node->depth > depth &&
		    calls->functions[node->function].code == WP_CODE_PROGRAM &&
		    alone[node->function] >= SAME_PHASE * alone[function] &&
		    alone[node->function] <= alone[function]) {
			deepest = node->function;
			depth = node->depth;
		}
	}
	return deepest ?: function;
}

/* The function that names the largest serial phase left, or 0. */
static uint32_t choose_phase(const struct split *split, const double *work, double *ns)
{
	const struct wp_run *run = split->survey->run;
	const struct wp_calls *calls = &run->calls;
	g_autofree double *alone = wp_totals_by_function(calls, split->alone);
	g_autofree double *score = g_new0(double, calls->n_functions);
	for (uint32_t id = 1; id < calls->n_nodes; id++)
		score[wp_owner_function(run, id)] += split->alone[id];
	for (uint32_t f = 1; f < calls->n_functions; f++)
		if (calls->functions[f].code == WP_CODE_PROGRAM && alone[f] >= PURE * work[f] &&
		    split->survey->profile->functions[f].total.path < WHOLE_RUN * split->survey->wall)
			score[f] = alone[f];
	uint32_t function = wp_index_of_max(score, calls->n_functions);
	if (score[function] <= split->survey->notable)
		return 0;
	if (score[function] == alone[function])
		function = descend(split, alone, function);
	*ns = alone[function];
	return function;
}

/* "solve", or "main (ld)" where several programs ran. The caller frees it. */
static char *name_in_run(const struct wp_run *run, uint32_t function)
{
	const struct wp_call_function *f = &run->calls.functions[function];
	return run->tables->n_commands > 2 && !f->unnamed
	           ? g_strdup_printf("%s (%s)", f->name, f->module)
	           : g_strdup(f->name);
}

static void try_parallel(struct wp_survey *survey, uint32_t function, const bool *stacks, double ns)
{
	const struct wp_run *run = survey->run;
	uint32_t cpus = survey->graph->model->cpus;
	g_autoptr(WpScenario) remedy = wp_scenario_new(run);
	wp_scenario_parallelize(remedy, stacks, cpus, "parallel");
	struct wp_finding *finding =
		wp_try_remedy(survey, WP_FINDING_SERIAL, wp_heaviest_node(survey, function), remedy);
	if (!finding)
		return;
	const struct wp_cost *all = &survey->profile->total[0];
	g_autofree char *name = name_in_run(run, function);
	g_autofree char *argument = wp_function_argument(&run->calls, function);
	survey->explained_functions[function] = true;
	finding->title = g_strdup_printf("Serial phase in %s", name);
	finding->evidence = g_strdup_printf(
		"It runs alone for %.0f%% of the wall time, though it has %.0f%% of the CPU time.",
		wp_percent(ns, survey->wall),
		wp_percent(survey->profile->functions[function].total.cpu, all->cpu));
	finding->assumption = g_strdup_printf("if it ran on %u CPUs", cpus);
	finding->advice =
		g_strdup("Split it among the threads, overlap it with parallel work, or make it "
	             "cheaper.");
	wp_finding_set_option(finding, "--parallelize", "%s=%u", argument, cpus);
}

void wp_find_serial_phases(struct wp_survey *survey)
{
	const struct wp_run *run = survey->run;
	const struct wp_calls *calls = &run->calls;
	if (survey->graph->model->cpus < 2)
		return;
	g_autofree double *alone = g_new0(double, calls->n_nodes),
					  *self = g_new0(double, calls->n_nodes);
	struct split split = {.survey = survey,
	                      .explained = g_new0(struct interval_list, run->n_threads),
	                      .alone = alone,
	                      .work = self};
	find_explained(&split);
	wp_costs_visit(run, survey->path, survey->filter, add_work, &split);
	interval_list_free_each(split.explained, run->n_threads);

	wp_survey_blind(survey, alone[0], "serial work that has no stack",
	                "Record again with sampling on, or raise -F.");
	g_autofree double *work = wp_totals_by_function(calls, self);
	for (int i = 0; i < WP_MAX_CANDIDATES; i++) {
		double ns;
		uint32_t function = choose_phase(&split, work, &ns);
		if (!function)
			break;
		g_autofree bool *stacks = wp_nodes_of_function(calls, function);
		try_parallel(survey, function, stacks, ns);
		for (uint32_t id = 1; id < calls->n_nodes; id++) {
			stacks[id] |= stacks[calls->nodes[id].parent];
			alone[id] = stacks[id] ? 0 : alone[id];
		}
	}
}

static void try_faster(struct wp_survey *survey, uint32_t function)
{
	const struct wp_cost *own = &survey->profile->functions[function].own;
	g_autoptr(WpScenario) remedy = wp_scenario_new(survey->run);
	wp_scenario_speed_up_function(remedy, function, HOT_FACTOR);
	struct wp_finding *finding = wp_try_remedy(
		survey, WP_FINDING_HOT_LOOP, survey->profile->functions[function].hottest, remedy);
	if (!finding)
		return;
	double threads = (own->cpu - own->spin) / MAX(own->wall, 1);
	g_autofree char *name = name_in_run(survey->run, function);
	g_autofree char *argument = wp_function_argument(&survey->run->calls, function);
	finding->title =
		g_strdup_printf("Hot %sloop in %s", threads >= 1 / WP_ALONE ? "parallel " : "", name);
	finding->evidence =
		g_strdup_printf("It has %.0f%% of the wall time, with %.1f threads at work.",
	                    wp_percent(own->wall, survey->wall), threads);
	finding->assumption = g_strdup("if it were 10% faster");
	finding->advice = g_strdup("Tune the code itself: wallprof annotate shows its lines.");
	wp_finding_set_option(finding, "--speedup", "%s=%g", argument, HOT_FACTOR);
}

void wp_find_hot_loops(struct wp_survey *survey)
{
	const struct wp_calls *calls = &survey->run->calls;
	const struct wp_cost *all = &survey->profile->total[0];
	g_autofree double *work = g_new0(double, calls->n_functions);
	/* On one CPU, or a busy machine, even parallel work runs alone. */
	double least_threads = survey->graph->model->cpus > 1 && !survey->idle_ns ? 1 / WP_ALONE : 0;
	for (uint32_t f = 1; f < calls->n_functions; f++) {
		const struct wp_cost *own = &survey->profile->functions[f].own;
		if (!survey->explained_functions[f] && calls->functions[f].code != WP_CODE_MARKER &&
		    own->cpu - own->spin >= least_threads * own->wall)
			work[f] = own->cpu - own->spin;
	}
	for (int i = 0; i < WP_MAX_CANDIDATES; i++) {
		uint32_t function = wp_index_of_max(work, calls->n_functions);
		if (work[function] > HOT_SHARE * (all->cpu - all->spin))
			try_faster(survey, function);
		work[function] = 0;
	}
}
