/* Who held a lock, and when. */
#pragma once

#include "analysis/model/run.h"

struct wp_tenure {
	uint64_t start, end;
	uint32_t thread;
	bool handed_over; /* it begins with a wait, which takes the lock */
	bool guessed;
};

/* `seen` (struct wp_tenure) are the tenures that contention revealed, in order and not overlapping.
 * Returns the same with the uncontended ones that the stacks suggest, or NULL if they tell nothing.
 */
GArray *wp_guess_tenures(const struct wp_run *run, const GArray *seen);
