#include "analysis/findings/waste.h"

#include "analysis/model/places.h"

/* A function with less of the waste than this is not where it cools the caches. */
#define MIN_SHARE_OF_WASTE 0.1
/* Code that loses less than this share to the waste runs long enough between to warm them again. */
#define MIN_SHARE_OF_CODE 0.1

struct measure {
	const struct wp_survey *survey;
	unsigned kinds;
	const struct wp_runtime **pausing, **helping; /* by node: a garbage collector */
	struct wp_waste waste;
};

static void add_span(G_GNUC_UNUSED uint32_t thread, const struct wp_span *span, uint32_t stack,
                     const struct wp_cost *cost, void *context)
{
	struct measure *measure = context;
	enum wp_overhead overhead = measure->survey->overheads[stack];
	bool wakes = overhead == WP_OVERHEAD_RUNTIME && span->state == WP_RUNNABLE &&
	             !(span->flags & WP_SPAN_PREEMPTED);

	/* What a collector does is a finding of its own. */
	if (measure->pausing[stack] || measure->helping[stack])
		return;
	/* A spin that another thread ends, or may have ended, is a wait. */
	if (!(wp_span_on_cpu(span) || wakes) || !(measure->kinds >> overhead & 1) || span->waker ||
	    (span->flags & WP_SPAN_INFERRED) || span->reason == WP_REASON_LOCK)
		return;
	measure->waste.by_node[stack] += cost->wall;
	measure->waste.wall += cost->wall;
	measure->waste.waking[stack] += wakes ? cost->wall : 0;
	measure->waste.work += cost->cpu - cost->spin;
}

struct wp_waste wp_waste_measure(const struct wp_survey *survey, unsigned kinds)
{
	const struct wp_calls *calls = &survey->run->calls;
	g_autofree const struct wp_runtime **pausing = wp_nodes_on_duty(calls, WP_DUTY_GC_PAUSE);
	g_autofree const struct wp_runtime **helping = wp_nodes_on_duty(calls, WP_DUTY_GC_WORKER);
	struct measure measure = {
		survey,
		kinds,
		pausing,
		helping,
		{g_new0(double, calls->n_nodes), g_new0(double, calls->n_nodes), 0, 0}};
	bool any = false;

	for (uint32_t id = 0; id < calls->n_nodes && !any; id++)
		any = (kinds >> survey->overheads[id] & 1) && survey->profile->self[id].wall > 0;
	if (any)
		wp_costs_visit(survey->run, survey->path, survey->filter, add_span, &measure);
	return measure.waste;
}

void wp_waste_clear(struct wp_waste *waste)
{
	g_clear_pointer(&waste->by_node, g_free);
	g_clear_pointer(&waste->waking, g_free);
}

struct wp_finding *wp_waste_try(struct wp_survey *survey, enum wp_finding_kind kind,
                                const struct wp_waste *waste, unsigned kinds, double factor)
{
	const struct wp_calls *calls = &survey->run->calls;

	if (waste->wall <= survey->notable)
		return NULL;
	g_autofree bool *stacks = g_new(bool, calls->n_nodes);
	g_autoptr(WpScenario) remedy = wp_scenario_new(survey->run);
	for (uint32_t id = 0; id < calls->n_nodes; id++)
		stacks[id] = kinds >> survey->overheads[id] & 1;
	wp_scenario_speed_up_overhead(remedy, stacks, factor, "less overhead");
	if (kinds >> WP_OVERHEAD_RUNTIME & 1)
		wp_scenario_speed_up_barriers(remedy, factor);
	struct wp_finding *finding = wp_try_remedy(
		survey, kind, wp_own_heaviest(survey->own, waste->by_node).node, waste->wall, remedy);
	if (!finding)
		return NULL;
	for (uint32_t id = 0; id < calls->n_nodes; id++)
		survey->explained_stacks[id] |= stacks[id];
	for (enum wp_overhead overhead = 1; overhead < WP_OVERHEAD_COUNT; overhead++)
		if (kinds >> overhead & 1)
			wp_finding_add_option(finding, "--speedup", "overhead:%s=%g",
			                      wp_overhead_names[overhead - 1], factor);
	return finding;
}

/* The wall weight of the program's loads and stores, in and below the functions with the waste. */
static double time_at_accesses(const struct wp_survey *survey, const struct wp_waste *waste)
{
	const struct wp_calls *calls = &survey->run->calls;
	g_autofree double *wasted = g_new0(double, calls->n_functions);
	g_autofree bool *inside = g_new0(bool, calls->n_nodes);
	double ns = 0, code = 0;

	for (uint32_t id = 1; id < calls->n_nodes; id++)
		wasted[wp_own_function(survey->own, id)] += waste->by_node[id];
	for (uint32_t id = 1; id < calls->n_nodes; id++) {
		inside[id] = inside[calls->nodes[id].parent] ||
		             wasted[wp_own_function(survey->own, id)] >= MIN_SHARE_OF_WASTE * waste->wall;
		code += inside[id] ? survey->profile->self[id].wall : 0;
		if (inside[id] && calls->nodes[id].access && !survey->overheads[id])
			ns += survey->profile->self[id].wall;
	}
	return waste->wall >= MIN_SHARE_OF_CODE * code ? ns : 0;
}

void wp_waste_allow_for_caches(const struct wp_survey *survey, const struct wp_waste *waste,
                               struct wp_finding *finding)
{
	double ns = finding->forecast ? time_at_accesses(survey, waste) : 0;
	if (ns <= survey->notable)
		return;
	g_autofree char *evidence = finding->evidence;

	finding->gain_high_ns = (uint64_t)MIN((double)finding->gain_high_ns + ns, survey->wall);
	finding->evidence = g_strdup_printf(
		"%s Loads and stores in that code take another %.0f%%, and may gain from warmer caches: "
		"the high end of the range is without them.",
		evidence, wp_percent(ns, survey->wall));
}
