/* I/O and sleeps: waits on the critical path that no thread of the program ended. */
#include <math.h>

#include "analysis/findings/searches.h"
#include "analysis/summary/files.h"
#include "analysis/summary/languages.h"

/* Path time in waits that nothing in the program ended. */
struct outside_waits {
	const struct wp_run *run;
	const uint8_t *overheads; /* by node. MPI's waits as it starts are not the user's to remove */
	double *ns[WP_REASON_COUNT];       /* by function, or NULL */
	uint32_t *stacks[WP_REASON_COUNT]; /* likewise: that of one of its waits */
};

static void add_outside_wait(G_GNUC_UNUSED uint32_t thread, const struct wp_span *span,
                             uint32_t stack, const struct wp_cost *cost, void *context)
{
	struct outside_waits *waits = context;
	if (span->state != WP_BLOCKED || span->waker || cost->path <= 0 ||
	    (span->flags & (WP_SPAN_RETRIED | WP_SPAN_INFERRED)) ||
	    waits->overheads[stack] == WP_OVERHEAD_STARTUP)
		return;
	if (!waits->ns[span->reason]) {
		waits->ns[span->reason] = g_new0(double, waits->run->calls.n_functions);
		waits->stacks[span->reason] = g_new0(uint32_t, waits->run->calls.n_functions);
	}
	uint32_t function = wp_owner_function(waits->run, stack);
	waits->ns[span->reason][function] += cost->path;
	waits->stacks[span->reason][function] = stack;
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

/* The thread waits on behalf of tasks that the recording does not show. Other threads'
 * timers may stand in for the same tasks and hold the replay back, so the range goes up to the
 * whole wait. */
static void describe_event_loop(const struct wp_survey *survey, struct wp_finding *finding,
                                const char *runtime, const char *function, double ns)
{
	finding->title =
		survey->run->calls.functions[finding->function].code == WP_CODE_PROGRAM
			? g_strdup_printf("%s waits for timers or I/O in %s's event loop", function, runtime)
			: g_strdup_printf("Tasks wait for timers or I/O in %s's event loop", runtime);
	finding->evidence = g_strdup_printf("%.0f%% of the critical path is this wait. A task waits "
	                                    "without a thread, so the recording cannot tell which one "
	                                    "set the timer or asked for the I/O.",
	                                    wp_percent(ns, survey->wall));
	finding->advice = g_strdup("Find the sleeps and requests with the runtime's own tracer. Start "
	                           "independent ones together, and await them afterwards.");
	if (finding->forecast)
		finding->gain_high_ns = MAX(finding->gain_high_ns, (uint64_t)ns);
}

static void try_wait(struct wp_survey *survey, enum wp_reason reason, uint32_t stack, double ns)
{
	const struct wp_calls *calls = &survey->run->calls;
	uint32_t function = wp_owner_function(survey->run, stack);
	g_autofree bool *stacks = wp_nodes_of_function(calls, function);
	g_autoptr(WpScenario) remedy = wp_scenario_new(survey->run);
	wp_scenario_shorten_waits(remedy, reason, stacks, INFINITY, "no wait");
	uint32_t node = survey->profile->functions[function].hottest;
	struct wp_finding *finding = wp_try_remedy(survey, WP_FINDING_WAIT, node, ns, remedy);
	if (!finding)
		return;
	g_autofree char *name = wp_own_name(survey->own, finding->function);
	const char *runtime = wp_async_runtime_of(calls, stack);
	if (runtime) {
		describe_event_loop(survey, finding, runtime, name, ns);
	} else {
		g_autofree char *files = describe_files(survey, reason, function);
		describe_wait(finding, reason, name);
		finding->evidence = g_strdup_printf("%.0f%% of the critical path is this wait, which no "
		                                    "thread of the program ended.%s",
		                                    wp_percent(ns, survey->wall), files);
	}
	finding->assumption = g_strdup("if it took no time");
	g_autofree char *argument = wp_function_argument(calls, function);
	wp_finding_add_option(finding, "--speedup", "wait:%s:%s=inf", wp_reason_name(reason), argument);
}

void wp_find_waits(struct wp_survey *survey)
{
	if ((double)survey->path->state_ns[WP_BLOCKED] <= survey->notable)
		return;
	struct outside_waits waits = {.run = survey->run, .overheads = survey->overheads};
	wp_costs_visit(survey->run, survey->path, survey->filter, add_outside_wait, &waits);
	for (enum wp_reason reason = 0; reason < WP_REASON_COUNT; reason++) {
		g_autofree double *ns = waits.ns[reason];
		g_autofree uint32_t *stacks = waits.stacks[reason];
		for (int i = 0; ns && i < WP_MAX_CANDIDATES; i++) {
			uint32_t function = wp_index_of_max(ns, survey->run->calls.n_functions);
			if (ns[function] <= survey->notable)
				break;
			try_wait(survey, reason, stacks[function], ns[function]);
			ns[function] = 0;
		}
	}
}
