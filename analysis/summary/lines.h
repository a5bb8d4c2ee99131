/* What each source line of some functions cost. */
#pragma once

#include "analysis/profile/profile.h"

struct wp_line {
	const char *file; /* the run's; "" where the code has no line information */
	uint32_t line;
	struct wp_cost self;
	struct wp_cost total; /* with what the line calls; once for each stack that passes through it */
};

/* The lines (struct wp_line) that cost anything, by file and number. `functions` is indexed by
 * function. The bodies of their OpenMP regions, which GCC makes into functions, count as theirs.
 * `total` gets the cost of all the stacks that pass through any of them. The caller unrefs the
 * array. */
GArray *wp_lines_of(const struct wp_calls *calls, const struct wp_profile *profile,
                    const bool *functions, struct wp_cost *total);
