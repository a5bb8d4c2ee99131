/* Serial phases.
 *
 * Work that runs alone because of a lock, an imbalance or another finding's cause is no serial
 * phase. For the rest, the outermost function that nearly always runs alone names the phase, or a
 * callee that has nearly all of its time. A callee does not if parallel code uses it too, or if it
 * is not the user's to edit. */
#include "analysis/findings/searches.h"
#include "base/search.h"
#include "base/sort.h"

#define PURE 0.7        /* of a function's work is done alone */
#define WHOLE_RUN 0.9   /* a function with this much of the path, like main, names no phase */
#define SAME_PHASE 0.85 /* of its caller's time */
#define MIN_LINE 0.2    /* of the heaviest line's time */
#define MAX_LINES 4     /* that a remedy names, where a function's callees are not its phase */

struct split {
	const struct wp_survey *survey;
	/* By node: work, its time alone on the path, and the part of that which nothing explains. */
	double *work, *all_alone, *alone;
	bool has_ranks;
};

/* Sorts each thread's times, and lets each reach as far as any before it does. */
static void index_explained(struct wp_survey *survey)
{
	for (uint32_t thread = 1; thread < survey->run->n_threads; thread++) {
		struct wp_explained_times *times = &survey->explained_times[thread];

		WP_SORT_BY(*times, start);
		for (size_t i = 1; i < times->n; i++)
			times->at[i].end = MAX(times->at[i].end, times->at[i - 1].end);
	}
}

static bool is_explained(const struct wp_survey *survey, uint32_t thread, uint64_t time)
{
	const struct wp_explained_times *times = &survey->explained_times[thread];
	size_t before = WP_COUNT_BEFORE(i, times->n, times->at[i].start <= time);
	return before && time < times->at[before - 1].end;
}

static void add_work(uint32_t thread, const struct wp_span *span, uint32_t stack,
                     const struct wp_cost *cost, void *context)
{
	struct split *split = context;
	const struct wp_survey *survey = split->survey;
	if (span->state != WP_RUNNING)
		return;
	split->work[stack] += cost->cpu;
	if (cost->wall < WP_ALONE * cost->cpu)
		return;
	split->all_alone[stack] += cost->path;
	if (survey->explained_stacks[stack] || survey->overheads[stack] == WP_OVERHEAD_RUNTIME ||
	    survey->overheads[stack] == WP_OVERHEAD_STARTUP)
		return;
	/* Explained time counts against, so that what sampling puts just beside it makes no phase. */
	bool explained = is_explained(survey, thread, span->start + wp_span_length(span) / 2);
	split->alone[stack] += explained ? -cost->path : cost->path;
}

/* By function: whether it may name a phase. */
static bool *find_candidates(const struct wp_survey *survey, const double *alone,
                             const double *work)
{
	const struct wp_calls *calls = &survey->run->calls;
	bool *candidates = g_new0(bool, calls->n_functions);
	for (uint32_t id = 1; id < calls->n_nodes; id++) {
		uint32_t f = calls->nodes[id].function;
		candidates[f] |= survey->own->nodes[id] == id &&
		                 calls->functions[f].code == WP_CODE_PROGRAM && alone[f] >= PURE * work[f];
	}
	return candidates;
}

/* From `function` down to the innermost candidate with nearly as much. */
static uint32_t descend(const struct wp_calls *calls, const bool *candidates, const double *alone,
                        uint32_t function)
{
	g_autofree bool *below = wp_nodes_of_function(calls, function);
	uint32_t deepest = 0, depth = 0;
	for (uint32_t id = 1; id < calls->n_nodes; id++) {
		const struct wp_node *node = &calls->nodes[id];
		below[id] |= below[node->parent];
		if (below[id] && node->depth > depth && candidates[node->function] &&
		    (!calls->functions[node->function].unnamed || calls->functions[function].unnamed) &&
		    alone[node->function] >= SAME_PHASE * alone[function] &&
		    alone[node->function] <= alone[function]) {
			deepest = node->function;
			depth = node->depth;
		}
	}
	return deepest ?: function;
}

struct phase {
	uint32_t function; /* 0 for none */
	double ns;
	bool with_callees; /* else it is only the function's own code that is serial */
};

/* Whether a stack's time may count for its own function, though that has parallel work too. */
static bool is_own_phase(const struct split *split, uint32_t stack)
{
	const struct wp_run *run = split->survey->run;
	return split->survey->serial[stack] || (!run->calls.nodes[stack].region && !split->has_ranks);
}

static bool is_whole_run(const struct wp_survey *survey, uint32_t function)
{
	return survey->profile->functions[function].total.path >= WHOLE_RUN * survey->wall;
}

/* The largest serial phase left. */
static struct phase choose_phase(const struct split *split, const double *work)
{
	const struct wp_survey *survey = split->survey;
	const struct wp_calls *calls = &survey->run->calls;
	g_autofree double *alone = wp_totals_by_function(calls, split->alone);
	g_autofree double *all_alone = wp_totals_by_function(calls, split->all_alone);
	g_autofree double *score = g_new0(double, calls->n_functions);
	g_autofree bool *candidates = find_candidates(survey, alone, work);
	for (uint32_t id = 1; id < calls->n_nodes; id++)
		if (is_own_phase(split, id))
			score[calls->nodes[survey->own->nodes[id]].function] += split->alone[id];
	for (uint32_t f = 1; f < calls->n_functions; f++)
		if (candidates[f] && !is_whole_run(survey, f))
			score[f] = alone[f];
	uint32_t function = wp_index_of_max(score, calls->n_functions);
	if (score[function] <= survey->notable)
		return (struct phase){0};
	if (score[function] != alone[function] || !candidates[function] ||
	    (is_whole_run(survey, function) && score[function] < SAME_PHASE * work[function]))
		return (struct phase){function, score[function],
		                      score[function] >= SAME_PHASE * all_alone[function] &&
		                          score[function] >= SAME_PHASE * work[function]};
	function = descend(calls, candidates, alone, function);
	return (struct phase){function, alone[function], true};
}

/* Marks in `stacks` the function's few lines with most of its own serial time, and adds each to
 * `places` as an option names it. Returns a node on the heaviest, or 0. */
static uint32_t choose_lines(const struct split *split, uint32_t function, bool *stacks,
                             GPtrArray *places)
{
	const struct wp_own_code *own = split->survey->own;
	const struct wp_calls *calls = &own->run->calls;
	g_autofree double *ns = g_new0(double, calls->n_nodes);
	for (uint32_t id = 1; id < calls->n_nodes; id++)
		if (calls->nodes[own->nodes[id]].function == function && is_own_phase(split, id))
			ns[id] = split->alone[id];
	struct wp_own_place heaviest = wp_own_heaviest(own, ns);
	for (struct wp_own_place next = heaviest;
	     places->len < MAX_LINES && next.node && next.line_ns >= MIN_LINE * heaviest.line_ns;
	     next = wp_own_heaviest(own, ns)) {
		char *argument;
		g_autofree bool *line = wp_nodes_of_place(calls, next.node, &argument);
		g_ptr_array_add(places, argument);
		for (uint32_t id = 1; id < calls->n_nodes; id++) {
			stacks[id] |= line[id];
			ns[id] = line[own->nodes[id]] ? 0 : ns[id];
		}
	}
	return heaviest.node;
}

/* A function of a tool that came without sources, such as a compiler's, means nothing to the user.
 * The command that ran it does. The caller frees the name. */
static char *name_phase(const struct wp_survey *survey, const struct wp_finding *finding,
                        const bool *stacks)
{
	const struct wp_run *run = survey->run;
	if (run->tables->n_commands <= 2 || survey->own->editable[finding->function])
		return wp_own_name(survey->own, finding->function);
	g_autofree double *ns = g_new0(double, run->tables->n_commands);
	for (struct wp_piece piece = {0}; wp_path_next(run, survey->path, &piece);)
		if (piece.thread && stacks[piece.span->stack])
			ns[wp_run_command_at(run, piece.thread, piece.start)] +=
				(double)(piece.end - piece.start);
	return wp_short_command(run, wp_index_of_max(ns, run->tables->n_commands));
}

/* The outermost function of a library in which nearly all the time of `stacks` is, or 0. One whose
 * name marks it as private, or as a Python decorator's wrapper, is passed over. */
static uint32_t library_call(const struct wp_survey *survey, const bool *stacks)
{
	const struct wp_calls *calls = &survey->run->calls;
	g_autofree double *ns = g_new0(double, calls->n_nodes);
	uint32_t best = 0;
	double total = 0;
	for (uint32_t id = 1; id < calls->n_nodes; id++)
		total += ns[id] = stacks[id] ? survey->profile->self[id].path : 0;
	g_autofree double *totals = wp_totals_by_function(calls, ns);
	for (uint32_t id = 1; id < calls->n_nodes; id++) {
		const struct wp_node *node = &calls->nodes[id];
		const struct wp_call_function *function = &calls->functions[node->function];
		if (stacks[id] && survey->own->nodes[id] != id && !(node->flags & WP_NODE_INLINED) &&
		    !function->unnamed && !strchr("_[", *function->name) &&
		    !strstr(function->name, "<locals>") && totals[node->function] > SAME_PHASE * total &&
		    (!best || node->depth < calls->nodes[best].depth))
			best = id;
	}
	return calls->nodes[best].function;
}

/* The code that a remedy would make parallel. */
struct candidate {
	bool *stacks;      /* by node */
	GPtrArray *places; /* the same, as options name it */
	uint32_t function;
	uint32_t line; /* a node on its heaviest line, or 0 if it is the whole function */
	double alone;
};

/* Takes the phase's time out of `split`, so that no later phase has it. */
static struct candidate take_phase(struct split *split, struct phase phase)
{
	const struct wp_survey *survey = split->survey;
	const struct wp_calls *calls = &survey->run->calls;
	GPtrArray *places = g_ptr_array_new_with_free_func(g_free);
	bool *stacks = g_new0(bool, calls->n_nodes);
	uint32_t line = phase.with_callees ? 0 : choose_lines(split, phase.function, stacks, places);
	bool whole = !line;
	double alone = whole ? phase.ns : 0;
	if (whole)
		g_ptr_array_add(places, wp_function_argument(calls, phase.function));
	for (uint32_t id = 1; id < calls->n_nodes; id++) {
		stacks[id] |= stacks[calls->nodes[id].parent] ||
		              (whole && calls->nodes[id].function == phase.function);
		alone += !whole && stacks[id] ? split->alone[id] : 0;
		if (stacks[id] || calls->nodes[survey->own->nodes[id]].function == phase.function)
			split->alone[id] = 0;
	}
	return (struct candidate){stacks, places, phase.function, line, alone};
}

/* Frees what the candidate holds. */
static void try_parallel(struct wp_survey *survey, size_t index, const void *candidates)
{
	const struct candidate *candidate = (const struct candidate *)candidates + index;
	const struct wp_calls *calls = &survey->run->calls;
	uint32_t cpus = survey->graph->model->cpus;
	g_autoptr(GPtrArray) places = candidate->places;
	g_autofree bool *stacks = candidate->stacks;
	bool whole = !candidate->line;
	g_autoptr(WpScenario) remedy = wp_scenario_new(survey->run);
	wp_scenario_parallelize(remedy, stacks, cpus, "parallel");
	struct wp_finding *finding = wp_try_remedy(
		survey, WP_FINDING_SERIAL, candidate->line ?: wp_heaviest_node(survey, candidate->function),
		candidate->alone, remedy);
	if (!finding)
		return;
	g_autofree char *name = name_phase(survey, finding, stacks);
	double cpu = 0;
	for (uint32_t id = 1; id < calls->n_nodes; id++) {
		survey->explained_stacks[id] |= stacks[id];
		cpu += stacks[id] ? survey->profile->self[id].cpu : 0;
	}
	uint32_t callee = whole ? 0 : library_call(survey, stacks);
	finding->title = callee ? g_strdup_printf("Serial phase in %s, called by %s",
	                                          calls->functions[callee].name, name)
	                        : g_strdup_printf("Serial phase in %s", name);
	finding->evidence = g_strdup_printf(
		"%s alone for %.0f%% of the wall time, with %.0f%% of the CPU time.",
		whole ? "It and its callees run" : "Some of its own lines run",
		wp_percent(candidate->alone, survey->wall), wp_percent(cpu, survey->profile->total[0].cpu));
	finding->assumption = g_strdup_printf("if it ran on %u CPUs", cpus);
	finding->advice =
		g_strdup("Split it among the threads, overlap it with parallel work, or make it cheaper.");
	for (guint i = 0; i < places->len; i++)
		wp_finding_add_option(finding, "--parallelize", "%s=%u", (char *)places->pdata[i], cpus);
}

void wp_find_serial_phases(struct wp_survey *survey)
{
	const struct wp_calls *calls = &survey->run->calls;
	if (survey->graph->model->cpus < 2)
		return;
	g_autofree double *alone = g_new0(double, calls->n_nodes);
	g_autofree double *self = g_new0(double, calls->n_nodes);
	g_autofree double *all_alone = g_new0(double, calls->n_nodes);
	struct split split = {survey, self, all_alone, alone, false};
	for (uint32_t id = 1; id < survey->run->n_teams; id++)
		split.has_ranks |= survey->run->teams[id].kind == WP_TEAM_MPI;
	index_explained(survey);
	wp_costs_visit(survey->run, survey->path, survey->filter, add_work, &split);

	wp_survey_blind(survey, alone[0], "serial work that has no stack",
	                "Record again with sampling on, or raise -F.");
	g_autofree double *work = wp_totals_by_function(calls, self);
	struct candidate candidates[WP_MAX_CANDIDATES];
	size_t count = 0;
	for (struct phase phase;
	     count < WP_MAX_CANDIDATES && (phase = choose_phase(&split, work)).function;)
		candidates[count++] = take_phase(&split, phase);
	wp_survey_each(survey, count, try_parallel, candidates);
}
