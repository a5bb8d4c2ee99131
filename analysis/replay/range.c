#include "analysis/replay/range.h"

#include <math.h>

#include "analysis/replay/teams.h"
#include "analysis/replay/twins.h"
#include "base/keys.h"
#include "base/parallel.h"
#include "base/sort.h"

#define FEW_SAMPLES 30
#define MAX_TRIALS 4
/* One recording cannot show that work gets slower beside more work. This share of a gain from more
 * parallelism is allowed for that; `wallprof scale` measures it. */
#define INFLATION_ALLOWANCE 0.1
/* Nor can it show that the rest of a program finds its caches warmer when one part takes less time.
 * The real programs of docs/accuracy.md gain about this share more than their replays. */
#define WARM_CACHE_ALLOWANCE 0.1

/* The recorded time that a scenario changes. */
struct basis {
	double sampled_ns; /* running time, known by its samples */
	double exact_ns;
	double saved_ns;     /* of the running time, what it takes away */
	double stackless_ns; /* running time that it would change too, for all that anyone knows */
};

/* Replays of one scenario that may run side by side. */
struct trials {
	const struct wp_graph *graph;
	const struct wp_scenario *scenario;
	struct wp_variant variants[MAX_TRIALS];
	uint64_t ns[MAX_TRIALS]; /* or 0, where a replay was abandoned */
	size_t count;
};

static void run_trial(void *context, size_t index, G_GNUC_UNUSED unsigned worker)
{
	struct trials *trials = context;
	g_autoptr(WpOutcome) outcome =
		wp_simulate(trials->graph, trials->scenario, &trials->variants[index]);
	trials->ns[index] = outcome->abandoned ? 0 : outcome->ns;
}

static void run_trials(struct trials *trials)
{
	wp_parallel_for(trials->count, wp_workers_for(trials->graph->run->quality.events, MAX_TRIALS),
	                run_trial, trials);
}

double wp_model_error(const struct wp_graph *graph)
{
	return fabs((double)graph->replayed_ns - (double)graph->run->wall);
}

static struct basis find_basis(const struct wp_graph *graph, const struct wp_scenario *scenario)
{
	struct basis basis = {0};
	for (uint32_t id = 1; (scenario->stack_scale || scenario->ways) && id < graph->n_programs; id++)
		for (uint32_t i = 0; i < graph->programs[id].n_steps; i++) {
			const struct wp_step *step = &graph->programs[id].steps[i];
			if (!wp_step_takes_time(step) || step->flags)
				continue;
			bool works = step->kind == WP_STEP_WORK;
			const double *waits = scenario->wait_scale[step->reason];
			if (works && scenario->stack_scale)
				basis.saved_ns += (double)step->ns * (1 - scenario->stack_scale[step->stack]);
			if ((scenario->stack_scale && scenario->stack_scale[step->stack] != 1) ||
			    (scenario->ways && scenario->ways[step->stack]) ||
			    (!works && waits && waits[step->stack] != 1))
				*(works ? &basis.sampled_ns : &basis.exact_ns) += (double)step->ns;
			else if (works &&
			         (!step->stack || (graph->run->calls.nodes[step->stack].flags & WP_NODE_CUT)))
				basis.stackless_ns += (double)step->ns;
		}
	return basis;
}

static double sampling_error(const struct wp_graph *graph, const struct basis *basis, double change,
                             GPtrArray *notes)
{
	const struct wp_run *run = graph->run;
	double period = (double)run->sample_period;
	/* An inferred edge is placed to within a period, each by itself. */
	double ns = MIN(change, period * sqrt((double)run->quality.inferred_edges));
	if (basis->sampled_ns <= 0 || period <= 0)
		return ns;
	double samples = MAX(1, basis->sampled_ns / period);
	double share = basis->sampled_ns / (basis->sampled_ns + basis->exact_ns);
	if (samples < FEW_SAMPLES && share > 0.5)
		WP_NOTE(notes, "The change rests on about %.0f samples. Record a longer run, or raise -F.",
		        samples);
	/* Of a gain that also comes from more threads, only the saved work rests on the samples. */
	double sampled_change =
		basis->saved_ns > 0 ? MIN(change * share, basis->saved_ns) : change * share;
	return hypot(ns, 2 * sampled_change / sqrt(samples));
}

/* The time of a lost sample went to the stacks beside it, which may have been any. */
static double lost_samples(const struct wp_graph *graph, const struct basis *basis, double change,
                           GPtrArray *notes)
{
	const struct wp_quality *quality = &graph->run->quality;
	double lost = (double)quality->lost[WP_LOSS_SAMPLES] * (double)graph->run->sample_period;
	double ns = basis->sampled_ns > 0 ? MIN(change * lost / basis->sampled_ns, lost) : 0;
	if (ns > WP_NOTABLE * (double)graph->run->wall)
		WP_NOTE(notes, "Samples were lost, which widens the range. Record again with a lower -F.");
	return ns;
}

static double gaps(const struct wp_graph *graph, double change, GPtrArray *notes)
{
	double wall = (double)MAX(graph->run->wall, 1);
	double blind =
		MIN(wall, (double)(graph->run->quality.unknown_ns + graph->model->unresolved_ns));
	if (blind > WP_NOTABLE * wall)
		WP_NOTE(
			notes,
			"Lost events, and waits whose end has no known cause, come to %.0f%% of the run. That "
			"time is replayed unchanged, and widens the range.",
			wp_percent_of_run(graph, blind));
	return blind * MIN(1, 2 * change / wall);
}

/* The gain that is missed where a pool's work came in rounds too short to be cut into tasks, and so
 * was replayed thread by thread: its workers would have shared the saving. */
static double unshared_gain(const struct wp_graph *graph, const struct wp_scenario *scenario,
                            const struct basis *basis, double gain, GPtrArray *notes)
{
	double wall = (double)MAX(graph->run->wall, 1);
	double ns = (basis->saved_ns / graph->model->cpus - gain) *
	            MIN(1, (double)graph->model->unpooled_ns / wall);
	if (ns <= 0 || (scenario->pessimistic & WP_RULE_BIT(WP_RULE_SHARED_QUEUE)))
		return 0;
	if (ns > WP_NOTABLE * wall)
		WP_NOTE(notes, "Some of a pool's work was replayed thread by thread. The low end of the "
		               "range takes its workers to share the saving.");
	return ns;
}

static void note_rules(const struct wp_variant *variant, const char *end, GPtrArray *notes)
{
	if (variant->stackless_changed) {
		WP_NOTE(notes,
		        "Some work has no stack, or only a part of one. The %s end of the range takes "
		        "it to change too.",
		        end);
		return;
	}
	g_autoptr(GString) text = g_string_new(NULL);
	for (enum wp_rule rule = 0; rule < WP_RULE_COUNT; rule++)
		if ((variant->optimistic | variant->pessimistic) & WP_RULE_BIT(rule))
			g_string_append_printf(text, " %s", wp_rule_assumption(rule));
	WP_NOTE(notes, "The %s end of the range is without these guesses, which --explain weighs:%s",
	        end, text->str);
}

/* Widens [`low`, `high`] to the replays with the doubts taken the other way. */
static void try_doubts(const struct wp_graph *graph, const struct wp_scenario *scenario,
                       const struct wp_outcome *outcome, const struct basis *basis, double *low,
                       double *high, GPtrArray *notes)
{
	double predicted = (double)outcome->ns;
	struct trials trials = {graph, scenario, .count = 0};
	/* Sharing ties threads together, which may hide what the other guesses are worth. */
	uint64_t optimistic = outcome->doubts.optimistic, sharing = WP_RULE_BIT(WP_RULE_SHARED_QUEUE);
	if (optimistic & ~sharing)
		trials.variants[trials.count++].optimistic = optimistic & ~sharing;
	if (optimistic & sharing)
		trials.variants[trials.count++].optimistic = optimistic | WP_RULE_BIT(WP_RULE_TASK_SIZE);
	if (outcome->doubts.pessimistic)
		trials.variants[trials.count++].pessimistic = outcome->doubts.pessimistic;
	if (scenario->stack_scale && basis->stackless_ns > WP_NOTABLE * predicted)
		trials.variants[trials.count++].stackless_changed = true;
	run_trials(&trials);
	for (size_t i = 0; i < trials.count; i++) {
		double ns = trials.ns[i] ? (double)trials.ns[i] : predicted;
		*low = MIN(*low, ns);
		*high = MAX(*high, ns);
		if (fabs(ns - predicted) > WP_NOTABLE * predicted)
			note_rules(&trials.variants[i], ns < predicted ? "low" : "high", notes);
	}
}

/* With fewer threads it is the recorded run that may have been slowed. Returns the time for which
 * the allowance would have led to that run's. */
static double deflated(double predicted, double recorded)
{
	double ratio = recorded / predicted;
	return recorded / (ratio + INFLATION_ALLOWANCE * (1 - ratio));
}

void wp_find_range(const struct wp_graph *graph, const struct wp_scenario *scenario,
                   const struct wp_outcome *outcome, struct wp_prediction *prediction,
                   GPtrArray *notes)
{
	double predicted = (double)outcome->ns, change = fabs(predicted - (double)graph->replayed_ns);
	double margin = wp_model_error(graph) + (double)outcome->pool_error_ns, low = predicted,
		   high = predicted;
	if (margin > WP_NOTABLE * (double)graph->run->wall)
		WP_NOTE(notes, "With nothing changed, the replay is %.1f%% off the recorded time.",
		        wp_percent_of_run(graph, margin));
	if (scenario->labels->len) {
		struct basis basis = find_basis(graph, scenario);
		try_doubts(graph, scenario, outcome, &basis, &low, &high, notes);
		double gain = (double)graph->replayed_ns - predicted;
		double unshared = unshared_gain(graph, scenario, &basis, gain, notes);
		low = MIN(low, predicted - unshared);
		/* For less overhead, the findings judge the caches by the loads and stores beside it. */
		if (scenario->unblended[WP_BLEND_TASKS])
			low = MIN(low, predicted - WARM_CACHE_ALLOWANCE * MIN(gain, basis.saved_ns));
		margin += sampling_error(graph, &basis, change, notes);
		margin += lost_samples(graph, &basis, change, notes);
		margin += gaps(graph, change, notes);
	}
	if (scenario->threads && outcome->ns > graph->replayed_ns)
		low = MIN(low, deflated(predicted, (double)graph->replayed_ns));
	if (scenario->threads)
		low -= wp_unreplayed_gain(graph->model, MIN(scenario->threads, outcome->cpus)) +
		       wp_contention_gain(graph->model, scenario->threads);
	if (outcome->cpus > graph->model->cpus || scenario->threads || scenario->ways ||
	    scenario->uncontended || scenario->jobs || scenario->balanced || scenario->unpinned)
		high = MAX(high, predicted + INFLATION_ALLOWANCE * change);
	/* However little the time changes, the work may run that much slower or faster in another team.
	 */
	if (wp_is_other_run(graph->model, scenario)) {
		low = MIN(low, predicted * (1 - INFLATION_ALLOWANCE));
		high = MAX(high, predicted * (1 + INFLATION_ALLOWANCE));
	}
	double overtaken = MIN(sqrt(outcome->overtaken_ns2), (double)graph->replayed_ns - high);
	high += MAX(0, overtaken);
	if (overtaken > WP_NOTABLE * predicted)
		WP_NOTE(notes,
		        "A lock is taken in a new order. Nothing shows how early its holder had taken "
		        "it; the high end of the range allows for the old order.");
	/* A small margin comes off nearly whole. One as large as the time halves it. */
	prediction->low_ns = low > 0 ? (uint64_t)(low - low * margin / (low + margin)) : 0;
	prediction->high_ns = (uint64_t)(high + margin);
}

static void count_uses(const struct wp_model *model, const struct wp_scenario *scenario,
                       uint64_t *uses)
{
	WP_EACH (edge, model->edges) {
		uses[edge->rule]++;
		uses[WP_RULE_TEAM_COSTS] += scenario->threads && edge->team;
	}
	uses[WP_RULE_TEAM_COSTS] += scenario->threads ? model->summed.n : 0;
	WP_EACH (load, model->loads)
		uses[load->rule] += scenario->balanced && scenario->balanced[load->site];
	WP_EACH (section, model->sections)
		uses[section->rule]++;
	WP_EACH (task, model->tasks)
		uses[task->rule]++;
	WP_EACH (pool, model->pools) {
		uses[pool->rule]++;
		uses[WP_RULE_TASK_ORDER] += pool->policy == WP_POLICY_STEALING;
	}
	for (uint32_t id = 1; id < model->run->n_threads; id++)
		WP_EACH (wait, model->waits[id])
			uses[wait->rule] +=
				wait->cause == WP_WAIT_INTERRUPTION || wait->rule == WP_RULE_KILLED_HELPER;
}

static int by_weight(const void *left, const void *right)
{
	const struct wp_reliance *a = left, *b = right;
	uint64_t a_width = a->high_ns - a->low_ns, b_width = b->high_ns - b->low_ns;
	return WP_COMPARE(b_width, a_width) ?: WP_COMPARE(b->waited_ns, a->waited_ns) ?: WP_COMPARE(a->rule, b->rule);
}

struct wp_reliances wp_explain_prediction(const struct wp_graph *graph,
                                          const struct wp_scenario *scenario)
{
	g_autoptr(WpOutcome) outcome = wp_simulate(graph, scenario, NULL);
	uint64_t uses[WP_RULE_COUNT] = {0};
	count_uses(graph->model, scenario, uses);
	struct wp_reliances reliances = {0};
	for (enum wp_rule rule = WP_RULE_OBSERVED + 1; rule < WP_RULE_COUNT; rule++) {
		if (!uses[rule])
			continue;
		struct trials trials = {graph, scenario, .count = 0};
		if (outcome->doubts.optimistic & WP_RULE_BIT(rule))
			trials.variants[trials.count++].optimistic = WP_RULE_BIT(rule);
		if (outcome->doubts.pessimistic & WP_RULE_BIT(rule))
			trials.variants[trials.count++].pessimistic = WP_RULE_BIT(rule);
		run_trials(&trials);
		struct wp_reliance *reliance = wp_reliances_add(
			&reliances, (struct wp_reliance){rule, uses[rule], outcome->waited_ns[rule],
		                                     outcome->ns, outcome->ns, trials.count > 0});
		for (size_t i = 0; i < trials.count; i++) {
			reliance->low_ns = MIN(reliance->low_ns, trials.ns[i] ?: outcome->ns);
			reliance->high_ns = MAX(reliance->high_ns, trials.ns[i]);
		}
	}
	WP_SORT(reliances, by_weight);
	return reliances;
}
