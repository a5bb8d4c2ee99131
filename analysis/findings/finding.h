/* One cause of lost time, with its place, its remedy and what that gains. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Findings whose gains tie are listed in this order: the more specific cause first. */
enum wp_finding_kind {
	WP_FINDING_GC_PAUSE,
	WP_FINDING_MEMORY,
	WP_FINDING_OVERHEAD,
	WP_FINDING_ATOMICS,
	WP_FINDING_PINNING,
	WP_FINDING_LOCK,
	WP_FINDING_JOB_ORDER,
	WP_FINDING_LATE_SENDER,
	WP_FINDING_COMMUNICATION,
	WP_FINDING_IMBALANCE,
	WP_FINDING_WAIT,
	WP_FINDING_STAGE,
	WP_FINDING_SERIAL,
	WP_FINDING_OVERSUBSCRIBED,
	WP_FINDING_HOT_LOOP, /* no fault: where well-spread work goes */
	WP_FINDING_KIND_COUNT
};

/* The texts hold names from the recorded program: escape them before showing them. */
struct wp_finding {
	enum wp_finding_kind kind;
	uint32_t node; /* its place in the user's source, or 0 */
	uint32_t
		function; /* that of `node`, or the one around it if it is an OpenMP construct's body */
	uint64_t observed_ns; /* the wall time in which the cause was seen */
	bool forecast;        /* else there is no replay: the gains are 0, and `what_if` is empty */
	bool tied;            /* its gain cannot be told from that of the finding before it */
	uint64_t gain_ns, gain_low_ns, gain_high_ns;
	char *title;      /* "Serial phase in load_input" */
	char *evidence;   /* sentences */
	char *assumption; /* what the gain is for: "if it ran on 8 CPUs" */
	char *advice;     /* sentences */
	char **what_if;   /* NULL-ended: the arguments of `wallprof what-if` that give this gain */
};
