/* Synthetic builds, whose jobs run at the times that a test gives. */
#pragma once

#include "tests/support/synth.h"

struct wp_planned_job {
	const char *name; /* of its target; its command is "cc NAME". NULL ends a plan */
	unsigned start_ms, end_ms;
	/* Names of earlier jobs, joined by spaces; NULL if the graph lacks this job. */
	const char *needs;
	const struct wp_planned_job *inner; /* the plan of a sub-make that it is, or NULL */
	unsigned pool_depth;
};

/* A run of `command`, such as "make -j2", which ends with its last job. Each job has a CPU. */
struct wp_synth *wp_synth_build(const char *command, const struct wp_planned_job *plan);
