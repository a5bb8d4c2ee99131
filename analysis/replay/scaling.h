/* The scaling table: how long the run would take on 1 to 256 CPUs, and what would limit it there.
 * It is of an otherwise idle machine, on which a thread that spins gives its CPU to any that works.
 */
#pragma once

#include "analysis/replay/scaling_limits.h"

#define WP_MAX_SCALING_POINTS 11

struct wp_scaling_point {
	uint32_t cpus;
	uint64_t ns;
	uint64_t high_ns; /* with the rules' doubtful conclusions taken the worst way */
	/* Past `threads` in a run with no pool, so not replayed: it assumes that the program starts
	 * more threads, that `serial_ns` and the time under a lock stay, and that the rest shrinks. */
	bool extrapolated;
	enum wp_scaling_limit limit;
	uint32_t function; /* that has most of that limit's time, or 0 */
};

struct wp_scaling {
	uint64_t span_ns;       /* the run on unlimited CPUs, with the threads that it had */
	uint64_t serial_ns;     /* of `span_ns`: one thread works or none, imbalance aside */
	double serial_fraction; /* Amdahl's: `serial_ns` over the time on one CPU */
	uint32_t threads;       /* how many work at once there, brief peaks aside */
	uint32_t recorded_cpus;
	bool resized;     /* at each point, pools have as many workers or job slots as there are CPUs */
	uint32_t studied; /* the largest count at which its inflation was measured; 0 if it has none */
	/* Rising: the powers of two, and `threads` and `recorded_cpus` if they are at most 256. */
	struct wp_scaling_point points[WP_MAX_SCALING_POINTS];
	uint32_t n_points;
};

/* Fails as wp_predict() does for another number of CPUs. */
bool wp_scaling_compute(const struct wp_graph *graph, struct wp_scaling *scaling, GError **error);

/* Work inflation that a scaling study measured. All zeros is none. */
struct wp_scaling_inflation {
	/* By node: how many times as long as in the run its work takes on `threads`. `worst` is the
	 * high end of what is not known. The caller frees it. Threads may call it side by side. */
	double *(*factors)(const void *context, uint32_t threads, bool worst);
	const void *context;
	uint32_t studied; /* as in struct wp_scaling */
};

/* The same, with that inflation in the points. */
bool wp_scaling_compute_inflated(const struct wp_graph *graph,
                                 struct wp_scaling_inflation inflation, struct wp_scaling *scaling,
                                 GError **error);

/* A lower-case name, as JSON has it: "longest_task". */
const char *wp_scaling_limit_name(enum wp_scaling_limit limit);
