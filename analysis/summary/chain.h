/* The critical path as a short story: who held it in turn, with repeats folded. */
#pragma once

#include "analysis/summary/path_breakdown.h"

#define WP_STEP_TOP 3

/* The largest few parts of a step, and how many there are in all. */
struct wp_top {
	struct wp_part parts[WP_STEP_TOP];
	uint32_t count;
};

struct wp_step {
	uint64_t start, end;
	uint64_t selected_ns;       /* what the filter left of that */
	uint64_t handoffs;          /* from one thread to another, inside the step */
	bool inferred, statistical; /* some hand-off into or inside it is */
	struct wp_top threads, commands, functions, activities;
};

/* At most `max_steps` steps in time order, of struct wp_step. `filter` may be NULL. The caller
 * unrefs the array. */
GArray *wp_chain_new(const struct wp_run *run, const struct wp_path *path,
                     const struct wp_filter *filter, uint32_t max_steps);
