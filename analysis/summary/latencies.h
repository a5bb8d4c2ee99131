/* How long the visits of each region took, and what held up one of them. Times are nanoseconds. */
#pragma once

#include "analysis/model/regions.h"
#include "analysis/profile/profile.h"

/* The visits of one region, whatever it was nested in. */
struct wp_latency {
	uint32_t function; /* its marker */
	uint64_t count;    /* of whole visits; the rest is 0 without any */
	uint64_t partial;
	uint64_t sum, min, p50, p90, p99, max; /* percentiles are by nearest rank */
	const struct wp_visit *slowest;        /* or NULL */
};

/* An array of struct wp_latency, with the most wall weight first. A visit counts if it lies inside
 * the filter's time range, on one of its threads, in a region stack with any of its stacks.
 * `profile` is that of the same filter. The caller unrefs the array. */
GArray *wp_latencies_new(const struct wp_run *run, const struct wp_profile *profile,
                         const struct wp_filter *filter);

/* Time on the path that one thread spent in one function of the program, in one activity. */
struct wp_delay {
	uint64_t ns;
	uint32_t thread, function;
	unsigned activity; /* see analysis/summary/path_breakdown.h */
};

/* The critical path back from the end of a visit to its start. */
struct wp_visit_path {
	GArray *delays; /* struct wp_delay, largest first; they add up to the visit's length */
	uint64_t inferred_ns, statistical_ns, unresolved_ns; /* as in struct wp_path */
};

/* The caller unrefs `delays`. */
struct wp_visit_path wp_visit_path_of(const struct wp_run *run, const struct wp_visit *visit);
