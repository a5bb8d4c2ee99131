/* The model, compiled into what the simulator runs: a small program for each thread and each task.
 *
 * A program holds work and sleeps with their recorded lengths. It holds no time spent waiting for
 * another thread, or for a CPU that another thread had. The simulator finds those anew:
 *
 *   edges      become latches, which count signals from the edges' sources
 *   resources  are acquired and released
 *   tasks      ask their pool for a worker; a thread's program lacks the stretches of its tasks
 *
 * The recorded schedule obeys the model, so an unchanged replay finds it again, or one very like
 * it.
 *
 * Pools that were only inferred are left out of a graph, whose threads so replay as they ran. Its
 * twins have them: one has the certain pools, one the likely ones too, and one has all.
 */
#pragma once

#include "analysis/model/model.h"
#include "analysis/replay/replay.h"

enum wp_step_kind {
	WP_STEP_WORK,         /* `ns` on a CPU, for which it had queued `arg` ns */
	WP_STEP_DELAY,        /* `ns` off the CPUs; `arg` is the `team` of an edge's latency */
	WP_STEP_INTERRUPTION, /* a delay for a periodic thread, which ran `stack` */
	WP_STEP_WAIT,         /* until latch `arg` has had all its signals */
	WP_STEP_SIGNAL,       /* latch `arg` */
	WP_STEP_ACQUIRE,      /* resource `arg`. `stack` is the rule, if the section is only likely */
	WP_STEP_RELEASE,      /* resource `arg` */
	WP_STEP_LOAD,         /* the work from here is of load `arg` - 1, or of none if `arg` is 0 */
	WP_STEP_PIN,          /* from here the thread keeps to CPU set `arg` */
	WP_STEP_SUMMED,       /* the time from here is in summed interval `arg` - 1, or in none */
	WP_STEP_BEGIN,        /* the task is ready, and needs a worker */
	WP_STEP_END,          /* the task is done, and lets its worker go */
	WP_STEP_EXIT,
};

enum wp_step_flag {
	/* Work or a delay that filled the wait before it, such as spinning. It is replayed only for as
	 * long as that wait lasts. */
	WP_STEP_FILLER = 1 << 0,
	/* Work that is of no use: it holds a CPU, and does not count towards parallelism. */
	WP_STEP_OVERHEAD = 1 << 1,
	/* Overhead: the time from a wake-up to a CPU that was free. Only paid after a sleep. */
	WP_STEP_WAKEUP = 1 << 2,
	/* Overhead: a task from outside the program had the CPU. */
	WP_STEP_OUTSIDER = 1 << 3,
	/* The filter left it out, so a scenario does not change its length. */
	WP_STEP_UNSELECTED = 1 << 4,
	/* On a step that acquires, and so has none of the above: when it did so was inferred. */
	WP_STEP_UNSEEN_START = WP_STEP_UNSELECTED,
};

struct wp_step {
	uint64_t ns : 50;    /* a length; for a step that may wait, the recorded time when it went on */
	uint64_t kind : 4;   /* enum wp_step_kind */
	uint64_t flags : 5;  /* enum wp_step_flag */
	uint64_t reason : 5; /* enum wp_reason, of a delay, a spin or a recorded wait */
	uint32_t stack;
	uint32_t arg;
};

static inline bool wp_step_takes_time(const struct wp_step *step)
{
	return step->kind <= WP_STEP_INTERRUPTION;
}

/* Its last step is WP_STEP_EXIT. A thread with no spans has no steps. */
struct wp_program {
	struct wp_step *steps;
	/* For a loop, by step and rising: the iteration, or the part of one, at which the step begins.
	 * A critical section has one position, so that no chunk ends inside it. Else NULL. */
	double *positions;
	uint32_t *threads; /* by step: who ran it, if that was not always `thread`; else NULL */
	uint32_t n_steps;
	uint32_t thread, task;
};

/* The edges that lead to one point. */
struct wp_latch {
	uint32_t signals;
	uint8_t kind, rule, belief; /* of the edges */
};
WP_DEFINE_ARRAY(wp_latches, struct wp_latch)

/* From this many events on, replays are too slow to spend on an answer that is nearly known. */
#define WP_MANY_EVENTS 1000000

#define WP_BELIEFS (WP_UNLIKELY + 1)

struct wp_graph {
	const struct wp_run *run;
	const struct wp_model *model;
	struct wp_program *programs; /* the threads', and then the tasks' */
	uint32_t n_programs;
	uint32_t finisher; /* the program whose exit ends the run, or 0 for the last to exit */
	unsigned beliefs;  /* it has the inferred pools whose belief is below this */
	struct wp_graph *twins[WP_BELIEFS]; /* by the weakest belief that each has; see twins.h */
	double correction;                  /* of a twin: its graph's `replayed_ns` over its own */
	/* What the filter selects: a time, and by thread the spans, or NULL for none. With no filter
	 * `selected` is NULL. A twin borrows it. */
	uint64_t from, to;
	bool **selected;
	struct wp_latches latches;
	struct wp_ids *worker_sets; /* by pool: the CPU set of each of its recorded workers */

	uint64_t wakeup_ns; /* the usual time to wake a thread on an idle CPU */
	uint64_t cpu_ns;    /* of all steps */
	uint64_t throttled_ns;
	uint64_t replayed_ns; /* with nothing changed */
};

static inline bool wp_graph_has_pool(const struct wp_graph *graph, uint32_t pool)
{
	const struct wp_pool *found = &graph->model->pools.at[pool];
	return found->rule != WP_RULE_SHARED_QUEUE || found->belief < graph->beliefs;
}

static inline bool wp_graph_has_task(const struct wp_graph *graph, uint32_t task)
{
	return wp_graph_has_pool(graph, graph->model->tasks.at[task].pool);
}
