/* What the searches for waste share: CPU time that the program spends on something other than its
 * own work, such as page faults, a runtime's bookkeeping or contended atomics. */
#pragma once

#include "analysis/findings/searches.h"

/* Time in some kinds of overhead. */
typedef struct wp_waste {
	double *by_node; /* wall weight */
	double *waking;  /* the part of each in which a runtime's thread was being woken */
	double wall;     /* the sum of `by_node` */
	double work;     /* CPU time, less spinning */
} WpWaste;

/* `kinds` has a bit for each enum wp_overhead. */
struct wp_waste wp_waste_measure(const struct wp_survey *survey, unsigned kinds);
void wp_waste_clear(struct wp_waste *waste);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WpWaste, wp_waste_clear)

/* Replays the run with those kinds `factor` times as fast. A finding that it returns has its place
 * and its `what_if`, and later searches take those stacks for explained. */
struct wp_finding *wp_waste_try(struct wp_survey *survey, enum wp_finding_kind kind,
                                const struct wp_waste *waste, unsigned kinds, double factor);

/* Fresh pages, and work that moves between CPUs in small pieces, also leave the caches cold for the
 * program's own code. No replay knows by how much, but it cannot be more than that code's time at
 * loads and stores. Adds that to the high end of a finished finding's range, and says so. */
void wp_waste_allow_for_caches(const struct wp_survey *survey, const struct wp_waste *waste,
                               struct wp_finding *finding);
