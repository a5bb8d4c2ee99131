/* Predictions: the run's model is compiled into a graph once, and replayed for each scenario.
 *
 * analysis/replay/graph.h says what the graph holds, and simulator.h how it is replayed.
 */
#pragma once

#include "analysis/model/model.h"
#include "analysis/summary/locks.h"

typedef struct wp_graph WpGraph;

/* Takes time and memory in proportion to the run, which must outlive the graph. */
struct wp_graph *wp_graph_new(const struct wp_run *run);
/* The same, but a scenario changes lengths only in what `filter` selects. */
struct wp_graph *wp_graph_new_within(const struct wp_run *run, const struct wp_path *path,
                                     const struct wp_filter *filter);
void wp_graph_free(struct wp_graph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpGraph, wp_graph_free)

/* A set of changes. A new one changes nothing. Factors are positive and may be INFINITY; those
 * that meet on one stretch of time multiply. Each change has a `label` for people, such as
 * "solve 2x faster", which is copied. Masks are read at once and not kept. */
typedef struct wp_scenario WpScenario;

struct wp_scenario *wp_scenario_new(const struct wp_run *run);
void wp_scenario_free(struct wp_scenario *scenario);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpScenario, wp_scenario_free)

#define WP_MAX_JOBS 1000000

/* The work, sleep and I/O of one function and its callees. */
void wp_scenario_speed_up_function(struct wp_scenario *scenario, uint32_t function, double factor);
/* The same for the nodes that `stacks` marks and all below them. */
void wp_scenario_speed_up(struct wp_scenario *scenario, const bool *stacks, double factor,
                          const char *label);
/* The same for the marked nodes alone: a runtime's overhead is not the tasks that it calls. */
void wp_scenario_speed_up_overhead(struct wp_scenario *scenario, const bool *stacks, double factor,
                                   const char *label);
/* What the OpenMP hooks measured forks, joins and barriers to cost, which no stack holds. */
void wp_scenario_speed_up_barriers(struct wp_scenario *scenario, double factor);
/* The work of the threads that `threads` marks. */
void wp_scenario_speed_up_threads(struct wp_scenario *scenario, const bool *threads, double factor,
                                  const char *label);
/* Waits of one kind that no thread of the program ended, at or below `stacks` unless it is NULL. */
void wp_scenario_shorten_waits(struct wp_scenario *scenario, enum wp_reason reason,
                               const bool *stacks, double factor, const char *label);
/* The work at or below `stacks` is spread over as many as `ways` CPUs, if they are free. */
void wp_scenario_parallelize(struct wp_scenario *scenario, const bool *stacks, uint32_t ways,
                             const char *label);
/* No rank waits for a message at or below `stacks`. */
void wp_scenario_overlap(struct wp_scenario *scenario, const bool *stacks, const char *label);
/* A job, which is a task of the model, gets a slot ahead of all others that could start with it. */
void wp_scenario_start_first(struct wp_scenario *scenario, uint32_t task, const char *label);
/* Nobody waits for the lock. */
void wp_scenario_uncontend(struct wp_scenario *scenario, const struct wp_lock *lock);
/* Threads get equal work ahead of the barriers and joins, and in the loops, at or below `stacks`.
 */
void wp_scenario_balance(struct wp_scenario *scenario, const bool *stacks, const char *label);
/* The loops at or below `stacks` run under another schedule. `chunk` is 0 for its default. */
void wp_scenario_set_schedule(struct wp_scenario *scenario, const bool *stacks,
                              enum wp_schedule kind, uint64_t chunk, const char *label);
/* Each resizable pool has `threads` workers, on as many CPUs unless those are set too. */
void wp_scenario_set_threads(struct wp_scenario *scenario, uint32_t threads);
/* Settles whether the threads of inferred pools share their work. */
void wp_scenario_settle_pools(struct wp_scenario *scenario, bool shared);
void wp_scenario_set_cpus(struct wp_scenario *scenario, uint32_t cpus);
void wp_scenario_set_jobs(struct wp_scenario *scenario, uint32_t jobs);
/* Every thread may run on every CPU. */
void wp_scenario_unpin(struct wp_scenario *scenario);
/* No other program takes a CPU. */
void wp_scenario_idle_machine(struct wp_scenario *scenario);

enum wp_limit_kind {
	WP_LIMIT_WORK, /* `function` runs */
	WP_LIMIT_WAIT, /* `function` waits for `reason` */
	WP_LIMIT_LOCK, /* `function` runs and holds `object`, which others wait for */
	WP_LIMIT_CPUS, /* waiting for a CPU */
};

/* A part of the critical path of the replayed run. */
struct wp_limit {
	enum wp_limit_kind kind;
	enum wp_reason reason;
	uint32_t function, resource, object; /* `object` is the resource's */
	uint64_t ns;
};

#define WP_MAX_LIMITS 4

struct wp_prediction {
	uint64_t wall_ns;      /* as recorded */
	uint64_t replayed_ns;  /* replayed with no change: its distance from `wall_ns` is model error */
	uint64_t predicted_ns; /* replayed with the changes, and not corrected by that error */
	uint64_t low_ns, high_ns;
	uint32_t cpus, recorded_cpus;
	double parallelism;
	struct wp_limit limits[WP_MAX_LIMITS]; /* longest first */
	uint32_t n_limits;
	char **changes; /* NULL-ended labels */
	char **notes;   /* NULL-ended sentences: what was assumed, and what widened the range */
};
typedef struct wp_prediction WpPrediction;

#define WP_REPLAY_ERROR (wp_replay_error_quark())
GQuark wp_replay_error_quark(void);
enum wp_replay_error {
	WP_REPLAY_REFUSED
};

/* Fails, with the reason and the remedy, where the recording gives a forecast no basis. */
struct wp_prediction *wp_predict(const struct wp_graph *graph, const struct wp_scenario *scenario,
                                 GError **error);
/* The same and sooner, with only the times set. The range is found only if the run would take less
 * than `wanted_ns`. */
struct wp_prediction *wp_predict_time(const struct wp_graph *graph,
                                      const struct wp_scenario *scenario, uint64_t wanted_ns,
                                      GError **error);
void wp_prediction_free(struct wp_prediction *prediction);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpPrediction, wp_prediction_free)

/* Fails, as wp_predict() does, if no forecast at all can rest on this graph. */
bool wp_graph_is_sound(const struct wp_graph *graph, GError **error);

/* Fails if a sound graph still gives no forecast for another number of CPUs. */
bool wp_graph_scales(const struct wp_graph *graph, GError **error);

/* How much a prediction rests on one inference rule. */
struct wp_reliance {
	enum wp_rule rule;
	uint64_t uses;      /* the edges, sections, tasks and pools that it made */
	uint64_t waited_ns; /* at those in the replay, summed over threads */
	/* The prediction with the rule's doubtful conclusions taken the other way, if `doubted`. */
	uint64_t low_ns, high_ns;
	bool doubted;
};
WP_DEFINE_ARRAY(wp_reliances, struct wp_reliance)

/* wp_predict() for one scenario alone, and sooner than with a graph from wp_graph_new_within().
 * Unless `reliances` is NULL, it gets the rules that the model used, the weightiest first. */
struct wp_prediction *wp_predict_once(const struct wp_path *path, const struct wp_filter *filter,
                                      const struct wp_scenario *scenario,
                                      struct wp_reliances *reliances, GError **error);
