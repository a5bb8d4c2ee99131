/* Threads that are ready and have no CPU: because there are too many, or because of their affinity.
 */
#include "analysis/findings/nesting.h"
#include "analysis/findings/searches.h"
#include "analysis/replay/twins.h"

static void add_queueing(G_GNUC_UNUSED uint32_t thread, const struct wp_span *span,
                         G_GNUC_UNUSED uint32_t stack, const struct wp_cost *cost, void *queued)
{
	if (span->state == WP_RUNNABLE)
		*(double *)queued += cost->off_cpu;
}

static void try_more_cpus(struct wp_survey *survey, uint32_t node, double queued)
{
	uint32_t cpus = survey->graph->model->cpus;
	g_autoptr(WpOutcome) unlimited = wp_simulate_unlimited(survey->graph);
	uint32_t threads = wp_outcome_threads(unlimited);
	if (threads <= cpus)
		return;
	g_autoptr(WpScenario) remedy = wp_scenario_new(survey->run);
	wp_scenario_set_cpus(remedy, threads);
	struct wp_finding *finding = wp_try_remedy(survey, WP_FINDING_OVERSUBSCRIBED, node,
	                                           queued / survey->graph->model->cpus, remedy);
	if (!finding)
		return;
	const struct wp_cost *all = &survey->profile->total[0];
	finding->title = g_strdup_printf("Too many threads: %u compete for %u CPU%s", threads, cpus,
	                                 cpus == 1 ? "" : "s");
	finding->evidence = g_strdup_printf(
		"On average %.1f threads were ready and had no CPU. Spinning took %.0f%% of the CPU time.",
		queued / survey->wall, wp_percent(all->spin, all->cpu));
	finding->assumption = g_strdup_printf("on %u CPUs", threads);
	finding->advice =
		g_strdup_printf("Give the program more CPUs. Running it with %u thread%s saves "
	                    "only the spinning and the switching.",
	                    cpus, cpus == 1 ? "" : "s");
	wp_finding_add_option(finding, "--cpus", "%u", threads);
}

/* The CPU list under which the most threads ended up. Returns how many those are. */
static uint32_t most_crowded_list(const struct wp_run *run, const char **list)
{
	g_autofree double *threads = g_new0(double, run->tables->n_strings);
	for (uint32_t id = 1; id < run->n_threads; id++) {
		const struct wp_thread *thread = &run->threads[id];
		uint32_t last = thread->n_affinities ? thread->affinities[thread->n_affinities - 1].id : 0;
		threads[last] += last && !g_str_equal(run->tables->strings[last], run->cpu_list);
	}
	uint32_t most = wp_index_of_max(threads, run->tables->n_strings);
	*list = run->tables->strings[most];
	return (uint32_t)threads[most];
}

static void try_unpinning(struct wp_survey *survey, uint32_t node, double queued)
{
	g_autoptr(WpScenario) remedy = wp_scenario_new(survey->run);
	wp_scenario_unpin(remedy);
	struct wp_finding *finding = wp_try_remedy(survey, WP_FINDING_PINNING, node,
	                                           queued / survey->graph->model->cpus, remedy);
	if (!finding)
		return;
	const char *list;
	uint32_t threads = most_crowded_list(survey->run, &list);
	finding->title = threads > 1 ? g_strdup_printf("Bad pinning: %u threads are confined to CPU %s",
	                                               threads, list)
	                             : g_strdup("Bad pinning: threads are confined to the same CPUs");
	finding->evidence =
		g_strdup_printf("On average %.1f threads were ready and had no CPU, while the "
	                    "program used %.1f of its %u CPUs.",
	                    queued / survey->wall, survey->profile->total[0].cpu / survey->wall,
	                    survey->graph->model->cpus);
	finding->assumption = g_strdup("if any thread could run on any CPU");
	finding->advice =
		g_strdup("Check taskset, OMP_PLACES, OMP_PROC_BIND, the MPI launcher's binding, "
	             "and calls that set affinity before threads are started.");
	wp_finding_add_option(finding, "--unpin", NULL);
}

static double time_queued(const struct wp_survey *survey)
{
	double queued = 0;
	wp_costs_visit(survey->run, survey->path, survey->filter, add_queueing, &queued);
	return queued;
}

/* The hottest line of the function that does the most work. */
static uint32_t busiest_node(const struct wp_survey *survey)
{
	const struct wp_function_cost *functions = survey->profile->functions, *busiest = functions;
	for (uint32_t f = 1; f < survey->run->calls.n_functions; f++)
		if (functions[f].own.cpu - functions[f].own.spin > busiest->own.cpu - busiest->own.spin)
			busiest = &functions[f];
	return busiest->hottest;
}

void wp_find_bad_pinning(struct wp_survey *survey)
{
	/* Only a replay tells affinity from other reasons to wait for a CPU. */
	double queued =
		survey->replays && survey->graph->model->cpu_sets.n > 1 ? time_queued(survey) : 0;
	if (queued > survey->notable)
		try_unpinning(survey, busiest_node(survey), queued);
}

void wp_find_too_many_threads(struct wp_survey *survey)
{
	if (wp_find_nesting(survey))
		return;
	double queued = time_queued(survey);
	if (wp_is_crowded(survey, queued))
		try_more_cpus(survey, busiest_node(survey), queued);
}
