/* A slow pipeline stage: a thread that is busy with work of its own kind, on the critical path,
 * while others wait for it again and again through pipes or queues. */
#include "analysis/findings/searches.h"

#define MIN_WAITS 4
#define MIN_PATH_SHARE 0.1
#define MIN_BUSY 0.8         /* of its time while the others depend on it */
#define MIN_OWN_WORK 0.8     /* of its work is in functions that others hardly run */
#define MIN_TOP_FUNCTION 0.6 /* of its work, for the remedy to name the function */

struct stage {
	double waited; /* by the others */
	uint64_t waits, first, last;
	bool by_pipe;
};

struct workload {
	double busy, own, top;
	uint32_t top_function;
	bool leads_team;
};

/* Credits each of the thread's waits for a hand-off to the thread that ended it. */
static void add_waits(const struct wp_survey *survey, const struct wp_thread *thread,
                      struct stage *stages)
{
	const uint32_t handoffs = 1 << WP_REASON_PIPE | 1 << WP_REASON_SOCKET | 1 << WP_REASON_POLL |
	                          1 << WP_REASON_CONDITION | 1 << WP_REASON_MESSAGE |
	                          1 << WP_REASON_FLAG;
	uint64_t start = thread->start;
	for (uint32_t i = 0; i < thread->n_spans; i++) {
		const struct wp_span *span = &thread->spans[i];
		uint64_t end = wp_span_end(span);
		if (span->waker && (handoffs >> span->reason & 1) &&
		    wp_survey_covers(survey, span->waker, start, end)) {
			struct stage *stage = &stages[span->waker];
			stage->first = stage->waits++ ? MIN(stage->first, start) : start;
			stage->last = MAX(stage->last, end);
			stage->waited += (double)(end - start);
			stage->by_pipe |= span->reason == WP_REASON_PIPE;
		}
		if (span->waker || !span->reason)
			start = end;
	}
}

/* The innermost function of the program in `stack` that other threads hardly run, or 0. A thread's
 * outermost one is nearly always its own, and counts only where it does the work itself. */
static uint32_t own_function(const struct wp_survey *survey, const double *totals, uint32_t stack)
{
	const struct wp_calls *calls = &survey->run->calls;
	uint32_t first = calls->nodes[stack].owner;
	for (uint32_t id = first, caller; id; id = caller) {
		uint32_t function = calls->nodes[id].function;
		const struct wp_cost *all = &survey->profile->functions[function].total;
		caller = calls->nodes[calls->nodes[id].parent].owner;
		if (wp_calls_function(calls, caller)->code != WP_CODE_PROGRAM)
			caller = 0;
		if (totals[function] >= MIN_OWN_WORK * (all->cpu - all->spin) && (caller || id == first))
			return function;
	}
	return 0;
}

/* Whether the others mostly run code that this thread runs too, in the lesser part of its time.
 * They then help it now and then, as a library's workers do, and the rest is a serial phase. `self`
 * is its work by node, and `total` the sum. */
static bool leads_team(const struct wp_survey *survey, const double *self, double total)
{
	const struct wp_run *run = survey->run;
	g_autofree double *own = g_new0(double, run->calls.n_functions);
	double shared = 0, helped = 0, others = 0;
	for (uint32_t node = 0; node < run->calls.n_nodes; node++)
		own[wp_owner_function(run, node)] += self[node];
	for (uint32_t f = 1; f < run->calls.n_functions; f++) {
		const struct wp_cost *all = &survey->profile->functions[f].own;
		double theirs = MAX(all->cpu - all->spin - own[f], 0);
		others += theirs;
		/* In a team, no thread has less than a quarter of an even share. */
		if (MIN(own[f], theirs) * 4 * run->n_threads > own[f] + theirs) {
			shared += own[f];
			helped += theirs;
		}
	}
	return helped > others / 2 && shared < total / 2;
}

static struct workload weigh(const struct wp_survey *survey, uint32_t id, const struct stage *stage)
{
	const struct wp_calls *calls = &survey->run->calls;
	const struct wp_thread *thread = &survey->run->threads[id];
	g_autofree double *self = g_new0(double, calls->n_nodes);
	double total = 1, stalled = 0;
	for (uint32_t i = 0; i < thread->n_spans; i++) {
		const struct wp_span *span = &thread->spans[i];
		double ns = (double)wp_span_length(span);
		if (span->reason && span->start >= stage->first && span->start < stage->last)
			stalled += ns;
		if (span->state == WP_RUNNING &&
		    wp_survey_covers(survey, id, span->start, wp_span_end(span))) {
			self[span->stack] += ns;
			total += ns;
		}
	}
	g_autofree double *totals = wp_totals_by_function(calls, self);
	g_autofree double *own = g_new0(double, calls->n_functions);
	for (uint32_t node = 0; node < calls->n_nodes; node++)
		if (self[node] > 0)
			own[own_function(survey, totals, node)] += self[node];
	double shared = own[0];
	own[0] = 0;
	uint32_t top = wp_index_of_max(own, calls->n_functions);
	return (struct workload){1 - stalled / (double)MAX(stage->last - stage->first, 1),
	                         1 - shared / total, totals[top] / total, top,
	                         leads_team(survey, self, total)};
}

/* Whether much of the thread's time goes to its part of work that ends in a barrier or a join. */
static bool shares_work(const struct wp_survey *survey, uint32_t id)
{
	uint64_t ns = 0;
	WP_EACH (load, survey->graph->model->loads) {
		ns += load->thread == id ? load->end - load->start : 0;
	}
	return (double)ns > survey->profile->threads[id].cpu / 2;
}

static void try_stage(struct wp_survey *survey, uint32_t id, const struct stage *stage)
{
	const struct wp_run *run = survey->run;
	const struct wp_thread *thread = &run->threads[id];
	struct workload load = weigh(survey, id, stage);
	if (load.busy < MIN_BUSY || (!stage->by_pipe && load.leads_team) ||
	    (!stage->by_pipe && (load.own < MIN_OWN_WORK || shares_work(survey, id))))
		return;
	const struct wp_call_function *function = &run->calls.functions[load.top_function];
	bool by_function = load.top >= MIN_TOP_FUNCTION && load.own >= MIN_OWN_WORK &&
	                   load.top_function && !function->unnamed;
	g_autoptr(WpScenario) remedy = wp_scenario_new(run);
	g_autofree bool *threads = g_new0(bool, run->n_threads);
	threads[id] = true;
	if (by_function)
		wp_scenario_speed_up_function(remedy, load.top_function, 2);
	else
		wp_scenario_speed_up_threads(remedy, threads, 2, "stage 2x faster");
	struct wp_finding *finding =
		wp_try_remedy(survey, WP_FINDING_STAGE, wp_heaviest_node(survey, load.top_function),
	                  survey->profile->threads[id].path, remedy);
	if (!finding)
		return;
	wp_survey_explain(survey, id, thread->start, thread->end);
	for (uint32_t node = 1; node < run->calls.n_nodes; node++)
		survey->explained_stacks[node] |= wp_owner_function(run, node) == load.top_function;
	g_autofree char *name = wp_own_name(survey->own, finding->function);
	finding->title = g_strdup_printf("Slow pipeline stage: %s", by_function ? name : thread->name);
	finding->evidence = g_strdup_printf(
		"Thread %u (%s) is busy %.0f%% of the time, and holds %.0f%% of the critical path. Other "
		"stages waited for it %" G_GUINT64_FORMAT " times.",
		thread->tid, thread->name, 100 * load.busy,
		wp_percent(survey->profile->threads[id].path, survey->wall), stage->waits);
	finding->assumption = g_strdup("if it were twice as fast");
	finding->advice = g_strdup("Speed this stage up, run several copies of it, or move some of its "
	                           "work to a stage that waits.");
	g_autofree char *argument = by_function ? wp_function_argument(&run->calls, load.top_function)
	                                        : g_strdup_printf("thread:%u", thread->tid);
	wp_finding_add_option(finding, "--speedup", "%s=2", argument);
}

void wp_find_slow_stages(struct wp_survey *survey)
{
	const struct wp_run *run = survey->run;
	g_autofree struct stage *stages = g_new0(struct stage, run->n_threads);
	for (uint32_t id = 1; id < run->n_threads; id++)
		add_waits(survey, &run->threads[id], stages);
	for (uint32_t id = 1; id < run->n_threads; id++)
		if (stages[id].waits >= MIN_WAITS && stages[id].waited > survey->notable &&
		    survey->profile->threads[id].path > MIN_PATH_SHARE * survey->wall)
			try_stage(survey, id, &stages[id]);
}
