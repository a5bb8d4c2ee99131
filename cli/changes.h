/* The options of what-if, and the scenario that they describe. */
#pragma once

#include "analysis/replay/replay.h"

typedef struct wp_change_options {
	char **speedups, **parallelized, **schedules, **uncontended, **balanced,
		**overlapped;             /* each NULL, or NULL-ended */
	uint32_t cpus, threads, jobs; /* or 0 */
	const char *pools;            /* or NULL */
	const char *first_job;        /* or NULL */
	bool unpin, idle;
} WpChangeOptions;

void wp_change_options_clear(struct wp_change_options *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WpChangeOptions, wp_change_options_clear)

/* Checks the numbers, which needs no recording. */
bool wp_change_options_check(const struct wp_change_options *options, GError **error);

/* The options have passed that check. */
struct wp_scenario *wp_change_options_resolve(const struct wp_change_options *options,
                                              const struct wp_run *run, const struct wp_path *path,
                                              GError **error);
