/* What threads and CPUs did in each column of a time window, fast enough to ask at every key press.
 *
 * A thread has running totals of its states at every 64th span, so a column is the difference of
 * two look-ups, and exact at any zoom. Spans are not ordered by CPU, so CPUs have running totals
 * over equal bins of time instead. A window with few spans in it, or with columns narrower than a
 * bin, is summed from the spans themselves.
 */
#pragma once

#include "analysis/path/path.h"

/* [from, to] in `columns` equal parts. */
struct wp_window {
	uint64_t from, to;
	int columns;
};

static inline uint64_t wp_window_edge(const struct wp_window *window, int column)
{
	return window->from + (unsigned __int128)(window->to - window->from) * column / window->columns;
}

/* The last column that starts at or before `time`, which lies in a window that is not empty. */
static inline int wp_window_column(const struct wp_window *window, uint64_t time)
{
	unsigned __int128 scaled = (unsigned __int128)(time - window->from + 1) * window->columns - 1;
	return (int)MIN(scaled / (window->to - window->from), (unsigned)window->columns - 1);
}

/* Of one thread in one column. */
struct wp_state_times {
	uint64_t ns[WP_STATE_COUNT];
};

/* Of one CPU in one column. */
struct wp_load {
	double running_ns, spinning_ns;
};

struct wp_activity {
	const struct wp_run *run;
	uint32_t *cpus; /* those that a thread ran on, rising */
	uint32_t n_cpus;
	struct wp_activity_index *index; /* private */
};
typedef struct wp_activity WpActivity;

/* Two passes over all spans. Borrows `run`. */
struct wp_activity *wp_activity_new(const struct wp_run *run);
void wp_activity_free(struct wp_activity *activity);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpActivity, wp_activity_free)

/* Fills one of `slices` for each column. The thread has spans. */
void wp_activity_of_thread(const struct wp_activity *activity, uint32_t thread,
                           const struct wp_window *window, struct wp_state_times *slices);

/* A row of columns for each of `cpus`, and one more with their sums. The caller frees it. */
struct wp_load *wp_activity_of_cpus(const struct wp_activity *activity,
                                    const struct wp_window *window);

#define WP_PATH_PROBES 16

/* Where the critical path is at evenly spaced instants of one column. */
struct wp_path_column {
	uint32_t threads[WP_PATH_PROBES];
	uint32_t leader;             /* the most frequent of them */
	uint32_t cpu;                /* plus one: where the leader ran, or 0 */
	struct wp_state_times slice; /* counts instants, not time */
};

void wp_path_probe(const struct wp_run *run, const struct wp_path *path,
                   const struct wp_window *window, int column, struct wp_path_column *probed);
/* Whether the thread leads there, or has a good part of the instants. */
bool wp_path_column_has(const struct wp_path_column *probed, uint32_t thread);
