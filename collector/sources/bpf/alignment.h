/* Keeps the CPUs' sampling timers on one grid of instants.
 *
 * Samples that all CPUs take at one instant are a snapshot of the program, which analysis needs for
 * phases shorter than the period. A cpu-clock timer keeps the phase that it was started at, and
 * setting its period restarts it. So a thread on each CPU restarts that CPU's timer on the grid,
 * sees when the next tick was really due, and tries again, earlier or later by the error.
 *
 * The kernel stops and starts the timer whenever another perf event joins its CPU, which shifts
 * it. During the run, a thread restarts the timers that have left the grid.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "bpf/protocol.h"

/* The sampling event of one CPU. */
struct wp_timer {
	int cpu, fd;
	struct wp_bpf_cpu *shared;
};

struct wp_alignment;

/* Aligns the timers, whose descriptors must outlive the result. NULL if the period is too long for
 * it, or the machine too disturbed. */
struct wp_alignment *wp_alignment_new(const struct wp_timer *timers, unsigned count,
                                      uint64_t period_ns);
void wp_alignment_free(struct wp_alignment *alignment);

/* Looks at the latest ticks, and has timers that drifted restarted. It does not wait for that. */
void wp_alignment_check(struct wp_alignment *alignment);

/* The share of the time so far in which some timer was off the grid. */
double wp_alignment_drifted_share(const struct wp_alignment *alignment);
