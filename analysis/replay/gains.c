#include "analysis/replay/gains.h"

#include <math.h>

#include "analysis/replay/batch.h"
#include "base/keys.h"

/* The share of the run by which a curve's middle may miss a straight line. */
#define STRAIGHT 0.005

struct job {
	uint32_t function;
	struct wp_gain_point *point;
};

static double importance(const struct wp_profile *profile, uint32_t function)
{
	return MAX(profile->functions[function].own.wall, profile->functions[function].own.path);
}

static int compare_importance(const void *left, const void *right, void *profile)
{
	double a = importance(profile, *(const uint32_t *)left);
	double b = importance(profile, *(const uint32_t *)right);
	return WP_COMPARE(b, a);
}

static GArray *find_candidates(const struct wp_run *run, const struct wp_profile *profile)
{
	GArray *functions = g_array_new(false, false, sizeof(uint32_t));
	for (uint32_t function = 0; function < run->calls.n_functions; function++)
		if (run->calls.functions[function].code != WP_CODE_MARKER &&
		    importance(profile, function) >= MAX(profile->total[0].wall / 100, 1))
			g_array_append_val(functions, function);
	g_array_sort_with_data(functions, compare_importance, (void *)profile);
	return functions;
}

static void replay_point(const struct wp_graph *graph, void *jobs, size_t index, GError **error)
{
	const struct job *job = (struct job *)jobs + index;
	double removed = job->point->removed;
	g_autoptr(WpScenario) scenario = wp_scenario_new(graph->run);
	wp_scenario_speed_up_function(scenario, job->function,
	                              removed < 1 ? 1 / (1 - removed) : INFINITY);
	g_autoptr(WpPrediction) prediction = wp_predict(graph, scenario, error);
	if (prediction)
		*job->point = (struct wp_gain_point){removed, prediction->predicted_ns, prediction->low_ns,
		                                     prediction->high_ns};
}

/* The run takes as long as its longest path, so a curve bends only one way, and shows it in its
 * middle. */
static bool bends(const struct wp_gain_curve *curve)
{
	double start = (double)curve->replayed_ns;
	double middle = (double)curve->points[0].predicted_ns,
		   end = (double)curve->points[1].predicted_ns;
	return fabs(middle - (start + end) / 2) > STRAIGHT * start;
}

/* Gives two more points to each curve that needs them. */
static bool add_points(const struct wp_graph *graph, GArray *curves, double first, double second,
                       GError **error)
{
	g_autoptr(GArray) jobs = g_array_new(false, false, sizeof(struct job));
	for (guint i = 0; i < curves->len; i++) {
		struct wp_gain_curve *curve = &g_array_index(curves, struct wp_gain_curve, i);
		if (curve->n_points && graph->run->quality.events >= WP_MANY_EVENTS && !bends(curve))
			continue;
		for (int k = 0; k < 2; k++) {
			struct job job = {curve->function, &curve->points[curve->n_points++]};
			job.point->removed = k ? second : first;
			g_array_append_val(jobs, job);
		}
	}
	return wp_replay_each(graph, replay_point, jobs->data, jobs->len, error);
}

static int by_removed(const void *left, const void *right)
{
	const struct wp_gain_point *a = left, *b = right;
	return WP_COMPARE(a->removed, b->removed);
}

GArray *wp_gain_curves_new(const struct wp_run *run, const struct wp_graph *graph,
                           const struct wp_profile *profile, uint32_t limit, GError **error)
{
	g_autoptr(GArray) functions = find_candidates(run, profile);
	g_autoptr(GArray) curves = g_array_new(false, false, sizeof(struct wp_gain_curve));
	for (guint i = 0; i < MIN(limit, functions->len); i++) {
		struct wp_gain_curve curve = {g_array_index(functions, uint32_t, i),
		                              .replayed_ns = graph->replayed_ns};
		g_array_append_val(curves, curve);
	}
	if (!add_points(graph, curves, 0.5, 1, error) || !add_points(graph, curves, 0.25, 0.75, error))
		return NULL;
	for (guint i = 0; i < curves->len; i++) {
		struct wp_gain_curve *curve = &g_array_index(curves, struct wp_gain_curve, i);
		qsort(curve->points, curve->n_points, sizeof(*curve->points), by_removed);
	}
	return g_steal_pointer(&curves);
}
