/* The parts of a selection (struct wp_filter): its stacks, made from sets of functions, and its
 * times.
 *
 * `functions` is indexed by function. The caller frees each result.
 */
#pragma once

#include "analysis/profile/profile.h"

/* The stacks that pass through one of the functions. */
bool *wp_select_through(const struct wp_calls *calls, const bool *functions);

/* The stacks that end in one, after `fold` if that is not NULL. */
bool *wp_select_ending(const struct wp_calls *calls, const bool *functions, const uint32_t *fold);

/* A fold that gives the cost of the functions, and of the system code that they call, to their
 * nearest other caller. A thread's entry has no caller, and stays. */
uint32_t *wp_select_fold(const struct wp_calls *calls, const bool *functions);

/* Frees the arrays of a filter that has its own. */
void wp_filter_release(struct wp_filter *filter);

struct wp_interval {
	uint64_t start, end;
};

/* The filter's time range, inside the run. `filter` may be NULL. */
struct wp_interval wp_select_range(const struct wp_run *run, const struct wp_filter *filter);

/* The times that the filter's range and its bounds on parallelism leave: struct wp_interval, in
 * order, apart and not empty. Such bounds cost a pass over the range. `filter` may be NULL. */
GArray *wp_select_times(const struct wp_run *run, const struct wp_filter *filter);

/* The index of the first of `times` that ends after `time`, or their number. */
guint wp_times_after(const GArray *times, uint64_t time);
/* How much of [start, end) they hold. */
uint64_t wp_times_within(const GArray *times, uint64_t start, uint64_t end);
