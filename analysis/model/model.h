/* The model of a run: what each thread waited for, and what else could have happened.
 *
 * The timelines of analysis/model/run.h say what did happen. A forecast also needs the constraints
 * that nobody ran into, and the freedoms that nobody used:
 *
 *   edge      one point could not be passed before another, whether or not anyone waited
 *   resource  something that is held for a time, in no fixed order
 *   task      work that any worker of a pool could have done
 *   pool      workers, and the policy by which they take tasks
 *
 * The rules of analysis/infer/ fill the model once. The replay, the findings and the exports read
 * it. The replay adds two assumptions, WP_RULE_TASK_ORDER and WP_RULE_TEAM_COSTS. The recorded run
 * obeys the model: no edge points back in time, and no resource has two holders at once.
 *
 * Times are as in the run, which owns the model. Entry 0 of resources, tasks and pools is unused,
 * so that an id of 0 means none.
 */
#pragma once

#include "analysis/model/run.h"

/* An instant of a thread's life. With a `task` it stands for that task as a whole: for its start
 * where an edge leads to it, and for its end where an edge leaves it. */
struct wp_point {
	uint64_t time;
	uint32_t thread, task;
};

enum wp_edge_kind {
	WP_EDGE_WAKE,    /* a wake-up, or the end of a spin */
	WP_EDGE_FORK,    /* to a new thread's start */
	WP_EDGE_EXIT,    /* to a join, or to the reaping of a child */
	WP_EDGE_ARRIVAL, /* from a thread's arrival at a barrier */
	/* From a barrier to a thread that leaves it. The thread may arrive at that same instant. */
	WP_EDGE_DEPARTURE,
	WP_EDGE_PIPE,  /* for data in a pipe or a queue, or for room in it */
	WP_EDGE_TASK,  /* a task that waits for this edge lets its worker take other tasks */
	WP_EDGE_ORDER, /* any other order that the program keeps */
};

/* `to` could not be passed before `from`. Edges to one point should be added in a row. */
struct wp_edge {
	struct wp_point from, to;
	uint32_t latency_ns; /* from the last such edge to `to`, where no span holds that time */
	uint32_t team;       /* a pool with whose size the latency grows, or 0 */
	uint8_t kind;        /* enum wp_edge_kind */
	uint8_t rule;        /* enum wp_rule */
	uint8_t belief;      /* enum wp_belief */
	bool awaited;        /* a wait names it as its cause */
};
WP_DEFINE_ARRAY(wp_edges, struct wp_edge)

/* What sets the length of a wait. */
enum wp_wait_cause {
	WP_WAIT_TIME,     /* nothing in the program: a sleep, I/O, or a thread that is not known */
	WP_WAIT_THREAD,   /* `waker`, through edge `id` */
	WP_WAIT_RESOURCE, /* the holder of resource `id` */
	WP_WAIT_MODEL,    /* other edges, or a pool: the wait has no length of its own */
	/* `waker`, which runs on its own timer. Such waits come with the clock, so they shrink with the
	 * work that they interrupt. */
	WP_WAIT_INTERRUPTION,
};

/* One wait as the program sees it, with its spinning, its retries and its sleep. */
struct wp_wait {
	uint64_t start;
	/* When its cause was over. From here to the end of span `last`, the thread was only slow to
	 * notice. */
	uint64_t until;
	uint32_t thread, waker;
	uint32_t first, last; /* spans */
	uint32_t stack;       /* of span `last` */
	uint32_t id;
	uint8_t reason; /* enum wp_reason */
	uint8_t cause;  /* enum wp_wait_cause */
	uint8_t rule;   /* enum wp_rule: the one that found `waker` */
};
WP_DEFINE_ARRAY(wp_waits, struct wp_wait)

/* A lock of any kind: one thread holds it at a time. */
struct wp_resource {
	uint32_t object;    /* of the recording, or 0 */
	uint32_t construct; /* the first OpenMP construct that took it, or 0 */
};
WP_DEFINE_ARRAY(wp_resources, struct wp_resource)

/* A critical section: a time in which a thread held a resource. */
struct wp_section {
	uint64_t start, end;
	uint32_t thread, resource;
	uint8_t rule;   /* enum wp_rule */
	uint8_t belief; /* enum wp_belief: certain or likely */
	bool awaited;   /* it begins where a wait for the resource ends */
};
WP_DEFINE_ARRAY(wp_sections, struct wp_section)

/* A time in which a thread ran a task. Stretches may lie inside each other, and then an instant
 * belongs to the one that began last. */
struct wp_task_stretch {
	uint64_t start, end;
	uint64_t iterations; /* how many of a loop's it ran, at least 1; for other tasks 0 */
	uint32_t thread, task;
};
WP_DEFINE_ARRAY(wp_stretches, struct wp_task_stretch)

/* How a loop's iterations are cut into chunks for the workers, as in OpenMP. */
enum wp_schedule {
	WP_SCHEDULE_NONE, /* no loop: one worker runs the whole task */
	WP_SCHEDULE_STATIC,
	WP_SCHEDULE_DYNAMIC,
	WP_SCHEDULE_GUIDED,
};
extern const char *const wp_schedule_names[WP_SCHEDULE_GUIDED + 1];

/* A task runs its stretches one after the other. A loop is one task, whose stretches are in the
 * order of their iterations; within a stretch, all iterations are taken to cost the same. A task
 * with no pool needs no worker, and one with no stretches only ties edges together, as a barrier
 * does. A task to which no edge leads starts at its recorded time. */
struct wp_task {
	uint64_t order; /* of a pool's ready tasks the lowest starts first: its recorded start */
	uint64_t chunk; /* iterations in a chunk, or 0 for the schedule's default */
	uint32_t pool;
	uint32_t site; /* the node of the construct that made it, or 0 */
	uint32_t first_stretch, n_stretches;
	uint32_t least_chunks; /* of a loop whose chunks were not seen: how many it had at least */
	uint8_t schedule;      /* enum wp_schedule */
	/* Whether a loop can really be divided (enum wp_belief), and by which rule. */
	uint8_t belief, rule;
	bool counted; /* its iterations are the program's own, and each chunk costs `task_ns` */
};
WP_DEFINE_ARRAY(wp_task_table, struct wp_task)

enum wp_policy {
	WP_POLICY_QUEUE,    /* a free worker takes the first ready task */
	WP_POLICY_STEALING, /* the same, but with other workers the order would be another */
	WP_POLICY_JOBS,     /* a queue whose workers are job slots, and whose tasks are processes */
};

struct wp_pool {
	uint64_t task_ns; /* what handing out a task costs, where no stretch holds that time */
	uint32_t size;    /* at least 1 */
	uint8_t policy;   /* enum wp_policy */
	uint8_t rule;     /* enum wp_rule */
	uint8_t belief;   /* enum wp_belief: that the workers share their tasks */
	bool resizable;   /* its size follows the number of threads that the user asks for */
};
WP_DEFINE_ARRAY(wp_pools, struct wp_pool)

/* A time in which a thread served a pool. Outside its tasks it was idle then: a replay leaves that
 * time out, and gives its edges to the stretches before and after it. So whatever the thread does
 * next needs edges from the tasks that it has to wait for. */
struct wp_worker {
	uint64_t start, end;
	uint32_t thread, pool;
};
WP_DEFINE_ARRAY(wp_workers, struct wp_worker)

/* One thread's load ahead of a barrier or a join, where the threads' loads differed. */
struct wp_thread_load {
	uint64_t start, end;
	uint32_t thread;
	uint32_t site : 27; /* the node of the barrier, region, collective or fork */
	uint32_t rule : 5;  /* enum wp_rule: set where no edge ties the threads together */
	double to_mean;     /* the mean of the loads, divided by this one */
};
WP_DEFINE_ARRAY(wp_loads, struct wp_thread_load)

/* The work of one construct in a `struct wp_summed`. */
struct wp_summed_work {
	double ns;
	double pieces;  /* how many threads each call can keep busy; 0 for any number */
	double skew;    /* the largest share of a thread, over the mean */
	double span_ns; /* for tasks, their longest chains; else 0 */
	uint32_t team;  /* its size, if the program fixed it; else 0 */
};
WP_DEFINE_ARRAY(wp_summed_works, struct wp_summed_work)

/* A time in which a team's regions, chunks or tasks came too fast to be recorded one by one. With
 * the recorded team, its threads replay as they ran. */
struct wp_summed {
	uint64_t start, end;
	uint32_t master, size;
	uint32_t first_work, n_works;
	double held_ns;     /* of the lock that was held longest */
	double length_ns;   /* of the master's time inside regions */
	double sampled_ns;  /* of that, what its spans show as work */
	double barriers_ns; /* of that, what its forks and barriers cost */
	double shared_ns;   /* of all members: handing out chunks and creating tasks */
	/* Its work outside regions as the hooks measured it, over the same by its spans. */
	double serial_scale;
	bool has_serial; /* the master also ran code outside regions */
	bool one_queue;  /* the team's tasks all go through one queue */
};
WP_DEFINE_ARRAY(wp_summeds, struct wp_summed)

/* A thread's part in one. */
struct wp_summed_member {
	uint64_t start, end;
	uint32_t thread, summed;
};
WP_DEFINE_ARRAY(wp_summed_members, struct wp_summed_member)

/* Whether the sums account for the master's time at `stack`. */
static inline bool wp_summed_covers(const struct wp_run *run, const struct wp_summed *summed,
                                    uint32_t stack)
{
	const struct wp_node *node = &run->calls.nodes[stack];

	return !summed->has_serial || node->region ||
	       wp_calls_function(&run->calls, node->entry)->code == WP_CODE_OPENMP;
}

/* How much longer `threads` take over `pieces` equal pieces than if those could be split. */
static inline double wp_rounding_loss(double pieces, double threads)
{
	return pieces > 0 ? __builtin_ceil(pieces / threads) / (pieces / threads) : 1;
}

struct wp_model {
	const struct wp_run *run;
	struct wp_waits *waits; /* by thread, each in time order */
	struct wp_edges edges;
	struct wp_resources resources;
	struct wp_sections sections;
	struct wp_task_table tasks;
	struct wp_stretches stretches; /* by task */
	struct wp_pools pools;
	struct wp_workers workers;
	struct wp_summeds summed;
	struct wp_summed_works summed_works;
	struct wp_summed_members summed_members;
	struct wp_loads loads; /* those of one thread are in time order, and disjoint */

	uint32_t cpus;
	struct wp_ids cpu_sets; /* how many CPUs each set that confines a thread has; 0 is no limit */
	uint32_t *cpu_set_of;   /* by the string of an affinity */
	/* By thread, as pairs of a start and an end: when it was runnable, and yet did not run on a CPU
	 * that the program left free. */
	struct wp_times *idle_cpus;

	/* The run ends `tail_ns` after `finisher` exits, or after all threads have if that is 0. */
	uint32_t finisher;
	uint64_t tail_ns;
	bool cut_off;           /* a time limit ended the run, and its sleep is left out */
	uint64_t unpooled_ns;   /* wall time of pools' parallel work that could not be cut into tasks */
	uint64_t unresolved_ns; /* in waits that an unknown thread of the program ended */
};

/* An empty model of `run`. */
struct wp_model *wp_model_new(const struct wp_run *run);
void wp_model_free(struct wp_model *model);

static inline struct wp_point wp_point_at(uint32_t thread, uint64_t time)
{
	return (struct wp_point){time, thread, 0};
}

/* Each returns the new id. */
uint32_t wp_model_add_pool(struct wp_model *model, struct wp_pool pool);
uint32_t wp_model_add_task(struct wp_model *model, struct wp_task task);
uint32_t wp_model_add_resource(struct wp_model *model, struct wp_resource resource);
/* Adds a stretch to the newest task. */
void wp_model_add_stretch(struct wp_model *model, struct wp_task_stretch stretch);

/* The points of a task's start and end. For one with no stretches both lie at its `order`. */
struct wp_point wp_task_start(const struct wp_model *model, uint32_t id);
struct wp_point wp_task_end(const struct wp_model *model, uint32_t id);

/* The thread's first wait whose `until` is at or after `time`, or NULL. */
struct wp_wait *wp_wait_from(const struct wp_model *model, uint32_t thread, uint64_t time);

static inline const struct wp_span *wp_wait_span(const struct wp_run *run,
                                                 const struct wp_wait *wait)
{
	return &run->threads[wait->thread].spans[wait->last];
}

/* Whether the thread was runnable beside a free CPU just before `time`. */
bool wp_cpu_was_idle(const struct wp_model *model, uint32_t thread, uint64_t time);

static inline bool wp_has_job_slots(const struct wp_model *model)
{
	WP_EACH (pool, model->pools)
		if (pool->policy == WP_POLICY_JOBS)
			return true;
	return false;
}
