/* Loops in which a thread sleeps, checks something, and sleeps again. polling.c finds the thread
 * that ended each. */
#pragma once

#include "analysis/model/run.h"

struct wp_sleep_loop {
	uint32_t thread;
	uint32_t first, previous, last; /* the spans of its first sleep, and of its last two */
	uint32_t sleeps;
	uint64_t look_ns; /* the longest time between two of them */
};
WP_DEFINE_ARRAY(wp_sleep_loops, struct wp_sleep_loop)

/* By thread, and each thread's in time order. The caller clears them. */
struct wp_sleep_loops wp_find_sleep_loops(const struct wp_run *run);

/* Whether the span of thread `id` is a sleep: its own, or that of a child process which does
 * nothing else, as in a shell. */
bool wp_is_sleep(const struct wp_run *run, uint32_t id, const struct wp_span *span);
