/* Parallel overhead: regions, chunks or tasks that are too small for what the runtime spends on
 * starting, handing out and finishing them. The runtime's entry points tell which it is. */
#include <math.h>

#include "analysis/findings/waste.h"
#include "analysis/model/openmp.h"

#define RUNTIME (1U << WP_OVERHEAD_RUNTIME)

static const struct construct {
	const char *words[4]; /* one of which is in the entry point's name */
	const char *fault, *advice;
} constructs[] = {
	{{"task", "Task", "tbb::"},
     "Tasks too small for their cost",
     "Stop making tasks below some size: call the function directly past a cut-off depth, or use "
     "final(), grainsize() or a larger grain."},
	{{"_next", "dispatch"},
     "Chunks too small for their cost",
     "Hand out larger chunks, as with schedule(dynamic, 100) or schedule(guided), or use a static "
     "schedule."},
	{{NULL},
     "Parallel regions too small for their cost",
     "Run small loops serially with an if() clause, parallelise an outer loop instead, merge "
     "adjacent regions and drop their barriers with nowait, or use fewer threads."},
};

static const struct construct slow_waking = {
	.fault = "Threads are slow to wake for parallel regions",
	.advice = "They sleep between regions. If each has a CPU of its own, set "
			  "OMP_WAIT_POLICY=active. Or merge "
			  "adjacent regions."};

static const struct construct *construct_of(const char *entry)
{
	const struct construct *construct = constructs;

	for (; construct->words[0]; construct++)
		for (const char *const *word = construct->words; *word; word++)
			if (strstr(entry, *word))
				return construct;
	return construct;
}

/* The runtime's entry point in which `function` has the most overhead. */
static const char *main_entry(const struct wp_survey *survey, const struct wp_waste *waste,
                              uint32_t function)
{
	const struct wp_calls *calls = &survey->run->calls;
	g_autofree double *ns = g_new0(double, calls->n_functions);

	for (uint32_t id = 1; id < calls->n_nodes; id++)
		if (wp_own_function(survey->own, id) == function &&
		    wp_calls_function(calls, calls->nodes[id].entry)->code != WP_CODE_MARKER)
			ns[calls->nodes[calls->nodes[id].entry].function] += waste->by_node[id];
	uint32_t entry = wp_index_of_max(ns, calls->n_functions);
	return entry && !calls->functions[entry].unnamed ? calls->functions[entry].name : "unnamed";
}

/* Whether most of the overhead in `function` goes to waking OpenMP's threads. */
static bool is_mostly_waking(const struct wp_survey *survey, const struct wp_waste *waste,
                             uint32_t function)
{
	double balance = 0;

	for (uint32_t id = 1; survey->run->openmp && id < survey->run->calls.n_nodes; id++)
		if (wp_own_function(survey->own, id) == function)
			balance += 2 * waste->waking[id] - waste->by_node[id];
	return balance > 0;
}

/* A sentence on the size of the costliest construct in `function`, if the hooks measured it. */
static char *describe_size(const struct wp_run *run, uint32_t function)
{
	const struct wp_omp_construct *worst = NULL;

	for (uint32_t id = 1; run->openmp && id < run->openmp->constructs.n; id++) {
		const struct wp_omp_construct *construct = &run->openmp->constructs.at[id];

		if (construct->calls && construct->work_ns &&
		    g_str_equal(construct->function, run->calls.functions[function].name) &&
		    (!worst || construct->overhead_ns > worst->overhead_ns))
			worst = construct;
	}
	if (!worst)
		return g_strdup("");
	uint64_t count = worst->chunks ?: worst->calls;
	return g_strdup_printf(" Its %s construct has %" G_GUINT64_FORMAT
	                       " %s, with %.1f us of work each.",
	                       wp_omp_kind_name(worst->kind), count, worst->chunks ? "chunks" : "calls",
	                       (double)worst->work_ns / (double)count / 1000);
}

/* A sentence on the part of the overhead that only a recorded run has, or "" if that is small. */
static char *describe_hooks(const struct wp_survey *survey, const struct wp_waste *waste)
{
	const struct wp_calls *calls = &survey->run->calls;
	g_autofree bool *in_hooks = wp_nodes_under(calls, WP_PATTERNS(WP_HOOKS_MARKER));
	double ns = 0;

	for (uint32_t id = 1; in_hooks && id < calls->n_nodes; id++)
		ns += in_hooks[id] ? waste->by_node[id] : 0;
	if (ns <= survey->notable)
		return g_strdup("");
	return g_strdup_printf(" That includes wallprof's hooks, with %.0f%% of the wall time, which a "
	                       "run that is not recorded does not have.",
	                       wp_percent(ns, survey->wall));
}

void wp_find_parallel_overhead(struct wp_survey *survey)
{
	const struct wp_calls *calls = &survey->run->calls;
	g_auto(WpWaste) waste = wp_waste_measure(survey, RUNTIME);
	struct wp_finding *finding =
		wp_waste_try(survey, WP_FINDING_OVERHEAD, &waste, RUNTIME, INFINITY);
	if (!finding)
		return;
	const char *entry = main_entry(survey, &waste, finding->function);
	const struct construct *construct =
		is_mostly_waking(survey, &waste, finding->function) ? &slow_waking : construct_of(entry);
	g_autofree char *name = wp_own_name(survey->own, finding->function);
	g_autofree char *shares = wp_own_shares(survey->own, waste.by_node);
	g_autofree char *hooks = describe_hooks(survey, &waste);
	g_autofree char *size = describe_size(survey->run, finding->function);

	finding->title = g_strdup_printf("%s in %s", construct->fault, name);
	finding->evidence = g_strdup_printf(
		"The runtime's own work and latency take %.0f%% of the wall time: %s. The costliest call "
		"is %s.%s%s",
		wp_percent(waste.wall, survey->wall), shares, entry, hooks, size);
	finding->assumption = g_strdup("if the runtime cost nothing");
	finding->advice = g_strdup(construct->advice);
	wp_waste_allow_for_caches(survey, &waste, finding);
	/* Work between two steps of the runtime often runs alone, and yet it is parallel code. */
	for (uint32_t id = 1; id < calls->n_nodes; id++)
		survey->explained_stacks[id] |=
			calls->nodes[id].region && wp_own_function(survey->own, id) == finding->function;
}
