#include "analysis/scale/forecasts.h"

#include <string.h>

#include "analysis/replay/scaling.h"
#include "analysis/scale/inflated_run.h"
#include "analysis/scale/trend.h"

/* A run with one thread may show no pool. If the next count's shows none either, none will. */
#define SOURCES_TO_TRY 2
#define DEFAULT_REACH 4 /* times the largest count */

/* The ways in which a replay can give a run another thread count. */
enum resizing {
	BY_POOLS,
	BY_JOB_SLOTS,
	BY_CPUS, /* for a program that has the same threads at every count */
	RESIZING_COUNT
};

struct replayer {
	const struct wp_study *study;
	const struct wp_load_options *options;
	const struct wp_measurement *source;
	struct wp_run *run;
	struct wp_graph *graph;
};
typedef struct replayer Replayer;

static void replayer_clear(struct replayer *replayer)
{
	g_clear_pointer(&replayer->graph, wp_graph_free);
	g_clear_pointer(&replayer->run, wp_run_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Replayer, replayer_clear)

static bool load_source(struct replayer *replayer, const struct wp_measurement *source,
                        GError **error)
{
	if (replayer->source && replayer->source == source)
		return true;
	replayer_clear(replayer);
	replayer->source = source;
	replayer->run = wp_run_load(source->file, replayer->options, error);
	replayer->graph = replayer->run ? wp_graph_new(replayer->run) : NULL;
	return replayer->run;
}

static bool keeps_threads(const struct wp_study *study)
{
	return study->points.at->median->created == WP_LAST(study->points).median->created;
}

/* `inflated` is NULL for no inflation. */
static struct wp_estimate replay(const struct replayer *replayer, uint32_t threads, uint32_t cpus,
                                 const struct wp_inflated_run *inflated, GError **error)
{
	for (enum resizing way = BY_POOLS; way < RESIZING_COUNT; way++) {
		g_autoptr(WpScenario) scenario = wp_scenario_new(replayer->run);

		if (way == BY_CPUS &&
		    (!keeps_threads(replayer->study) || replayer->source->started < threads))
			break;
		if (way == BY_POOLS)
			wp_scenario_set_threads(scenario, threads);
		if (way == BY_JOB_SLOTS)
			wp_scenario_set_jobs(scenario, threads);
		wp_scenario_set_cpus(scenario, cpus);
		if (inflated)
			wp_scenario_inflate(scenario, inflated);
		g_autoptr(WpPrediction) prediction =
			wp_predict(replayer->graph, scenario, way == BY_POOLS ? error : NULL);
		if (prediction)
			return (struct wp_estimate){(double)prediction->predicted_ns,
			                            (double)prediction->low_ns, (double)prediction->high_ns};
	}
	return (struct wp_estimate){0};
}

/* A refusal's cause, without its "no forecast:" and its remedy, which are for what-if. */
static char *cause_of(const GError *refusal)
{
	const char *colon = strstr(refusal->message, ": ");
	const char *cause = colon ? colon + 2 : refusal->message;

	return g_strndup(cause, strcspn(cause, "\n"));
}

/* Threads that are in no pool, such as ranks, cannot be replayed in another number. The scaling
 * table has Amdahl's law for them, which needs a run with more than one. */
static struct wp_estimate look_up(const struct replayer *replayer, struct wp_scaling *table,
                                  uint32_t cpus)
{
	if (!table->n_points &&
	    (replayer->source->threads == 1 || !wp_scaling_compute(replayer->graph, table, NULL)))
		return (struct wp_estimate){0};
	for (const struct wp_scaling_point *point = table->points;
	     point < table->points + table->n_points; point++)
		if (point->cpus == cpus)
			return (struct wp_estimate){(double)point->ns, (double)point->ns,
			                            (double)point->high_ns};
	return (struct wp_estimate){0};
}

static void forecast_from_one_run(struct wp_study_forecasts *forecasts,
                                  const struct replayer *replayer)
{
	const struct wp_study_points *points = &replayer->study->points;
	struct wp_scaling table = {0};

	for (size_t i = 0; i < points->n; i++) {
		const struct wp_study_point *point = &points->at[i];
		uint32_t cpus = MIN(point->threads, point->median->cpus);
		g_autoptr(GError) refusal = NULL;

		if (point->threads == replayer->source->threads)
			continue;
		forecasts->one_run[i] = replay(replayer, point->threads, cpus, NULL, &refusal);
		if (forecasts->one_run[i].value <= 0)
			forecasts->one_run[i] = look_up(replayer, &table, cpus);
		if (forecasts->one_run[i].value > 0)
			forecasts->source = replayer->source->threads;
		else if (!forecasts->refusal && refusal)
			forecasts->refusal = cause_of(refusal);
	}
}

/* The replay knows the program's structure, such as a loop of few items. The trend knows overheads
 * that grow. So the estimate is the replay's, and the range holds both. */
static struct wp_extrapolation extrapolate(const struct replayer *replayer,
                                           const struct wp_inflated_run *inflated, uint32_t threads)
{
	struct wp_estimate wall = wp_extrapolate_trend(replayer->study, threads), replayed = {0};

	if (inflated)
		replayed = replay(replayer, threads, threads, inflated, NULL);
	if (replayed.value > 0)
		wall = (struct wp_estimate){replayed.value, MIN(wall.low, replayed.low),
		                            MAX(wall.high, replayed.high)};
	return (struct wp_extrapolation){threads, wall, replayed.value > 0};
}

struct wp_study_forecasts *wp_study_forecasts_new(const struct wp_study *study, uint32_t up_to,
                                                  const struct wp_load_options *options,
                                                  GError **error)
{
	g_autoptr(WpStudyForecasts) forecasts = g_new0(struct wp_study_forecasts, 1);
	g_auto(Replayer) replayer = {.study = study, .options = options};
	const struct wp_study_point *last = &WP_LAST(study->points);
	size_t sources = study->weak ? 0 : SOURCES_TO_TRY;

	forecasts->one_run = g_new0(struct wp_estimate, study->points.n);
	if (study->weak)
		forecasts->refusal = g_strdup("one run does not show how the work grows with the input");
	for (size_t i = 0; i < sources && !forecasts->source; i++) {
		if (!load_source(&replayer, study->points.at[i].median, error))
			return NULL;
		forecast_from_one_run(forecasts, &replayer);
	}
	if (forecasts->source)
		g_clear_pointer(&forecasts->refusal, g_free);
	if (last->threads > last->median->cpus)
		return g_steal_pointer(&forecasts);
	if (!study->weak && !load_source(&replayer, last->median, error))
		return NULL;
	up_to = up_to ?: MIN(DEFAULT_REACH * last->threads, WP_MAX_CPUS);
	g_autoptr(WpInflatedRun) inflated =
		replayer.graph ? wp_inflated_run_new(study, replayer.run, replayer.source) : NULL;
	for (uint32_t threads = last->threads; threads < up_to;) {
		threads = MIN(2 * threads, up_to);
		wp_extrapolations_add(&forecasts->beyond, extrapolate(&replayer, inflated, threads));
	}
	return g_steal_pointer(&forecasts);
}

void wp_study_forecasts_free(struct wp_study_forecasts *forecasts)
{
	if (!forecasts)
		return;
	g_free(forecasts->one_run);
	g_free(forecasts->refusal);
	wp_extrapolations_clear(&forecasts->beyond);
	g_free(forecasts);
}
