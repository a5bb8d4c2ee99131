/* What goes into one replay beside its scenario, and what comes out. */
#pragma once

#include "analysis/model/run.h"

/* How one replay differs from the best guess. All zeros is the best guess. */
struct wp_variant {
	/* Sets of rules whose doubtful conclusions are taken the other way. For the optimistic ones,
	 * likely edges and sections are dropped and tasks divide that are unlikely to. For the
	 * pessimistic ones, unlikely edges bind, workers keep their own work, and likely loops stay
	 * whole. */
	uint64_t optimistic, pessimistic;
	bool stackless_changed; /* work whose stack is lost or cut changes as much as any does */
	bool no_spinning;       /* a thread that spins holds no CPU */
	bool traced;            /* the outcome gets its `trace` */
};

/* Why more CPUs would not help. */
enum wp_scaling_limit {
	WP_SCALING_WORK, /* the CPUs are busy: more would help */
	WP_SCALING_SERIAL,
	WP_SCALING_LOCK,
	WP_SCALING_LONGEST_TASK,
	WP_SCALING_FEW_CHUNKS,
	WP_SCALING_CHAIN,
	WP_SCALING_WAITING,      /* for sleeps and I/O */
	WP_SCALING_IMBALANCE,    /* threads bring unequal work to a barrier */
	WP_SCALING_OVERHEAD,     /* forks, barriers, and handing out work */
	WP_SCALING_KEPT_THREADS, /* OpenMP regions that the replay cannot give more threads */
	WP_SCALING_LIMIT_COUNT
};

/* A part of a path through the replay. Each program has a list of these, last first, which goes on
 * in the list of the program that last held it up. */
struct wp_trace_node {
	uint64_t ns : 52;
	uint64_t kind : 2;     /* WP_LIMIT_WORK or WP_LIMIT_WAIT; WP_LIMIT_LOCK is a lock's hand-over */
	uint64_t reason : 5;   /* enum wp_reason */
	uint64_t starving : 1; /* its task's pool had workers with nothing to do */
	uint64_t limit : 4;    /* enum wp_scaling_limit, or its count where only the whole path tells */
	uint32_t previous;     /* or 0 */
	uint32_t function, resource, task;
};
WP_DEFINE_ARRAY(wp_trace, struct wp_trace_node)

struct wp_outcome {
	uint64_t ns;
	uint64_t pool_error_ns; /* how far the inferred pools alone move the unchanged replay */
	uint32_t cpus;
	uint64_t *level_ns; /* by the number of CPUs doing useful work */
	uint32_t n_levels;
	double overhead_ns; /* CPU time that did no useful work */
	uint64_t serial_ns; /* with at most one at work, and that not on a part of shared work */

	/* By rule, and summed over programs: the time waited at its edges and sections. */
	uint64_t waited_ns[WP_RULE_COUNT];
	/* The rules that may change this outcome if they are taken the other way. */
	struct wp_variant doubts;
	/* Of the sections whose start was not seen, and which a later one overtook: the sum of their
	 * squared lengths. Had they begun earlier, they would have kept their turn. */
	double overtaken_ns2;
	uint32_t deadlocks; /* each was broken by letting the thread go on that did so first */
	bool abandoned;     /* after too many of those */

	struct wp_trace trace; /* entry 0 is unused */
	uint32_t last_node;    /* of the replay's critical path */
};
typedef struct wp_outcome WpOutcome;

void wp_outcome_free(struct wp_outcome *outcome);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpOutcome, wp_outcome_free)

/* The useful work of all threads, in ns. */
double wp_outcome_work(const struct wp_outcome *outcome);

/* The most threads that work at once, leaving out peaks that are under 1% of the time. */
uint32_t wp_outcome_threads(const struct wp_outcome *outcome);
