/* The state of one simulation, which its three parts share: simulator.c takes the programs' steps,
 * workers.c gives tasks workers, and cpus.c gives work CPUs and time. */
#pragma once

#include "analysis/replay/graph.h"
#include "analysis/replay/outcome.h"
#include "analysis/replay/scenario.h"
#include "analysis/replay/summed.h"
#include "base/heap.h"

/* Whatever runs a program: a thread, a task, or a worker with one chunk of a loop. */
struct wp_actor {
	const struct wp_program *program;
	const struct wp_step *step;    /* the one that it is at */
	const struct wp_step *waiting; /* the step at which it waits, while it runs fillers; or NULL */
	uint64_t waiting_since;
	uint64_t held_up; /* at marks since its last work: that counts as queueing for the next */
	uint64_t slice_start;
	double left;       /* ns of the step's work that it has yet to do; negative before the step */
	double load_scale; /* what its work is multiplied by, to balance it */
	double work_scale; /* what its last work was multiplied by */
	double extra_ns;   /* the cost of getting its task, which its next work pays */
	/* A chunk has the iterations from `from` up to `to`, and then those `stride` further on, unless
	 * that is 0. In a loop's own actor, `from` is the first that no chunk has. */
	double from, to, stride;
	/* The summed interval that it is in, if the scenario resizes that team; else NULL. */
	const struct wp_summed *summed;
	struct wp_summed_forecast forecast; /* for the master */
	uint32_t loop;                      /* of a chunk: the loop's actor; else 0 */
	uint32_t chunks;                    /* of a loop: how many have been handed out */
	uint32_t unfinished;
	uint32_t worker; /* one more than the number of the worker that it has, or 0 */
	uint32_t ticket; /* queue entries with an older one are void */
	uint32_t lanes;  /* CPUs that it holds */
	uint32_t set;
	uint32_t stack;       /* of the work or the delay that it is at */
	uint32_t next_waiter; /* at the same latch */
	uint32_t resource;    /* the last that it took, while it holds it */
	uint32_t node;        /* its newest in the trace */
	bool owns_node;       /* no other list goes on in that one, so it may still grow */
	bool sharing;         /* its work is one part of work that several share */
	bool suspended;       /* it let its worker go, to wait */
	bool slept;           /* since it last worked */
};
WP_DEFINE_ARRAY(wp_actors, struct wp_actor)

struct wp_turn {
	uint64_t key;
	uint32_t actor, ticket;
};
WP_DEFINE_HEAP(wp_turns, struct wp_turn, key)

struct wp_cpu_set {
	uint32_t size, used;
	struct wp_turns parked; /* due, while the set is full */
};

struct wp_free_worker {
	uint64_t since;
	uint32_t number;
	uint32_t node; /* in the trace: where it came free */
};
WP_DEFINE_ARRAY(wp_free_workers, struct wp_free_worker)

struct wp_pool_state {
	uint32_t size, started;      /* workers: all, and those that have had a task */
	struct wp_free_workers free; /* of those started */
	struct wp_turns ready;       /* tasks, by their order */
	bool listed;                 /* in `wanted_pools` */
};

struct wp_machine {
	const struct wp_graph *graph;
	const struct wp_scenario *scenario;
	struct wp_variant variant;
	struct wp_outcome *outcome;
	struct wp_actors actors; /* one for each program, and then the chunks */
	struct wp_ids runnable;  /* actors that can take their next step now */
	uint64_t now;

	struct wp_pool_state *pools;
	struct wp_ids wanted_pools, spare_actors;

	struct wp_cpu_set *sets;
	struct wp_turns ready;  /* for a CPU, by when they are due */
	struct wp_turns timers; /* the event queue: by when their slice or delay ends */
	uint64_t slice_ns, uncontended_slice_ns;
	uint32_t draw;                         /* the last random number */
	uint32_t cpus, used, filling, working; /* CPUs: all, held, held by fillers, of use */
	uint32_t sharing;                      /* actors on a CPU with a part of shared work */
	double outsider_scale, stackless_scale;
	bool *in_hooks; /* by node, where the replay is of a run without them; else NULL */
};

/* The actor's newest trace node, for another list to go on in. */
static inline uint32_t wp_share_node(struct wp_actor *actor)
{
	actor->owns_node = false;
	return actor->node;
}

static inline void wp_follow_node(struct wp_actor *actor, uint32_t node)
{
	actor->node = node;
	actor->owns_node = false;
}

static inline const struct wp_task *wp_task_of(const struct wp_machine *machine,
                                               const struct wp_actor *actor)
{
	return &machine->graph->model->tasks.at[actor->program->task];
}

void wp_cpus_init(struct wp_machine *machine);
void wp_cpus_clear(struct wp_machine *machine);
/* Begins or goes on with the actor's work or delay. Returns false if there is none to do. */
bool wp_schedule(struct wp_machine *machine, uint32_t actor);
/* The actor sleeps, and is then still at the same step. */
void wp_schedule_pause(struct wp_machine *machine, uint32_t id, uint64_t ns);
/* Takes the actor off its CPU, and out of every queue. */
void wp_unschedule(struct wp_machine *machine, uint32_t id);
/* Returns an actor whose slice or delay ends now, after moving it on; or 0. */
uint32_t wp_next_due(struct wp_machine *machine);
/* Gives the free CPUs away, and moves time on to the next event. Returns false if there is none. */
bool wp_advance(struct wp_machine *machine);

void wp_dispatch_init(struct wp_machine *machine);
void wp_dispatch_clear(struct wp_machine *machine);
/* The actor becomes runnable when it has a worker, or if it is a loop when its chunks are done. */
void wp_request_worker(struct wp_machine *machine, uint32_t id);
void wp_release_worker(struct wp_machine *machine, struct wp_actor *actor);
/* Gives the free workers of one of `wanted_pools` tasks. It may add actors. */
void wp_assign_workers(struct wp_machine *machine);
/* For a chunk that has run out of steps. Returns whether it goes on with more iterations. */
bool wp_finish_chunk(struct wp_machine *machine, uint32_t actor);
