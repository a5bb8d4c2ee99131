/* What changed between two runs.
 *
 * Functions are matched by name alone, without the suffixes that compilers add, so that a rebuilt
 * or renamed binary compares. A module's unnamed functions move with every build, and count as one.
 */
#pragma once

#include "analysis/summary/cpu_time.h"

enum wp_side {
	WP_OLD,
	WP_NEW,
	WP_SIDES
};

struct wp_diff_input {
	const struct wp_run *run;
	const struct wp_path *path;
	const struct wp_filter *filter; /* may be NULL */
};

/* Nanoseconds, of what the filter selects. */
struct wp_diff_totals {
	double wall, work, serial;
	double path[WP_STATE_COUNT];
	double path_waits[WP_REASON_COUNT]; /* blocked or spinning on the path */
	double waits[WP_REASON_COUNT];      /* the same, summed over all threads */
	double queued;                      /* waiting for a CPU, summed over all threads */
	double parallelism;
	struct wp_cpu_time *cpu_time;
};

struct wp_diff_function {
	char *name;
	struct wp_cost own[WP_SIDES];
};

struct wp_diff {
	struct wp_diff_totals totals[WP_SIDES];
	struct wp_diff_function *functions; /* by the change in path time, then in wall weight */
	uint32_t n_functions;
	char **notes; /* NULL-ended sentences on what makes the runs unlike */
};
typedef struct wp_diff WpDiff;

struct wp_diff *wp_diff_new(const struct wp_diff_input inputs[WP_SIDES]);
void wp_diff_free(struct wp_diff *diff);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpDiff, wp_diff_free)

/* By how many percent the new run is longer. Infinite if only the old one is empty. */
double wp_diff_slowdown(const struct wp_diff *diff);
