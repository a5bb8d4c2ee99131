/* A set of changes, as tables that the simulator reads. A table that is NULL changes nothing. */
#pragma once

#include "analysis/replay/blend.h"
#include "analysis/replay/replay.h"

struct wp_loop_schedule {
	enum wp_schedule kind; /* WP_SCHEDULE_NONE: as recorded */
	uint64_t chunk;
};

struct wp_scenario {
	const struct wp_run *run;
	/* What lengths are multiplied by. */
	double *stack_scale;                 /* by node */
	double *unblended[WP_BLEND_COUNT];   /* by node: what `stack_scale` is made of */
	double *thread_scale;                /* by thread */
	double *wait_scale[WP_REASON_COUNT]; /* by node */
	uint32_t *ways;                      /* by node; 0 where the work stays on one CPU */
	bool *balanced;                      /* by node: the site of a load or a loop */
	struct wp_loop_schedule *schedules;  /* by node: the site of a loop */
	bool *overlapped;                    /* by node: where a message is not waited for */
	/* The task that starts first, or 0, and the first of its pool that it could have started with.
	 */
	uint32_t first_task, first_in_batch;
	bool *uncontended;            /* by object */
	uint32_t cpus, threads, jobs; /* 0: as recorded */
	bool unpinned, idle_machine;
	bool inflated; /* `stack_scale` has the work inflation that a scaling study measured */
	/* Sets of rules: those that the user has settled, and which way (see struct wp_variant). */
	uint64_t settled, optimistic, pessimistic;
	GPtrArray *labels;
};
