#include "analysis/replay/twins.h"

#include <math.h>

#include "analysis/replay/compile.h"

#define SHARING WP_RULE_BIT(WP_RULE_SHARED_QUEUE)

static bool depends_on_sharing(const struct wp_scenario *scenario)
{
	bool uneven = scenario->stack_scale || scenario->thread_scale;
	for (int reason = 0; reason < WP_REASON_COUNT; reason++)
		uneven |= scenario->wait_scale[reason] != NULL;
	return scenario->threads || (uneven && !scenario->balanced);
}

/* A bit for each belief that some inferred pool has. */
static unsigned beliefs_of(const struct wp_model *model)
{
	unsigned beliefs = 0;
	WP_EACH (pool, model->pools)
		beliefs |= pool->rule == WP_RULE_SHARED_QUEUE ? 1U << pool->belief : 0;
	return beliefs;
}

static uint64_t unchanged_ns(const struct wp_graph *graph)
{
	g_autoptr(WpOutcome) outcome =
		wp_simulate_graph(graph, &(struct wp_scenario){.run = graph->run}, (struct wp_variant){0});
	return outcome->ns;
}

static const struct wp_graph *twin_of(const struct wp_graph *graph, enum wp_belief weakest)
{
	struct wp_graph **twin = (struct wp_graph **)&graph->twins[weakest];
	if (g_once_init_enter(twin)) {
		struct wp_graph *made = wp_compile_twin(graph, weakest);
		made->replayed_ns = unchanged_ns(made);
		made->correction =
			(double)(graph->replayed_ns ?: unchanged_ns(graph)) / (double)MAX(made->replayed_ns, 1);
		g_once_init_leave(twin, made);
	}
	return *twin;
}

/* Cutting threads into pieces moves the unchanged replay a little, which is no gain or loss. */
static void take_out_error(struct wp_outcome *outcome, const struct wp_graph *twin,
                           const struct wp_scenario *scenario)
{
	outcome->pool_error_ns = (uint64_t)((double)outcome->ns * fabs(1 - twin->correction));
	if (!scenario->threads)
		outcome->ns = (uint64_t)round((double)outcome->ns * twin->correction);
}

struct wp_outcome *wp_simulate(const struct wp_graph *graph, const struct wp_scenario *scenario,
                               const struct wp_variant *variant)
{
	const struct wp_scenario unchanged = {.run = graph->run};
	scenario = scenario ?: &unchanged;
	struct wp_variant taken = variant ? *variant : (struct wp_variant){0};
	taken.optimistic |= scenario->optimistic;
	taken.pessimistic |= scenario->pessimistic;

	/* Threads that each own a list would split the same work if there were more of them. */
	unsigned present = depends_on_sharing(scenario) ? beliefs_of(graph->model) : 0;
	enum wp_belief weakest = scenario->threads             ? WP_UNLIKELY
	                         : taken.pessimistic & SHARING ? WP_CERTAIN
	                         : taken.optimistic & SHARING  ? WP_UNLIKELY
	                                                       : WP_LIKELY;
	unsigned used = present & ((2U << weakest) - 1);
	const struct wp_graph *chosen = used ? twin_of(graph, g_bit_nth_msf(used, -1)) : graph;
	struct wp_outcome *outcome = wp_simulate_graph(chosen, scenario, taken);
	if (used)
		take_out_error(outcome, chosen, scenario);
	if (!scenario->threads) {
		outcome->doubts.pessimistic |= present & 1U << WP_LIKELY ? SHARING : 0;
		outcome->doubts.optimistic |= present & 1U << WP_UNLIKELY ? SHARING : 0;
	}
	outcome->doubts.optimistic &= ~scenario->settled;
	outcome->doubts.pessimistic &= ~scenario->settled;
	return outcome;
}

struct wp_outcome *wp_simulate_unlimited(const struct wp_graph *graph)
{
	const struct wp_scenario scenario = {
		.run = graph->run, .cpus = MAX(graph->run->n_threads - 1, graph->model->cpus)};
	return wp_simulate(graph, &scenario, NULL);
}
