/* Load imbalance: barriers, regions, collectives and joins to which threads bring unequal work. */
#include "analysis/findings/nesting.h"
#include "analysis/findings/searches.h"

/* Threads that are late because of overhead or of serial code need another remedy. */
#define MAX_OTHER_CAUSES 0.5 /* of their work */
/* An interrupt, a sample or a few hundred cache misses make a thread this much later. */
#define JITTER_NS 20000

struct lateness {
	double work, excess;       /* of the loads above their mean */
	double other_causes;       /* the part of `work` that is overhead or serial code */
	struct wp_own_place place; /* that fills most of them */
	uint32_t thread;           /* with most of `excess` */
	double its_excess;
};

static bool is_late(const struct wp_survey *survey, const struct wp_thread_load *load)
{
	const bool *stacks = survey->filter->stacks;
	return load->to_mean < 1 && wp_survey_covers(survey, load->thread, load->start, load->end) &&
	       (!stacks || stacks[load->site]);
}

static struct lateness measure(const struct wp_survey *survey, const bool *sites)
{
	const struct wp_run *run = survey->run;
	g_autofree double *work = g_new0(double, run->calls.n_nodes);
	g_autofree double *excess = g_new0(double, run->n_threads);
	g_autofree uint32_t *cursors = g_new0(uint32_t, run->n_threads);
	struct lateness lateness = {0};
	WP_EACH (load, survey->graph->model->loads) {
		const struct wp_thread *thread = &run->threads[load->thread];
		if (!sites[load->site] || !is_late(survey, load))
			continue;
		for (uint32_t at = wp_thread_span_near(thread, load->start, &cursors[load->thread]);
		     at < thread->n_spans && thread->spans[at].start < load->end; at++) {
			const struct wp_span *span = &thread->spans[at];
			if (span->state != WP_RUNNING)
				continue;
			double ns = (double)(MIN(load->end, wp_span_end(span)) -
			                     MAX(load->start, (uint64_t)span->start));
			work[span->stack] += ns;
			lateness.work += ns;
			lateness.other_causes +=
				survey->overheads[span->stack] || survey->serial[span->stack] ? ns : 0;
			lateness.excess += ns * (1 - load->to_mean);
			excess[load->thread] += ns * (1 - load->to_mean);
		}
	}
	lateness.place = wp_own_heaviest(survey->own, work);
	lateness.thread = wp_index_of_max(excess, run->n_threads);
	lateness.its_excess = excess[lateness.thread];
	return lateness;
}

/* Whether the threads are late in turn, and each time by too little for their work to be why. */
static bool is_jitter(const struct wp_survey *survey, const bool *sites)
{
	g_autofree double *net = g_new0(double, survey->run->n_threads);
	double gross = 0, count = 0, lasting = 0;
	WP_EACH (load, survey->graph->model->loads) {
		double excess =
			sites[load->site] ? (1 - load->to_mean) * (double)(load->end - load->start) : 0;
		net[load->thread] += excess;
		gross += MAX(excess, 0);
		count += excess > 0;
	}
	for (uint32_t id = 1; id < survey->run->n_threads; id++)
		lasting += MAX(net[id], 0);
	return gross < JITTER_NS * count && lasting < gross / 2;
}

/* The runtime call that `site` makes, such as MPI_Allreduce, in which most time was spent. */
static const struct wp_call_function *call_made_at(const struct wp_survey *survey,
                                                   const bool *sites)
{
	const struct wp_calls *calls = &survey->run->calls;
	const struct wp_cost *total = survey->profile->total;
	uint32_t best = 0;
	for (uint32_t id = 1; id < calls->n_nodes; id++)
		if (calls->nodes[id].entry == id && sites[calls->nodes[id].parent] &&
		    (!best || total[id].cpu + total[id].off_cpu > total[best].cpu + total[best].off_cpu))
			best = id;
	return wp_calls_function(calls, best);
}

/* A sentence on the rank that is late most, or "" if the late thread is no rank. */
static char *describe_rank(const struct wp_run *run, const struct lateness *lateness)
{
	uint32_t rank = run->tables->commands[run->threads[lateness->thread].command].rank;

	return rank ? g_strdup_printf(" Rank %u has %.0f%% of the excess.", rank - 1,
	                              wp_percent(lateness->its_excess, lateness->excess))
	            : g_strdup("");
}

static void describe(const struct wp_survey *survey, struct wp_finding *finding, const bool *sites,
                     struct lateness lateness)
{
	const struct wp_calls *calls = &survey->run->calls;
	const struct wp_call_function *call = call_made_at(survey, sites);
	uint32_t region = calls->nodes[finding->node].region;
	/* Where the threads meet inside a runtime or a library, the uneven work is the place to edit.
	 */
	if (!survey->own->editable[finding->function] &&
	    survey->own->editable[lateness.place.function]) {
		finding->node = lateness.place.node;
		finding->function = lateness.place.function;
	}
	g_autofree char *function = wp_own_name(survey->own, finding->function);
	g_autofree char *late = wp_own_name(survey->own, lateness.place.function);
	bool mpi = call->code == WP_CODE_MPI;
	g_autofree char *rank = mpi ? describe_rank(survey->run, &lateness) : g_strdup("");
	bool openmp = call->code == WP_CODE_OPENMP || region;

	finding->title = mpi ? g_strdup_printf("Load imbalance at %s in %s", call->name, function)
	                     : g_strdup_printf("Load imbalance in %s", function);
	finding->evidence = g_strdup_printf(
		"The %s that come late to this point have done %.2f times the mean work, %.0f%% of it in "
		"%s. The others wait for them.%s",
		mpi ? "ranks" : "threads", lateness.work / MAX(lateness.work - lateness.excess, 1),
		wp_percent(lateness.place.ns, lateness.work), late, rank);
	finding->assumption = g_strdup("if the work were split evenly");
	finding->advice = g_strdup(
		mpi ? "Partition the work by its cost, or overlap it with non-blocking collectives."
		: openmp
			? "Use schedule(dynamic) or schedule(guided), split the work by its cost, or drop "
			  "the barrier with nowait where nothing depends on it."
			: "Split the work by its cost, or into smaller pieces that threads take from a queue.");
}

static void try_site(struct wp_survey *survey, uint32_t site, double *excess)
{
	const struct wp_calls *calls = &survey->run->calls;
	g_autofree char *argument = NULL;
	g_autofree bool *sites = wp_nodes_of_place(calls, site, &argument);
	double total = 0;
	for (uint32_t id = 0; id < calls->n_nodes; id++)
		if (sites[id]) {
			total += excess[id];
			excess[id] = 0;
		}
	if (total <= survey->notable || is_jitter(survey, sites) ||
	    (wp_threads_variable_at(calls, site) && wp_has_nesting(survey)))
		return;
	struct lateness lateness = measure(survey, sites);
	if (lateness.other_causes > MAX_OTHER_CAUSES * lateness.work)
		return;

	g_autoptr(WpScenario) remedy = wp_scenario_new(survey->run);
	wp_scenario_balance(remedy, sites, "balanced");
	struct wp_finding *finding = wp_try_remedy(survey, WP_FINDING_IMBALANCE, site, total, remedy);
	if (!finding)
		return;
	describe(survey, finding, sites, lateness);
	wp_finding_add_option(finding, "--balance", "%s", argument);
	WP_EACH (load, survey->graph->model->loads)
		if (sites[load->site])
			wp_survey_explain(survey, load->thread, load->start, load->end);
}

void wp_find_imbalance(struct wp_survey *survey)
{
	uint32_t n_nodes = survey->run->calls.n_nodes;
	g_autofree double *excess = g_new0(double, n_nodes);
	wp_find_uneven_loops(survey);
	WP_EACH (load, survey->graph->model->loads) {
		if (is_late(survey, load))
			excess[load->site] += (1 - load->to_mean) * (double)(load->end - load->start);
	}
	for (int i = 0; i < 2 * WP_MAX_CANDIDATES; i++) {
		uint32_t site = wp_index_of_max(excess, n_nodes);
		if (excess[site] > 0)
			try_site(survey, site, excess);
	}
}
