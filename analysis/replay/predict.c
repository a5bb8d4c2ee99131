/* A replay, with what stands around it: refusals, and notes on what it cannot know. */
#include "analysis/replay/compile.h"
#include "analysis/replay/limits.h"
#include "analysis/replay/range.h"
#include "analysis/replay/teams.h"
#include "analysis/replay/twins.h"
#include "base/parallel.h"

/* Beyond these shares of the run, a range would be too wide to be of use. */
#define MAX_UNKNOWN_SHARE 0.2
#define MAX_MODEL_ERROR 0.1
#define MAX_UNRESOLVED_SHARE 0.3

G_DEFINE_QUARK(wp_replay_error, wp_replay_error)

#define REFUSE(error, ...) \
	(g_set_error(error, WP_REPLAY_ERROR, WP_REPLAY_REFUSED, __VA_ARGS__), false)

struct wp_graph *wp_graph_new_within(const struct wp_run *run, const struct wp_path *path,
                                     const struct wp_filter *filter)
{
	struct wp_graph *graph = wp_compile_graph(run, path, filter);
	g_autoptr(WpOutcome) unchanged = wp_simulate(graph, NULL, NULL);
	graph->replayed_ns = unchanged->ns;
	return graph;
}

struct wp_graph *wp_graph_new(const struct wp_run *run)
{
	return wp_graph_new_within(run, NULL, NULL);
}

bool wp_graph_is_sound(const struct wp_graph *graph, GError **error)
{
	const struct wp_run *run = graph->run;
	double wall = (double)run->wall;
	if (run->n_threads > 2 && (wp_run_lacks(run, "switches") || wp_run_lacks(run, "wakeups")))
		return REFUSE(error,
		              "no forecast: the recording does not show which thread waited for which\n"
		              "Record again with the bpf backend.");
	if ((double)run->quality.unknown_ns > MAX_UNKNOWN_SHARE * wall)
		return REFUSE(error,
		              "no forecast: nothing is known of %.0f%% of the run\n"
		              "Record again, without pausing or losing events.",
		              wp_percent_of_run(graph, (double)run->quality.unknown_ns));
	if (wp_model_error(graph) > MAX_MODEL_ERROR * wall)
		return REFUSE(
			error,
			"no forecast: with nothing changed, the replay is %.0f%% off the recorded time\n"
			"The program waits in a way that is not modelled; critical-path still applies.",
			wp_percent_of_run(graph, wp_model_error(graph)));
	return true;
}

bool wp_graph_scales(const struct wp_graph *graph, GError **error)
{
	double unresolved = (double)graph->model->unresolved_ns;
	if (unresolved > MAX_UNRESOLVED_SHARE * (double)MAX(graph->cpu_ns, graph->run->wall))
		return REFUSE(error, "no forecast for another number of CPUs: too much of the time is "
		                     "spinning that no known thread ended\n"
		                     "Record on the number of CPUs in question.");
	return true;
}

static bool balances_anything(const struct wp_model *model, const struct wp_scenario *scenario)
{
	WP_EACH (load, model->loads)
		if (scenario->balanced[load->site])
			return true;
	WP_EACH (task, model->tasks)
		if (task->schedule && scenario->balanced[task->site])
			return true;
	return false;
}

static bool reschedules_anything(const struct wp_model *model, const struct wp_scenario *scenario)
{
	WP_EACH (task, model->tasks)
		if (task->schedule && scenario->schedules[task->site].kind)
			return true;
	return false;
}

static bool has_resizable_pool(const struct wp_model *model)
{
	WP_EACH (pool, model->pools)
		if (pool->resizable)
			return true;
	return model->summed.n;
}

static bool has_basis(const struct wp_graph *graph, const struct wp_scenario *scenario,
                      GError **error)
{
	const struct wp_run *run = graph->run;
	if (!wp_graph_is_sound(graph, error))
		return false;
	if ((scenario->stack_scale || scenario->ways) && wp_run_lacks(run, "samples"))
		return REFUSE(error,
		              "no forecast: the recording has no samples to tell where the time went\n"
		              "Record again with sampling on.");
	if (scenario->jobs && !wp_has_job_slots(graph->model))
		return REFUSE(
			error, "no forecast for --jobs: no process was seen waiting for a job slot\n"
				   "With one job at a time, a slot cannot be told from a dependency. Record with "
				   "-j2 or more, and with more jobs than slots.");
	if (scenario->threads && !has_resizable_pool(graph->model))
		return REFUSE(
			error, "no forecast for --threads: no pool of threads whose size can change was seen\n"
				   "--cpus keeps the threads that the program started, and 'wallprof scale' "
				   "measures other counts.");
	if (scenario->schedules && !reschedules_anything(graph->model, scenario))
		return REFUSE(error, "no forecast for --schedule: no loop there was recorded call by call\n"
		                     "'wallprof openmp' lists the loops and their lines.");
	if (scenario->balanced && !balances_anything(graph->model, scenario))
		return REFUSE(error, "no forecast: no threads were seen to meet there with unequal work\n"
		                     "wallprof bottlenecks lists the places where they do.");
	return !scenario->cpus || scenario->cpus == graph->model->cpus || wp_graph_scales(graph, error);
}

static void note_assumptions(const struct wp_graph *graph, const struct wp_scenario *scenario,
                             const struct wp_outcome *outcome, GPtrArray *notes)
{
	wp_note_teams(graph, scenario, notes);
	if (scenario->inflated)
		WP_NOTE(notes, "Work inflates as in the study. Past its largest count that is a trend, and "
		               "the range goes from no more inflation to no more gain in those functions.");
	else if (outcome->cpus > graph->model->cpus || scenario->ways || scenario->threads)
		WP_NOTE(notes,
		        "Work is taken to run no slower beside more work. Shared memory bandwidth, caches "
		        "and SMT siblings are not modelled: measure them with 'wallprof scale', and give "
		        "--study.");
	if (outcome->cpus > graph->model->cpus && wp_outcome_threads(outcome) < outcome->cpus &&
	    !scenario->ways && !scenario->threads && !scenario->jobs)
		WP_NOTE(notes,
		        "The replay has only the threads that the program started, and at most %u of them "
		        "work at once. If it would start more on %u CPUs, record it with that many.",
		        wp_outcome_threads(outcome), outcome->cpus);
	if (outcome->cpus < graph->model->cpus && graph->run->quality.inferred_edges &&
	    !scenario->threads)
		WP_NOTE(notes,
		        "Threads that spin while they share a CPU may waste far more than is replayed.");
	if (scenario->uncontended)
		WP_NOTE(notes, "The work under the lock is taken to stay, and to run side by side.");
	if ((double)graph->throttled_ns > WP_NOTABLE * (double)graph->run->wall)
		WP_NOTE(notes,
		        "A cgroup's CPU quota held the program back. That time shrinks with its work, "
		        "but not with more CPUs.");
	if (graph->model->cut_off)
		WP_NOTE(notes, "A time limit cut the run off. This is how soon it would have got as far.");
	if (outcome->deadlocks)
		WP_NOTE(notes,
		        "%u dependencies were dropped, since they led to a deadlock in the new order.",
		        outcome->deadlocks);
}

static char **null_ended(GPtrArray *strings)
{
	g_ptr_array_add(strings, NULL);
	return (char **)g_ptr_array_free(strings, false);
}

static struct wp_prediction *begin_prediction(const struct wp_graph *graph,
                                              const struct wp_outcome *outcome, GError **error)
{
	if (outcome->abandoned) {
		g_set_error(
			error, WP_REPLAY_ERROR, WP_REPLAY_REFUSED,
			"no forecast: the replay keeps running into deadlocks\n"
			"The program waits in a way that is not modelled; critical-path still applies.");
		return NULL;
	}
	struct wp_prediction *prediction = g_new(struct wp_prediction, 1);
	*prediction = (struct wp_prediction){
		.wall_ns = graph->run->wall,
		.replayed_ns = graph->replayed_ns,
		.predicted_ns = outcome->ns,
		.cpus = outcome->cpus,
		.recorded_cpus = graph->model->cpus,
	};
	return prediction;
}

static struct wp_prediction *conclude(const struct wp_graph *graph,
                                      const struct wp_scenario *scenario,
                                      const struct wp_outcome *outcome, GError **error)
{
	struct wp_prediction *prediction = begin_prediction(graph, outcome, error);
	if (!prediction)
		return NULL;
	prediction->parallelism = wp_outcome_work(outcome) / (double)MAX(outcome->ns, 1);
	wp_find_limits(graph, outcome, prediction);

	GPtrArray *notes = g_ptr_array_new(), *changes = g_ptr_array_new();
	note_assumptions(graph, scenario, outcome, notes);
	wp_find_range(graph, scenario, outcome, prediction, notes);
	for (uint32_t i = 0; i < scenario->labels->len; i++)
		g_ptr_array_add(changes, g_strdup(scenario->labels->pdata[i]));
	prediction->notes = null_ended(notes);
	prediction->changes = null_ended(changes);
	return prediction;
}

struct wp_prediction *wp_predict(const struct wp_graph *graph, const struct wp_scenario *scenario,
                                 GError **error)
{
	if (scenario->labels->len && !has_basis(graph, scenario, error))
		return NULL;
	g_autoptr(WpOutcome) outcome =
		wp_simulate(graph, scenario, &(struct wp_variant){.traced = true});
	return conclude(graph, scenario, outcome, error);
}

struct wp_prediction *wp_predict_time(const struct wp_graph *graph,
                                      const struct wp_scenario *scenario, uint64_t wanted_ns,
                                      GError **error)
{
	if (!has_basis(graph, scenario, error))
		return NULL;
	g_autoptr(WpOutcome) outcome = wp_simulate(graph, scenario, NULL);
	g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
	struct wp_prediction *prediction = begin_prediction(graph, outcome, error);
	if (prediction && outcome->ns < wanted_ns)
		wp_find_range(graph, scenario, outcome, prediction, notes);
	return prediction;
}

/* The unchanged replay and the changed one, which run side by side. */
struct replay_pair {
	const struct wp_graph *graph;
	const struct wp_scenario *scenarios[2];
	struct wp_outcome *outcomes[2];
};

static void replay_one(void *context, size_t index, G_GNUC_UNUSED unsigned worker)
{
	struct replay_pair *pair = context;
	pair->outcomes[index] = wp_simulate(pair->graph, pair->scenarios[index],
	                                    &(struct wp_variant){.traced = pair->scenarios[index]});
}

struct wp_prediction *wp_predict_once(const struct wp_path *path, const struct wp_filter *filter,
                                      const struct wp_scenario *scenario,
                                      struct wp_reliances *reliances, GError **error)
{
	g_autoptr(WpGraph) graph = wp_compile_graph(scenario->run, path, filter);
	struct replay_pair pair = {graph, .scenarios = {scenario, NULL}};
	wp_parallel_for(2, wp_workers_for(graph->run->quality.events, 2), replay_one, &pair);
	g_autoptr(WpOutcome) outcome = pair.outcomes[0], unchanged = pair.outcomes[1];
	graph->replayed_ns = unchanged->ns;
	if (scenario->labels->len && !has_basis(graph, scenario, error))
		return NULL;
	if (reliances)
		*reliances = wp_explain_prediction(graph, scenario);
	return conclude(graph, scenario, outcome, error);
}

void wp_prediction_free(struct wp_prediction *prediction)
{
	if (!prediction)
		return;
	g_strfreev(prediction->changes);
	g_strfreev(prediction->notes);
	g_free(prediction);
}
