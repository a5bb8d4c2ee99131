/* The findings of a study: the functions that lose the most time at one thread count, and why. */
#pragma once

#include "analysis/scale/causes.h"

/* The texts hold names from the recorded program: escape them before showing them. */
struct wp_scale_finding {
	enum wp_spent kind;
	const char *function;
	const char *file; /* of the function's line that loses the most, or "" */
	uint32_t line;
	double lost_ns;      /* of wall time */
	enum wp_cause cause; /* for WP_SPENT_WORK */
	char *title, *evidence;
	const char *advice;
};
WP_DEFINE_ARRAY(wp_scale_findings, struct wp_scale_finding)

/* The largest loss first. They borrow from the study. */
struct wp_scale_findings wp_find_losses(const struct wp_study *study,
                                        const struct wp_study_point *point);
/* Frees their texts too. */
void wp_scale_findings_release(struct wp_scale_findings *findings);
