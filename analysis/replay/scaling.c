#include "analysis/replay/scaling.h"

#include "analysis/replay/batch.h"
#include "analysis/replay/simulator.h"

#define MOST_CPUS 256

static bool finished(const struct wp_outcome *outcome, GError **error)
{
	if (outcome->abandoned)
		g_set_error_literal(
			error, WP_REPLAY_ERROR, WP_REPLAY_REFUSED,
			"no forecast for another number of CPUs: the replay keeps running into deadlocks\n"
			"Record on the number of CPUs in question.");
	return !outcome->abandoned;
}

/* The first goes through wp_predict(), which knows when the number of CPUs cannot be changed. */
static void replay_point(const struct wp_graph *graph, void *points, size_t index, GError **error)
{
	struct wp_scaling_point *point = ((struct wp_scaling_point **)points)[index];
	g_autoptr(WpScenario) scenario = wp_scenario_new(graph->run);
	wp_scenario_set_cpus(scenario, point->cpus);
	if (index == 0) {
		g_autoptr(WpPrediction) prediction = wp_predict(graph, scenario, error);
		point->ns = prediction ? prediction->predicted_ns : 0;
		return;
	}
	g_autoptr(WpOutcome) outcome = wp_simulate(graph, scenario, NULL);
	if (finished(outcome, error))
		point->ns = outcome->ns;
}

bool wp_scaling_compute(const struct wp_graph *graph, struct wp_scaling *scaling, GError **error)
{
	if (!wp_graph_is_sound(graph, error))
		return false;
	g_autoptr(WpOutcome) unlimited = wp_simulate_unlimited(graph);
	if (!finished(unlimited, error))
		return false;
	*scaling = (struct wp_scaling){
		.span_ns = unlimited->ns,
		.serial_ns = unlimited->serial_ns,
		.threads = wp_outcome_threads(unlimited),
		.recorded_cpus = graph->model->cpus,
	};
	struct wp_scaling_point *replayed[WP_MAX_SCALING_POINTS];
	size_t n_replayed = 0;
	for (uint32_t cpus = 1; cpus <= MOST_CPUS; cpus++) {
		if ((cpus & (cpus - 1)) && cpus != scaling->threads && cpus != graph->model->cpus)
			continue;
		struct wp_scaling_point *point = &scaling->points[scaling->n_points++];
		point->cpus = cpus;
		point->extrapolated = cpus > scaling->threads && cpus != graph->model->cpus;
		if (point->extrapolated)
			point->ns = scaling->serial_ns +
			            (scaling->span_ns - scaling->serial_ns) / cpus * scaling->threads;
		else if (cpus == graph->model->cpus)
			point->ns = graph->replayed_ns;
		else
			replayed[n_replayed++] = point;
	}
	if (!wp_replay_each(graph, replay_point, replayed, n_replayed, error))
		return false;
	if (scaling->points[0].ns)
		scaling->serial_fraction =
			MIN(1, (double)scaling->serial_ns / (double)scaling->points[0].ns);
	return true;
}
