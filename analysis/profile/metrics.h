/* The events that a recording counted beside its clock, and how far each can be trusted. */
#pragma once

#include "analysis/model/run.h"

#define WP_MAX_METRICS 64 /* events past these are left out */

enum wp_metric_status {
	WP_METRIC_COUNTED,
	WP_METRIC_PARTIAL,     /* some kinds of core, or some hosts, did not count it */
	WP_METRIC_MISSING,     /* the machine lacks it */
	WP_METRIC_UNSCHEDULED, /* it never got a counter */
};

enum wp_fault_kind {
	WP_FAULT_NONE,
	WP_FAULT_MINOR,
	WP_FAULT_MAJOR,
	WP_FAULT_ANY,
};

/* An event, over all the counters that bear its name. */
struct wp_metric {
	const char *name; /* the run's */
	enum wp_metric_status status;
	enum wp_fault_kind faults;
	double coverage; /* the part of the time in which it had a counter; NAN if that is unknown */
};

/* What a counter's samples add to. */
struct wp_metric_source {
	int metric;   /* or -1 */
	double scale; /* for multiplexing */
};

struct wp_metrics {
	struct wp_metric list[WP_MAX_METRICS];
	unsigned count;
	struct wp_metric_source sources[]; /* by counter */
};

/* The caller frees it with g_free(). */
struct wp_metrics *wp_metrics_new(const struct wp_run *run, bool only_faults);

/* Which faults a counter of the recording counts. */
enum wp_fault_kind wp_counter_faults(const struct wp_tables *tables, uint32_t counter);

static inline bool wp_metric_has_counts(const struct wp_metric *metric)
{
	return metric->status <= WP_METRIC_PARTIAL;
}
