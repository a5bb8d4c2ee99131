/* Work inflation: the same work takes more CPU time beside more work. A study measures it for each
 * function. */
#pragma once

#include "analysis/scale/study.h"

/* A function's CPU time at a count over that for as much work in the baseline. It is not finite if
 * the baseline has none. */
double wp_function_growth(const struct wp_study *study, const struct wp_study_point *point,
                          const char *function);

/* Whether a function's work at a count takes notably more CPU time than in the baseline, beyond
 * noise. Work that only moved there from a function that no longer runs does not count. */
bool wp_function_is_inflated(const struct wp_study *study, const struct wp_study_point *point,
                             const char *function);

/* How inflation goes on past the largest count that was measured. */
enum wp_trend {
	WP_TREND_LINEAR,    /* each thread adds as much as between the last two counts */
	WP_TREND_FLAT,      /* it stays as it is */
	WP_TREND_SATURATED, /* inflated and streaming functions gain nothing from more threads */
};

/* A function's CPU time for the same work on `threads` threads, over that in the baseline. Between
 * measured counts it is interpolated. There it is 1 for a function that no count inflates. */
double wp_inflation_at(const struct wp_study *study, const char *function, uint32_t threads,
                       enum wp_trend trend);

/* The functions that some count inflates, or that stream through memory. The caller unrefs the
 * array of their names. */
GPtrArray *wp_inflated_functions(const struct wp_study *study);
