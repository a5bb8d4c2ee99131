/* A cheaper clock, for steps that are only summed up.
 *
 * Reading CLOCK_MONOTONIC waits for all earlier instructions, and costs more than the rest of a
 * step together. So on x86-64 a thread reads it a few thousand times a second, and in between goes
 * by the time-stamp counter. A counter that jumps, as on a move to another CPU, spoils one such
 * window.
 *
 * Each thread has its own, which starts as all zeros. */
#pragma once

#include "lib/channel.h"

/* In ticks: about half a millisecond. */
#define WP_OMP_CLOCK_WINDOW (UINT64_C(1) << 20)

struct wp_omp_clock {
	struct wp_omp_reading {
		uint64_t ticks, ns;
	} first, last;  /* the one that `scale` is next measured from, and the latest */
	uint64_t scale; /* ns for WP_OMP_CLOCK_WINDOW ticks; 0 until that is known */
};

static inline uint64_t wp_omp_clock_ticks(void)
{
#ifdef __x86_64__
	return __builtin_ia32_rdtsc();
#else
	return 0;
#endif
}

/* CLOCK_MONOTONIC, in ns. */
uint64_t wp_omp_clock_read(struct wp_omp_clock *clock);

/* The same, nearly. It may be a little below the result before it. */
static inline uint64_t wp_omp_clock_estimate(struct wp_omp_clock *clock)
{
	uint64_t ticks = wp_omp_clock_ticks() - clock->last.ticks;

	if (ticks < WP_OMP_CLOCK_WINDOW && clock->scale)
		return clock->last.ns + ticks * clock->scale / WP_OMP_CLOCK_WINDOW;
	return wp_omp_clock_read(clock);
}
