/* How many threads and processes a run had, and how they spent their time. */
#pragma once

#include "analysis/profile/profile.h"

/* Times are summed over threads. Unknown time is not counted: see wp_quality.unknown_ns. */
struct wp_thread_times {
	uint32_t threads, processes;
	uint64_t state_ns[WP_STATE_COUNT];
	uint64_t blocked_ns[WP_REASON_COUNT];
	uint64_t thread_ns; /* in all states */
};

/* Counts the threads that have any time in the selection. */
struct wp_thread_times wp_thread_times_of(const struct wp_run *run, const struct wp_path *path,
                                          const struct wp_filter *filter);
