/* Findings about waiting: for locks, for I/O and timers, and for CPUs. */
#include <math.h>

#include "analysis/findings/survey.h"
#include "analysis/replay/simulator.h"
#include "analysis/summary/files.h"

void wp_find_contention(struct wp_survey *survey)
{
	const struct wp_run *run = survey->run;
	g_autoptr(WpLocks) locks = wp_locks_new(run, survey->path, survey->filter);
	for (uint32_t i = 0; i < MIN(locks->n_locks, WP_MAX_CANDIDATES); i++) {
		const struct wp_lock *lock = &locks->locks[i];
		if ((double)lock->wait_ns < survey->notable)
			continue;
		g_autoptr(WpScenario) remedy = wp_scenario_new(run);
		wp_scenario_uncontend(remedy, lock);
		uint32_t node = run->calls.nodes[lock->waiters[0].stack].owner;
		struct wp_finding *finding = wp_try_remedy(survey, WP_FINDING_LOCK, node, remedy);
		if (!finding)
			continue;
		survey->explained_locks[lock->object] = true;
		survey->explained_locks[0] = true; /* for its waits that only spun */
		const char *function = wp_calls_function(&run->calls, node)->name;
		finding->title = lock->named
		                     ? g_strdup_printf("Lock contention on %s in %s", lock->name, function)
		                     : g_strdup_printf("Lock contention in %s", function);
		finding->evidence = g_strdup_printf("%u thread%s waited for it %" G_GUINT64_FORMAT
		                                    " time%s. The critical path waited for it "
		                                    "during %.0f%% of the time.",
		                                    lock->threads, lock->threads == 1 ? "" : "s",
		                                    lock->waits, lock->waits == 1 ? "" : "s",
		                                    wp_percent((double)lock->path_ns, survey->wall));
		finding->assumption = g_strdup("if nobody had to wait for it");
		finding->advice = g_strdup("Move work out of the critical section, split the lock, or keep "
		                           "data per thread and merge it afterwards.");
		wp_finding_set_option(finding, "--uncontend", "%s", lock->name);
	}
}

/* Path time in waits that nothing in the program ended. */
struct outside_waits {
	const struct wp_run *run;
	double *ns[WP_REASON_COUNT]; /* by function, or NULL */
};

static void add_outside_wait(G_GNUC_UNUSED uint32_t thread, const struct wp_span *span,
                             uint32_t stack, const struct wp_cost *cost, void *context)
{
	struct outside_waits *waits = context;
	if (span->state != WP_BLOCKED || span->waker || cost->path <= 0 ||
	    (span->flags & (WP_SPAN_RETRIED | WP_SPAN_INFERRED)))
		return;
	if (!waits->ns[span->reason])
		waits->ns[span->reason] = g_new0(double, waits->run->calls.n_functions);
	waits->ns[span->reason][wp_owner_function(waits->run, stack)] += cost->path;
}

static void describe_wait(struct wp_finding *finding, enum wp_reason reason, const char *function)
{
	const char *what = "Wait for something outside the program";
	const char *advice = "Record that other party too, or do other work meanwhile.";
	if (reason == WP_REASON_TIMER) {
		what = "Sleep";
		advice = "Wait for the event itself instead of sleeping or polling, or sleep less.";
	} else if (reason == WP_REASON_DISK) {
		what = "Disk I/O";
		advice = "Read ahead, write and sync in larger batches, or move the I/O to its own thread.";
	} else if (reason == WP_REASON_PAGE_FAULT) {
		what = "Paging from disk";
		advice = "Fetch the mapping ahead with madvise or MAP_POPULATE, or use less memory.";
	} else if (reason == WP_REASON_SOCKET || reason == WP_REASON_POLL) {
		what = "Network or other I/O";
		advice = "Batch the requests, or keep several in flight.";
	} else if (reason == WP_REASON_PIPE || reason == WP_REASON_TERMINAL) {
		what = "Input or output";
	}
	finding->title = g_strdup_printf("%s in %s", what, function);
	finding->advice = g_strdup(advice);
}

/* A sentence on the files behind a function's waits, or "". */
static char *describe_files(const struct wp_survey *survey, enum wp_reason reason,
                            uint32_t function)
{
	const struct wp_run *run = survey->run;
	struct wp_filter filter = *survey->filter;
	g_autofree bool *stacks = g_new(bool, run->calls.n_nodes);
	for (uint32_t node = 0; node < run->calls.n_nodes; node++)
		stacks[node] = (!filter.stacks || filter.stacks[node]) &&
		               wp_owner_function(run, filter.fold ? filter.fold[node] : node) == function;
	filter.stacks = stacks;
	g_autoptr(GArray) files = wp_files_on_path(run, survey->path, &filter, reason);
	if (!files->len)
		return g_strdup("");
	const struct wp_part *most = &g_array_index(files, struct wp_part, 0);
	const char *name = run->tables->strings[most->id];
	double percent = wp_percent((double)most->ns, survey->wall);
	if (files->len == 1)
		return g_strdup_printf(" Waiting for %s takes %.0f%%.", name, percent);
	return g_strdup_printf(" Of its %u files, %s takes the most: %.0f%%.", files->len, name,
	                       percent);
}

static void try_wait(struct wp_survey *survey, enum wp_reason reason, uint32_t function, double ns)
{
	const struct wp_calls *calls = &survey->run->calls;
	g_autofree bool *stacks = wp_nodes_of_function(calls, function);
	g_autoptr(WpScenario) remedy = wp_scenario_new(survey->run);
	wp_scenario_shorten_waits(remedy, reason, stacks, INFINITY, "no wait");
	uint32_t node = survey->profile->functions[function].hottest;
	struct wp_finding *finding = wp_try_remedy(survey, WP_FINDING_WAIT, node, remedy);
	if (!finding)
		return;
	describe_wait(finding, reason, calls->functions[function].name);
	g_autofree char *files = describe_files(survey, reason, function);
	finding->evidence =
		g_strdup_printf("%.0f%% of the critical path is this wait, which no thread of "
	                    "the program ended.%s",
	                    wp_percent(ns, survey->wall), files);
	finding->assumption = g_strdup("if it took no time");
	g_autofree char *argument = wp_function_argument(calls, function);
	wp_finding_set_option(finding, "--speedup", "wait:%s:%s=inf", wp_reason_name(reason), argument);
}

void wp_find_waits(struct wp_survey *survey)
{
	struct outside_waits waits = {.run = survey->run};
	wp_costs_visit(survey->run, survey->path, survey->filter, add_outside_wait, &waits);
	for (enum wp_reason reason = 0; reason < WP_REASON_COUNT; reason++) {
		g_autofree double *ns = waits.ns[reason];
		for (int i = 0; ns && i < WP_MAX_CANDIDATES; i++) {
			uint32_t function = wp_index_of_max(ns, survey->run->calls.n_functions);
			if (ns[function] <= survey->notable)
				break;
			try_wait(survey, reason, function, ns[function]);
			ns[function] = 0;
		}
	}
}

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
	struct wp_finding *finding = wp_try_remedy(survey, WP_FINDING_OVERSUBSCRIBED, node, remedy);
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
	wp_finding_set_option(finding, "--cpus", "%u", threads);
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
	struct wp_finding *finding = wp_try_remedy(survey, WP_FINDING_PINNING, node, remedy);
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
	wp_finding_set_option(finding, "--unpin", NULL);
}

void wp_find_cpu_shortage(struct wp_survey *survey)
{
	const struct wp_run *run = survey->run;
	const struct wp_function_cost *functions = survey->profile->functions, *busiest = functions;
	double queued = 0;
	wp_costs_visit(run, survey->path, survey->filter, add_queueing, &queued);
	if (queued <= survey->notable)
		return;
	for (uint32_t f = 1; f < run->calls.n_functions; f++)
		if (functions[f].own.cpu - functions[f].own.spin > busiest->own.cpu - busiest->own.spin)
			busiest = &functions[f];
	if (survey->graph->model->cpu_sets.n > 1)
		try_unpinning(survey, busiest->hottest, queued);
	/* A helper thread that queues now and then is not oversubscription. */
	if (queued > survey->wall * survey->graph->model->cpus / 4)
		try_more_cpus(survey, busiest->hottest, queued);
}
