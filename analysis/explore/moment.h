/* One thread at one instant, and the steps that lead from there to another. */
#pragma once

#include "analysis/path/path.h"

/* A `thread` of 0 says that there is no such moment. */
struct wp_moment {
	uint32_t thread;
	uint64_t time;
};

/* NULL outside the thread's life. */
const struct wp_span *wp_moment_span(const struct wp_run *run, struct wp_moment moment);

struct wp_moment wp_moment_on_path(const struct wp_path *path, uint64_t time);
struct wp_moment wp_moment_on_cpu(const struct wp_run *run, uint32_t cpu, uint64_t time);

/* The spans [first, last] of one wait, or the one span that is no wait. A spin has a span for each
 * sample, and a timed wait one for each attempt; the last has the edge. */
struct wp_stretch {
	const struct wp_span *first, *last;
};

/* The moment has a span. */
struct wp_stretch wp_moment_stretch(const struct wp_run *run, struct wp_moment moment);

/* The last instant of the waker before it ended the wait at `moment`. Outside a wait: the same for
 * the thread's latest wait that had a waker, or else for its creation. */
struct wp_moment wp_moment_of_waker(const struct wp_run *run, struct wp_moment moment);

/* The start of the thread's next or previous wait. */
struct wp_moment wp_moment_of_wait(const struct wp_run *run, struct wp_moment moment, bool next);
