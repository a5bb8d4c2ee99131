/* Which cause of a function's work inflation the evidence supports.
 *
 * The strongest evidence decides. Counters tell more work from slower work. Sampled accesses tell
 * where the data came from. The scheduler's events tell who shared a core. Without any of those,
 * the instructions that the added samples fell on are a hint, and the text calls them that.
 */
#pragma once

#include "analysis/scale/study.h"

enum wp_cause {
	WP_CAUSE_UNKNOWN,
	WP_CAUSE_MORE_WORK,
	WP_CAUSE_CLOCK,    /* the same cycles, at a lower frequency */
	WP_CAUSE_SHARING,  /* a cache line moves between cores: false or true sharing */
	WP_CAUSE_SIBLINGS, /* two hyperthreads share a core */
	WP_CAUSE_BANDWIDTH,
	WP_CAUSE_CACHE, /* loads miss more, or take longer */
	WP_CAUSE_MEMORY_MANAGEMENT,
	WP_CAUSE_KERNEL,
	WP_CAUSE_COUNT
};

/* Appends sentences to `evidence`. They hold names from the recorded program. */
enum wp_cause wp_find_cause(const struct wp_study *study, const struct wp_study_point *point,
                            const char *function, GString *evidence);

/* As JSON has it: "shared_cache_line". */
const char *wp_cause_name(enum wp_cause cause);
/* Sentences on what to do about it. */
const char *wp_cause_advice(enum wp_cause cause);
