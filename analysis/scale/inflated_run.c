#include "analysis/scale/inflated_run.h"

#include "analysis/replay/scenario.h"
#include "analysis/scale/checks.h"
#include "analysis/summary/overheads.h"

struct inflated_function {
	const char *name;
	bool *stacks; /* by node: its work in this run */
};
WP_DEFINE_ARRAY(inflated_functions, struct inflated_function)

struct wp_inflated_run {
	const struct wp_study *study;
	const struct wp_run *run;
	uint32_t recorded; /* threads that worked at once */
	uint32_t started;  /* that would, with a CPU each */
	struct inflated_functions functions;
};

/* NULL if the run has none. */
static bool *stacks_of_work(const struct wp_own_code *own, const uint8_t *overheads,
                            const char *function)
{
	g_autofree bool *stacks = g_new0(bool, own->run->calls.n_nodes);
	bool any = false;

	for (uint32_t id = 0; id < own->run->calls.n_nodes; id++) {
		stacks[id] = (!overheads[id] || overheads[id] >= WP_OVERHEAD_ATOMIC) &&
		             g_str_equal(wp_scale_function_name(own, id), function);
		any |= stacks[id];
	}
	return any ? g_steal_pointer(&stacks) : NULL;
}

struct wp_inflated_run *wp_inflated_run_new(const struct wp_study *study, const struct wp_run *run,
                                            const struct wp_measurement *measurement)
{
	g_autoptr(GPtrArray) names = wp_inflated_functions(study);
	g_autoptr(WpOwnCode) own = wp_own_code_new(run);
	g_autofree uint8_t *overheads = wp_overheads_by_stack(run);
	struct wp_inflated_run *inflated = g_new(struct wp_inflated_run, 1);

	*inflated = (struct wp_inflated_run){study, run, MIN(measurement->threads, run->cpus),
	                                     .started = measurement->started};
	for (unsigned i = 0; i < names->len; i++) {
		bool *stacks = stacks_of_work(own, overheads, names->pdata[i]);

		if (stacks)
			inflated_functions_add(&inflated->functions,
			                       (struct inflated_function){names->pdata[i], stacks});
	}
	return inflated;
}

struct wp_inflated_run *wp_inflated_run_check(const struct wp_study *study,
                                              const struct wp_run *run, const struct wp_path *path,
                                              const char *file, GError **error)
{
	g_autoptr(WpMeasurement) measurement = wp_measure(run, path, file, 0);

	if (!wp_measurements_match(study->points.at->median, measurement, error))
		return NULL;
	return wp_inflated_run_new(study, run, measurement);
}

void wp_inflated_run_free(struct wp_inflated_run *inflated)
{
	if (!inflated)
		return;
	WP_EACH (function, inflated->functions)
		g_free(function->stacks);
	inflated_functions_clear(&inflated->functions);
	g_free(inflated);
}

static double factor_of(const struct wp_inflated_run *inflated, const char *function,
                        uint32_t threads, enum wp_trend trend)
{
	return wp_inflation_at(inflated->study, function, threads, trend) /
	       wp_inflation_at(inflated->study, function, inflated->recorded, trend);
}

static uint32_t threads_of(const struct wp_inflated_run *inflated,
                           const struct wp_scenario *scenario)
{
	uint32_t cpus = scenario->cpus ?: scenario->threads ?: inflated->run->cpus;
	uint32_t workers = MAX(scenario->threads, scenario->jobs);

	if (!workers)
		workers = cpus > inflated->run->cpus ? inflated->started : inflated->recorded;
	return MIN(workers, cpus);
}

/* Replaces the inflation of trend `*before`, unless that is NULL, by that of `trend`. */
static void inflate(struct wp_scenario *scenario, const struct wp_inflated_run *inflated,
                    const enum wp_trend *before, enum wp_trend trend)
{
	uint32_t threads = threads_of(inflated, scenario);

	scenario->inflated = true;
	WP_EACH (function, inflated->functions) {
		double factor = factor_of(inflated, function->name, threads, trend) /
		                (before ? factor_of(inflated, function->name, threads, *before) : 1);
		g_autofree char *label = g_strdup_printf("%s taking %.2fx as long", function->name, factor);

		if (factor != 1)
			wp_scenario_speed_up_overhead(scenario, function->stacks, 1 / factor, label);
	}
}

void wp_scenario_inflate(struct wp_scenario *scenario, const struct wp_inflated_run *inflated)
{
	inflate(scenario, inflated, NULL, WP_TREND_LINEAR);
}

struct wp_prediction *wp_predict_inflated(const struct wp_inflated_run *inflated,
                                          const struct wp_path *path, struct wp_scenario *scenario,
                                          struct wp_reliances *reliances, GError **error)
{
	bool is_beyond = threads_of(inflated, scenario) > WP_LAST(inflated->study->points).threads;

	wp_scenario_inflate(scenario, inflated);
	struct wp_prediction *prediction = wp_predict_once(path, NULL, scenario, reliances, error);
	if (!prediction || !is_beyond || !inflated->functions.n)
		return prediction;

	for (enum wp_trend trend = WP_TREND_LINEAR; trend < WP_TREND_SATURATED; trend++) {
		inflate(scenario, inflated, &trend, trend + 1);
		g_autoptr(WpPrediction) other = wp_predict_once(path, NULL, scenario, NULL, NULL);

		if (other) {
			prediction->low_ns = MIN(prediction->low_ns, other->low_ns);
			prediction->high_ns = MAX(prediction->high_ns, other->high_ns);
		}
	}
	return prediction;
}

static double *factors_by_stack(const void *context, uint32_t threads, bool worst)
{
	const struct wp_inflated_run *inflated = context;
	uint32_t count = inflated->run->calls.n_nodes;
	double *factors = g_new(double, count);

	for (uint32_t id = 0; id < count; id++)
		factors[id] = 1;
	WP_EACH (function, inflated->functions) {
		double factor = factor_of(inflated, function->name, threads,
		                          worst ? WP_TREND_SATURATED : WP_TREND_LINEAR);

		for (uint32_t id = 0; id < count; id++)
			factors[id] *= function->stacks[id] ? factor : 1;
	}
	return factors;
}

struct wp_scaling_inflation wp_inflation_for_scaling(const struct wp_inflated_run *inflated)
{
	if (!inflated)
		return (struct wp_scaling_inflation){0};
	return (struct wp_scaling_inflation){factors_by_stack, inflated,
	                                     WP_LAST(inflated->study->points).threads};
}
