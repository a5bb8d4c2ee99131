#include "collector/counters/monitor.h"

#include <math.h>
#include <sys/resource.h>

#include "collector/os/machine.h"
#include "collector/os/resources.h"
#include "symbols/elf/proc.h"

/* By enum wp_usage. */
#define USAGE_EVENTS "task-clock,context-switches,minor-faults,major-faults"

struct wp_monitor {
	struct wp_family *family;
	struct wp_meter usage_meters[WP_USAGE_COUNT], meters[WP_MAX_EVENTS];
	unsigned n_meters;
	uint64_t origin;
	double reaped_before[WP_USAGE_COUNT];
	/* Up to the last interval's end. */
	uint64_t elapsed;
	double usage[WP_USAGE_COUNT];
	struct wp_perf_reading readings[WP_MAX_EVENTS];
	/* Over the intervals at whose end some thread was alive. */
	double watched_ns, queued_ns, gauge_ns[WP_GAUGE_COUNT];
};

static void usage_of_reaped(double *usage)
{
	struct rusage all;

	getrusage(RUSAGE_CHILDREN, &all);
	usage[WP_USAGE_CPU_NS] = 1e9 * (double)(all.ru_utime.tv_sec + all.ru_stime.tv_sec) +
	                         1e3 * (double)(all.ru_utime.tv_usec + all.ru_stime.tv_usec);
	usage[WP_USAGE_SWITCHES] = (double)(all.ru_nvcsw + all.ru_nivcsw);
	usage[WP_USAGE_MINOR_FAULTS] = (double)all.ru_minflt;
	usage[WP_USAGE_MAJOR_FAULTS] = (double)all.ru_majflt;
}

static bool open_meters(struct wp_meter *meters, const GArray *events, const GList *tids, bool held,
                        GError **error)
{
	for (guint i = 0; events && i < events->len; i++)
		if (!wp_meter_open(&meters[i], &g_array_index(events, struct wp_perf_event, i), tids, held,
		                   error))
			return false;
	return true;
}

struct wp_monitor *wp_monitor_new(const pid_t *pids, bool held, const GArray *events,
                                  GError **error)
{
	g_autoptr(WpMonitor) monitor = g_new0(struct wp_monitor, 1);
	g_autoptr(GArray) usage_events = wp_perf_events_parse(USAGE_EVENTS, WP_PMU_DIRECTORY, NULL);

	if (!wp_proc_is_usable(error))
		return NULL;
	wp_raise_limit(RLIMIT_NOFILE);
	monitor->family = wp_family_new(pids);
	monitor->n_meters = events ? events->len : 0;

	g_autoptr(GList) tids = wp_family_threads(monitor->family);
	if (!open_meters(monitor->usage_meters, usage_events, tids, held, error) ||
	    !open_meters(monitor->meters, events, tids, held, error))
		return NULL;
	usage_of_reaped(monitor->reaped_before);
	monitor->origin = wp_kernel_time();
	return g_steal_pointer(&monitor);
}

void wp_monitor_free(struct wp_monitor *monitor)
{
	if (!monitor)
		return;
	for (size_t i = 0; i < WP_USAGE_COUNT; i++)
		wp_meter_clear(&monitor->usage_meters[i]);
	for (size_t i = 0; i < monitor->n_meters; i++)
		wp_meter_clear(&monitor->meters[i]);
	wp_family_free(monitor->family);
	g_free(monitor);
}

const struct wp_meter *wp_monitor_meters(const struct wp_monitor *monitor, unsigned *count)
{
	*count = monitor->n_meters;
	return monitor->meters;
}

uint64_t wp_monitor_elapsed(const struct wp_monitor *monitor)
{
	return wp_kernel_time() - monitor->origin;
}

/* The task clock runs in the kernel too, whatever the user may count. */
static bool is_whole(const struct wp_meter *meter, enum wp_usage usage)
{
	return meter->status == WP_METER_COUNTING && (!meter->user_only || usage == WP_USAGE_CPU_NS);
}

static void set_count(const struct wp_monitor *monitor, struct wp_measures *measures, size_t meter,
                      struct wp_perf_reading reading)
{
	bool counting = monitor->meters[meter].status == WP_METER_COUNTING;

	measures->counts[meter] = counting ? wp_reading_estimate(reading) : NAN;
	measures->coverage[meter] =
		reading.enabled ? fmin((double)reading.running / (double)reading.enabled, 1) : NAN;
}

static void read_meters(struct wp_monitor *monitor, struct wp_measures *measures)
{
	for (size_t i = 0; i < WP_USAGE_COUNT; i++)
		if (is_whole(&monitor->usage_meters[i], i))
			measures->usage[i] =
				(double)wp_meter_read(&monitor->usage_meters[i]).count - monitor->usage[i];
	for (size_t i = 0; i < monitor->n_meters; i++) {
		struct wp_perf_reading then = monitor->readings[i];
		struct wp_perf_reading now = monitor->readings[i] = wp_meter_read(&monitor->meters[i]);

		set_count(monitor, measures, i,
		          (struct wp_perf_reading){now.count - then.count, now.enabled - then.enabled,
		                                   now.running - then.running});
	}
}

/* Fills in what the meters could not. */
static void read_proc(struct wp_monitor *monitor, struct wp_measures *measures, bool reaped)
{
	struct wp_family_look look = wp_family_look(monitor->family);
	double length = (double)(measures->end_ns - measures->start_ns), in_all[WP_USAGE_COUNT];

	usage_of_reaped(in_all);
	for (size_t i = 0; i < WP_USAGE_COUNT; i++) {
		double rest = reaped ? in_all[i] - monitor->reaped_before[i] - monitor->usage[i] : 0;

		if (!is_whole(&monitor->usage_meters[i], i))
			measures->usage[i] = fmax(look.usage[i], rest);
	}
	memcpy(measures->gauges, look.gauges, sizeof(look.gauges));
	measures->queued = look.queued_ns / length;
	if (look.gauges[WP_GAUGE_THREADS] == 0)
		return;
	monitor->watched_ns += length;
	monitor->queued_ns += look.queued_ns;
	for (size_t i = 0; i < WP_GAUGE_COUNT; i++)
		monitor->gauge_ns[i] += look.gauges[i] * length;
}

struct wp_measures wp_monitor_read(struct wp_monitor *monitor, bool reaped)
{
	struct wp_measures measures = {.start_ns = monitor->elapsed,
	                               .end_ns = wp_monitor_elapsed(monitor)};

	read_meters(monitor, &measures);
	read_proc(monitor, &measures, reaped);
	measures.parallelism =
		measures.usage[WP_USAGE_CPU_NS] / (double)(measures.end_ns - measures.start_ns);
	monitor->elapsed = measures.end_ns;
	for (size_t i = 0; i < WP_USAGE_COUNT; i++)
		monitor->usage[i] += measures.usage[i];
	return measures;
}

struct wp_measures wp_monitor_summary(const struct wp_monitor *monitor)
{
	double watched = monitor->watched_ns > 0 ? monitor->watched_ns : NAN;
	struct wp_measures summary = {
		.end_ns = monitor->elapsed,
		.parallelism = monitor->usage[WP_USAGE_CPU_NS] / (double)monitor->elapsed,
		.queued = monitor->queued_ns / watched,
	};

	memcpy(summary.usage, monitor->usage, sizeof(summary.usage));
	for (size_t i = 0; i < WP_GAUGE_COUNT; i++)
		summary.gauges[i] = monitor->gauge_ns[i] / watched;
	for (size_t i = 0; i < monitor->n_meters; i++)
		set_count(monitor, &summary, i, monitor->readings[i]);
	return summary;
}
