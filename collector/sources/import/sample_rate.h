/* How much running time a sample stands for, when perf sampled every N cycles (`perf record -c N`).
 *
 * The file does not hold the CPU's clock rate, so the time of N cycles has to be measured: it is
 * the interval between two samples of a thread that ran all the while. An interval with a sleep in
 * it is longer, by any amount. Where the file has switches, such intervals are left out. Where it
 * has none, only those that no CPU could be slow enough to explain are, and the result is an
 * estimate. With too few intervals left, the processor's name or a typical rate has to do. */
#pragma once

#include <glib.h>
#include <stdint.h>

enum wp_rate_basis {
	WP_RATE_MEASURED, /* from the intervals */
	WP_RATE_NOMINAL,  /* from the processor's name */
	WP_RATE_ASSUMED,
};

struct wp_cycle_rate {
	double ghz;
	enum wp_rate_basis basis;
};

/* `intervals` holds uint64_t nanoseconds, each of `period` cycles. `cpu_model` may be NULL. */
struct wp_cycle_rate wp_estimate_cycle_rate(const GArray *intervals, uint64_t period,
                                            const char *cpu_model);
