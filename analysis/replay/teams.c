#include "analysis/replay/teams.h"

#include "analysis/model/openmp.h"
#include "analysis/model/places.h"
#include "analysis/replay/graph.h"
#include "analysis/replay/notes.h"
#include "analysis/replay/scenario.h"

bool wp_is_other_run(const struct wp_model *model, const struct wp_scenario *scenario)
{
	if (!scenario->threads)
		return false;
	WP_EACH (pool, model->pools)
		if (pool->resizable && pool->size != scenario->threads)
			return true;
	WP_EACH (summed, model->summed)
		if (summed->size != scenario->threads)
			return true;
	return scenario->idle_machine;
}

static double length_of(const struct wp_omp_interval *interval)
{
	return interval->start && interval->end > interval->start
	           ? (double)(interval->end - interval->start)
	           : 0;
}

static bool keeps_threads(const struct wp_omp_interval *interval)
{
	return interval->kind == WP_OMP_INCOMPLETE ||
	       (interval->kind == WP_OMP_EXACT && !wp_omp_is_replayed(interval));
}

/* A team with no phase that can be replayed is left to the rule that infers pools. */
double wp_unreplayed_gain(const struct wp_model *model, uint32_t threads)
{
	const struct wp_run *run = model->run;
	g_autofree bool *inferred = g_new0(bool, run->n_threads);
	double ns = 0;
	WP_EACH (worker, model->workers)
		inferred[worker->thread] |= model->pools.at[worker->pool].rule == WP_RULE_SHARED_QUEUE;
	for (size_t id = 1; run->openmp && id < run->openmp->intervals.n; id++) {
		const struct wp_omp_interval *interval = &run->openmp->intervals.at[id];
		if (keeps_threads(interval) && !interval->nested && !interval->fixed &&
		    !inferred[interval->master] && threads > interval->size)
			ns += length_of(interval) * (1 - (double)interval->size / threads);
	}
	return ns;
}

double wp_contention_gain(const struct wp_model *model, uint32_t threads)
{
	double ns = 0;
	WP_EACH (summed, model->summed)
		ns += threads < summed->size ? summed->shared_ns / summed->size : 0;
	return ns;
}

static void note_other_run(const struct wp_graph *graph, const struct wp_scenario *scenario,
                           GPtrArray *notes)
{
	g_autofree bool *in_hooks = wp_nodes_under(&graph->run->calls, WP_PATTERNS(WP_HOOKS_MARKER));
	double hooks = 0, outsiders = 0, all = (double)graph->cpu_ns;
	for (uint32_t id = 1; id < graph->n_programs; id++)
		for (uint32_t i = 0; i < graph->programs[id].n_steps; i++) {
			const struct wp_step *step = &graph->programs[id].steps[i];
			if (step->kind != WP_STEP_WORK)
				continue;
			if (step->flags & WP_STEP_OUTSIDER)
				outsiders += (double)step->ns;
			else if (in_hooks[step->stack])
				hooks += (double)step->ns;
		}
	if (outsiders > WP_NOTABLE * all && !scenario->idle_machine)
		WP_NOTE(notes,
		        "The recorded threads lost %.0f%% of their time to other programs. The forecast is "
		        "for CPUs of their own.",
		        100 * outsiders / all);
	if (hooks > WP_NOTABLE * all)
		WP_NOTE(notes,
		        "wallprof's hooks took %.0f%% of the recorded threads' time. The forecast is for a "
		        "run without them.",
		        100 * hooks / all);
}

static void note_openmp(const struct wp_graph *graph, const struct wp_scenario *scenario,
                        GPtrArray *notes)
{
	const struct wp_model *model = graph->model;
	double hidden = 0, fixed = 0, kept = 0, notable = WP_NOTABLE * (double)graph->run->wall;
	WP_EACH (stretch, model->stretches) {
		const struct wp_task *task = &model->tasks.at[stretch->task];
		if (task->rule == WP_RULE_HIDDEN_LOOP &&
		    (scenario->threads || scenario->schedules[task->site].kind))
			hidden += (double)(stretch->end - stretch->start);
	}
	WP_EACH (interval, graph->run->openmp->intervals) {
		fixed += interval->fixed ? length_of(interval) : 0;
		kept += keeps_threads(interval) ? length_of(interval) : 0;
	}
	if (hidden > notable)
		WP_NOTE(notes, "%s Each thread's part is taken to be evenly spread.",
		        wp_rule_assumption(WP_RULE_HIDDEN_LOOP));
	if (scenario->threads && fixed > notable)
		WP_NOTE(notes, "Teams whose size the program chose keep it; 'wallprof openmp' marks them.");
	if (scenario->threads && kept > notable)
		WP_NOTE(notes,
		        "Regions with %.0f%% of the run keep their recorded threads: they are nested, wait "
		        "in their "
		        "own code or in a doacross loop, or were not recorded whole. The low end of the "
		        "range lets more threads share them.",
		        wp_percent_of_run(graph, kept));
	if (model->summed.n)
		WP_NOTE(notes, scenario->schedules
		                   ? "Calls that were only summed up keep their schedule."
		                   : "Constructs that came fast are forecast from their sums.");
}

void wp_note_teams(const struct wp_graph *graph, const struct wp_scenario *scenario,
                   GPtrArray *notes)
{
	if (wp_is_other_run(graph->model, scenario))
		note_other_run(graph, scenario, notes);
	if (graph->run->openmp && (scenario->threads || scenario->schedules))
		note_openmp(graph, scenario, notes);
}
