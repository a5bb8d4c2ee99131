/* Measures running processes, interval by interval, without recording them.
 *
 * CPU time, switches and faults come from perf's counters where the kernel allows those in full,
 * and else from /proc. NAN stands for a figure that is not known.
 */
#pragma once

#include "collector/counters/family.h"
#include "collector/counters/meter.h"

/* An interval, or the whole run. */
struct wp_measures {
	uint64_t start_ns, end_ns;
	double usage[WP_USAGE_COUNT];
	double parallelism, queued;     /* the mean number of threads on a CPU, and waiting for one */
	double gauges[WP_GAUGE_COUNT];  /* at an interval's end; for the whole run, the mean of those */
	double counts[WP_MAX_EVENTS];   /* by meter */
	double coverage[WP_MAX_EVENTS]; /* the part of the time in which it had a counter */
};

typedef struct wp_monitor WpMonitor;

/* `pids` ends with 0. With `held`, it is this process's child, just before its exec. `events`
 * (struct wp_perf_event) may be NULL. The time starts now. */
struct wp_monitor *wp_monitor_new(const pid_t *pids, bool held, const GArray *events,
                                  GError **error);
void wp_monitor_free(struct wp_monitor *monitor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpMonitor, wp_monitor_free)

/* One for each of `events`. The monitor owns them. */
const struct wp_meter *wp_monitor_meters(const struct wp_monitor *monitor, unsigned *count);

uint64_t wp_monitor_elapsed(const struct wp_monitor *monitor);
/* Ends an interval. `reaped` tells that the held child has just been waited for. */
struct wp_measures wp_monitor_read(struct wp_monitor *monitor, bool reaped);
/* Of all intervals so far. */
struct wp_measures wp_monitor_summary(const struct wp_monitor *monitor);
