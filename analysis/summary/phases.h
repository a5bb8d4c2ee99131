/* The run in order of time, cut where its parallelism or its main function changes. */
#pragma once

#include "analysis/path/path.h"

#define WP_MAX_PHASES 24

struct wp_phase {
	uint64_t start, end;
	double parallelism; /* the mean number of threads doing useful work */
	uint32_t function;  /* the program's function with the most wall weight in it */
	double share;       /* that function's part of the phase, from 0 to 1 */
};

/* The phases tile the run; an empty run has none. People count them from 1. Boundaries are exact
 * to a thousandth of the run, and what alternates faster than the list can show is one phase. */
struct wp_phases {
	struct wp_phase phases[WP_MAX_PHASES];
	uint32_t n_phases;
	uint64_t *level_ns; /* wall time by the number of working threads; adds up to the run */
	uint32_t n_levels;  /* at least 2 */
	uint64_t work_ns;   /* useful work of all threads */
	uint64_t serial_ns; /* wall time with at most one thread working */
};
typedef struct wp_phases WpPhases;

struct wp_phases *wp_phases_new(const struct wp_run *run, const struct wp_path *path);
void wp_phases_free(struct wp_phases *phases);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpPhases, wp_phases_free)
