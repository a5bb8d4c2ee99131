#include "analysis/findings/nesting.h"

/* Such libraries' part of all CPU time, for them to matter. */
#define MIN_CPU_SHARE 0.25

/* Time inside such libraries, summed over threads. */
struct library_time {
	const struct wp_calls *calls;
	double *by_node; /* on a CPU; may be NULL */
	double cpu, queued, at_locks;
	double at_barriers; /* which shows that they had more than one thread */
};

const char *wp_threads_variable_at(const struct wp_calls *calls, uint32_t stack)
{
	const struct wp_runtime *runtime = wp_calls_function(calls, calls->nodes[stack].owner)->runtime;

	return runtime ? runtime->threads_variable : NULL;
}

static void add_span(G_GNUC_UNUSED uint32_t thread, const struct wp_span *span, uint32_t stack,
                     const struct wp_cost *cost, void *context)
{
	struct library_time *time = context;

	if (!wp_threads_variable_at(time->calls, stack))
		return;
	if (time->by_node)
		time->by_node[stack] += cost->cpu;
	time->cpu += cost->cpu;
	time->queued += span->state == WP_RUNNABLE ? cost->off_cpu : 0;
	time->at_locks += span->reason == WP_REASON_LOCK ? cost->cpu + cost->off_cpu : 0;
	time->at_barriers += span->reason == WP_REASON_BARRIER ? cost->cpu + cost->off_cpu : 0;
}

/* Fills `time`, and returns whether it shows nesting. */
static bool measure(const struct wp_survey *survey, struct library_time *time)
{
	bool any = false;

	for (uint32_t id = 1; id < time->calls->n_nodes && !any; id++)
		any = wp_threads_variable_at(time->calls, id);
	if (any)
		wp_costs_visit(survey->run, survey->path, survey->filter, add_span, time);
	return time->cpu > MIN_CPU_SHARE * survey->profile->total[0].cpu &&
	       (time->at_locks > survey->notable ||
	        (time->at_barriers > survey->notable && wp_is_crowded(survey, time->queued)));
}

bool wp_has_nesting(const struct wp_survey *survey)
{
	return measure(survey, &(struct library_time){.calls = &survey->run->calls});
}

bool wp_find_nesting(struct wp_survey *survey)
{
	const struct wp_calls *calls = &survey->run->calls;
	const struct wp_cost *all = &survey->profile->total[0];
	g_autofree double *ns = g_new0(double, calls->n_nodes);
	struct library_time time = {calls, ns, .cpu = 0};

	if (!measure(survey, &time))
		return false;
	uint32_t busiest = wp_index_of_max(ns, calls->n_nodes);
	double used = (all->cpu - all->spin) / survey->graph->model->cpus;
	struct wp_finding *finding =
		wp_add_unforecast(survey, WP_FINDING_OVERSUBSCRIBED,
	                      wp_own_heaviest(survey->own, ns).node ?: busiest, survey->wall - used);
	g_autofree char *name = wp_own_name(survey->own, finding->function);

	finding->title =
		g_strdup_printf("Too many threads: parallel code in %s calls a threaded library", name);
	finding->evidence = g_strdup_printf(
		"In %s, %.1f threads on average are ready and have no CPU, %.1f wait for its lock and %.1f "
		"for its other threads. The CPUs do useful work for %.0f%% of the time.",
		wp_calls_function(calls, calls->nodes[busiest].owner)->module, time.queued / survey->wall,
		time.at_locks / survey->wall, time.at_barriers / survey->wall,
		wp_percent(used, survey->wall));
	finding->assumption = g_strdup("if the library had one thread");
	finding->advice = g_strdup_printf(
		"Set %s=1, or make the calls from one thread. The library then also does less work in all, "
		"which only a run can show: record one, and compare them with wallprof diff.",
		wp_threads_variable_at(calls, busiest));
	for (uint32_t id = 1; id < calls->n_nodes; id++)
		survey->explained_stacks[id] |= ns[id] > 0;
	return true;
}
