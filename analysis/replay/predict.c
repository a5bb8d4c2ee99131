/* A replay, with what stands around it: refusals, the range, and notes on what it cannot know.
 *
 * The range is a sum of bounds and rules of thumb, not a confidence interval. Its parts: the model
 * error of the unchanged replay; two standard errors of the samples that the change rests on; a
 * share of the change for inferred edges; time that was lost or unresolved; upwards, the tenures
 * of locks that lost their turn, added as independent errors; and, downwards, a
 * second replay without the guessed dependencies.
 */
#include <math.h>

#include "analysis/model/aside.h"
#include "analysis/replay/simulator.h"

#define MAX_UNKNOWN_SHARE 0.2
#define MAX_MODEL_ERROR 0.1
#define MAX_UNRESOLVED_SHARE 0.3
#define FEW_SAMPLES 30
/* How far off a change may be that rests wholly on inferred edges. */
#define INFERRED_ERROR 0.1
/* How much less more parallelism may gain, for sharing caches and memory. */
#define SHARING_LOSS 0.1
/* Of the gain from more CPUs: what threads may gain besides, once they stop evicting each other
 * from one CPU's caches. */
#define CACHE_RELIEF 0.35
/* Less than this share of the run deserves no note. */
#define NOTABLE 0.01

G_DEFINE_QUARK(wp_replay_error, wp_replay_error)

#define REFUSE(error, ...) \
	(g_set_error(error, WP_REPLAY_ERROR, WP_REPLAY_REFUSED, __VA_ARGS__), false)

/* The recorded time that a scenario changes. */
struct basis {
	double sampled_ns; /* running time, known by its samples */
	double exact_ns;
};

static double model_error(const struct wp_graph *graph)
{
	return fabs((double)graph->replayed_ns - (double)graph->run->wall);
}

static double percent_of_run(const struct wp_graph *graph, double ns)
{
	return 100 * ns / (double)MAX(graph->run->wall, 1);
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
		              percent_of_run(graph, (double)run->quality.unknown_ns));
	if (model_error(graph) > MAX_MODEL_ERROR * wall)
		return REFUSE(
			error,
			"no forecast: with nothing changed, the replay is %.0f%% off the recorded time\n"
			"The program waits in a way that is not modelled; critical-path still applies.",
			percent_of_run(graph, model_error(graph)));
	return true;
}

static struct basis find_basis(const struct wp_graph *graph, const struct wp_scenario *scenario)
{
	struct basis basis = {0};
	if (!scenario->stack_scale && !scenario->ways)
		return basis;
	for (uint32_t id = 1; id < graph->run->n_threads; id++)
		for (uint32_t i = 0; i < graph->programs[id].n_steps; i++) {
			const struct wp_step *step = &graph->programs[id].steps[i];
			if ((step->kind != WP_STEP_WORK && step->kind != WP_STEP_DELAY) || step->flags)
				continue;
			if ((scenario->stack_scale && scenario->stack_scale[step->stack] != 1) ||
			    (scenario->ways && scenario->ways[step->stack]))
				*(step->kind == WP_STEP_WORK ? &basis.sampled_ns : &basis.exact_ns) +=
					(double)step->ns;
		}
	return basis;
}

static bool balances_anything(const struct wp_graph *graph, const struct wp_scenario *scenario)
{
	for (uint32_t i = 1; i < graph->portions->len; i++)
		if (scenario->balanced[g_array_index(graph->portions, struct wp_portion, i).site])
			return true;
	return false;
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
	if (scenario->jobs && !graph->pools->len)
		return REFUSE(
			error, "no forecast for --jobs: no process was seen waiting for a job slot\n"
				   "With one job at a time, a slot cannot be told from a dependency. Record with "
				   "-j2 or more, and with more jobs than slots.");
	if (scenario->balanced && !balances_anything(graph, scenario))
		return REFUSE(error, "no forecast: no threads were seen to meet there with unequal work\n"
		                     "wallprof bottlenecks lists the places where they do.");
	if (scenario->cpus && scenario->cpus != graph->cpus &&
	    (double)graph->unresolved_ns > MAX_UNRESOLVED_SHARE * (double)graph->cpu_ns &&
	    (double)graph->unresolved_ns > MAX_UNRESOLVED_SHARE * (double)run->wall)
		return REFUSE(error, "no forecast for another number of CPUs: too much of the time is "
		                     "spinning that no known thread ended\n"
		                     "Record on the number of CPUs in question.");
	return true;
}

static void note(GPtrArray *notes, const char *format, ...) G_GNUC_PRINTF(2, 3);
static void note(GPtrArray *notes, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_ptr_array_add(notes, g_strdup_vprintf(format, arguments));
	va_end(arguments);
}

/* How far the prediction may be off either way, because of what the recording lacks. */
static double margin(const struct wp_graph *graph, const struct wp_scenario *scenario,
                     double change, GPtrArray *notes)
{
	const struct wp_run *run = graph->run;
	double wall = (double)MAX(run->wall, 1), ns = 0;

	struct basis basis = find_basis(graph, scenario);
	if (basis.sampled_ns > 0 && run->sample_period) {
		double samples = MAX(1, basis.sampled_ns / (double)run->sample_period);
		double share = basis.sampled_ns / (basis.sampled_ns + basis.exact_ns);
		ns += 2 * change * share / sqrt(samples);
		if (samples < FEW_SAMPLES && share > 0.5)
			note(notes, "The change rests on about %.0f samples. Record a longer run, or raise -F.",
			     samples);
	}
	ns += INFERRED_ERROR * change * MIN(1, (double)graph->inferred_ns / wall);
	if ((double)graph->inferred_ns > 10 * NOTABLE * wall)
		note(notes, "Who ended many of the waits was inferred, which widens the range.");

	double blind = MIN(wall, (double)(run->quality.unknown_ns + graph->unresolved_ns));
	ns += blind * MIN(1, 2 * change / wall);
	if (blind > NOTABLE * wall)
		note(notes,
		     "Lost events, and waits whose end has no known cause, come to %.0f%% of the run. That "
		     "time is replayed unchanged, and widens the range.",
		     percent_of_run(graph, blind));
	return ns;
}

static void note_assumptions(const struct wp_graph *graph, const struct wp_scenario *scenario,
                             const struct wp_outcome *outcome, GPtrArray *notes)
{
	if (outcome->cpus > graph->cpus || scenario->ways)
		note(notes,
		     "Work is taken to run no slower beside more work. Shared memory bandwidth, caches "
		     "and SMT siblings are not modelled.");
	if (outcome->cpus > graph->cpus && wp_outcome_threads(outcome) < outcome->cpus &&
	    !scenario->ways)
		note(notes,
		     "The replay has only the threads that the program started, and at most %u of them "
		     "work at once. If it would start more on %u CPUs, record it with that many.",
		     wp_outcome_threads(outcome), outcome->cpus);
	if (outcome->cpus < graph->cpus && graph->inferred_ns)
		note(notes,
		     "Threads that spin while they share a CPU may waste far more than is replayed.");
	if (scenario->jobs)
		note(notes,
		     "A job that started as soon as a slot came free is taken to need only a slot. If "
		     "it needed an earlier job's output, more jobs will gain less.");
	if (scenario->uncontended)
		note(notes, "The work under the lock is taken to stay, and to run side by side.");
	if ((double)graph->throttled_ns > NOTABLE * (double)graph->run->wall)
		note(notes, "A cgroup's CPU quota held the program back. That time shrinks with its work, "
		            "but not with more CPUs.");
	if (outcome->deadlocks)
		note(notes, "%u dependencies were dropped, since they led to a deadlock in the new order.",
		     outcome->deadlocks);
}

static void note_limits(const struct wp_graph *graph, const struct wp_prediction *prediction,
                        GPtrArray *notes)
{
	const struct wp_limit *top = &prediction->limits[0];
	if (prediction->n_limits && top->kind == WP_LIMIT_WAIT && top->reason == WP_REASON_TIMER &&
	    graph->run->n_threads > 2)
		note(notes,
		     "Sleeps keep their length and number. If they poll for another thread, the real "
		     "gain is larger.");
}

static void find_range(const struct wp_graph *graph, const struct wp_scenario *scenario,
                       const struct wp_outcome *outcome, struct wp_prediction *prediction,
                       GPtrArray *notes)
{
	double predicted = (double)outcome->ns, change = fabs(predicted - (double)graph->replayed_ns);
	double either_way = model_error(graph), low = predicted, high = predicted;
	if (model_error(graph) > NOTABLE * (double)graph->run->wall)
		note(notes, "With nothing changed, the replay is %.1f%% off the recorded time.",
		     percent_of_run(graph, model_error(graph)));
	if (scenario->labels->len)
		either_way += margin(graph, scenario, change, notes);
	if (outcome->cpus > graph->cpus || scenario->ways || scenario->uncontended || scenario->jobs ||
	    scenario->balanced || scenario->unpinned)
		high += SHARING_LOSS * change;
	if (scenario->labels->len && (double)outcome->guessed_ns > NOTABLE * predicted) {
		g_autoptr(WpOutcome) loose = wp_simulate(graph, scenario, WP_SIMULATE_NO_GUESSES);
		low = loose->abandoned ? low : MIN(low, (double)loose->ns);
		if (predicted - low > NOTABLE * predicted)
			note(notes,
			     "The prediction rests on joins, queues or locks that did not block in the "
			     "recording, and so were guessed. The low end of the range is without them.");
	}
	double overtaken = MIN(sqrt(outcome->overtaken_ns2), (double)graph->replayed_ns - high);
	high += MAX(0, overtaken);
	if (overtaken > NOTABLE * predicted)
		note(notes, "A lock is taken in a new order. Nothing shows how early its holder had taken "
		            "it; the high end of the range allows for the old order.");
	if (outcome->cpus > graph->cpus)
		low -= MIN(CACHE_RELIEF * change, CACHE_RELIEF * predicted);
	prediction->low_ns = (uint64_t)MAX(0, low - either_way);
	prediction->high_ns = (uint64_t)(high + either_way);
}

static char **null_ended(GPtrArray *strings)
{
	g_ptr_array_add(strings, NULL);
	return (char **)g_ptr_array_free(strings, false);
}

static struct wp_prediction *conclude(const struct wp_graph *graph,
                                      const struct wp_scenario *scenario,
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
		.recorded_cpus = graph->cpus,
	};
	for (uint32_t level = 1; outcome->ns && level < outcome->n_levels; level++)
		prediction->parallelism += level * (double)outcome->level_ns[level] / (double)outcome->ns;
	wp_find_limits(graph, outcome, prediction);

	GPtrArray *notes = g_ptr_array_new(), *changes = g_ptr_array_new();
	note_assumptions(graph, scenario, outcome, notes);
	if (scenario->labels->len)
		note_limits(graph, prediction, notes);
	find_range(graph, scenario, outcome, prediction, notes);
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
	g_autoptr(WpOutcome) outcome = wp_simulate(graph, scenario, WP_SIMULATE_TRACE);
	return conclude(graph, scenario, outcome, error);
}

struct wp_prediction *wp_predict_once(const struct wp_path *path, const struct wp_filter *filter,
                                      const struct wp_scenario *scenario, GError **error)
{
	g_autoptr(WpGraph) graph = wp_graph_build(scenario->run, path, filter, false);
	GThread *calibration = wp_aside_start(graph->run, wp_graph_calibrate, graph);
	g_autoptr(WpOutcome) outcome = wp_simulate(graph, scenario, WP_SIMULATE_TRACE);
	wp_aside_finish(&calibration);
	if (scenario->labels->len && !has_basis(graph, scenario, error))
		return NULL;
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
