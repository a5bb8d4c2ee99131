/* Where a run's sampled memory accesses went, and which variables and cache lines were slow.
 *
 * Some processors can tell, for a sampled load or store, its address, where the data came from and
 * how long that took. Data that comes out of another core's cache was written there lately. If
 * each thread has its own bytes of that cache line, the sharing is false, and padding ends it. If
 * they use the same bytes, it is true, and only less sharing helps.
 */
#pragma once

#include "analysis/profile/profile.h"
#include "base/array.h"

#define WP_CACHE_LINE_BYTES 64

/* The samples of some accesses. `weight` is their latency in cycles: see wp_memory_weight(). */
struct wp_memory_sum {
	uint64_t samples[WP_MEMORY_LEVEL_COUNT];
	double weight[WP_MEMORY_LEVEL_COUNT];
	uint64_t all_samples;
	double all_weight;
};

enum wp_sharing {
	WP_SHARING_NONE,    /* a global variable that came from RAM */
	WP_SHARING_UNCLEAR, /* a contended line in which only one thread was sampled */
	WP_SHARING_FALSE,
	WP_SHARING_TRUE,
	WP_SHARING_COUNT
};

/* A contended cache line, or a global variable that missed every cache. */
struct wp_hot_data {
	char *name; /* the variables in it, or "cache line 0xADDRESS" */
	uint64_t address;
	uint32_t process;
	enum wp_sharing sharing;
	uint32_t threads, addresses; /* how many were sampled in it */
	struct wp_memory_sum sum;
	uint32_t node; /* the program's line with the most weight */
};

struct wp_memory_function {
	uint32_t function; /* of the program, with the system code under it */
	struct wp_memory_sum sum;
	const struct wp_hot_data *spot; /* where it lost most, or NULL */
};

WP_DEFINE_ARRAY(wp_hot_data_list, struct wp_hot_data)
WP_DEFINE_ARRAY(wp_memory_functions, struct wp_memory_function)

/* Both lists have the most weight first. */
typedef struct wp_memory {
	struct wp_memory_sum sum;
	struct wp_hot_data_list spots;
	struct wp_memory_functions functions;
} WpMemory;

/* `filter` may be NULL. */
struct wp_memory *wp_memory_new(const struct wp_run *run, const struct wp_filter *filter);
void wp_memory_free(struct wp_memory *memory);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpMemory, wp_memory_free)

/* An access of unknown latency, as a store is on most processors, counts as one cycle. */
static inline double wp_memory_weight(const struct wp_counted *count)
{
	return MAX(count->latency, 1);
}

/* As JSON has them: "l1", "other_core"; "false", and NULL for WP_SHARING_NONE. */
const char *wp_memory_level_name(enum wp_memory_level level);
const char *wp_sharing_name(enum wp_sharing sharing);
