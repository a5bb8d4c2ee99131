/* One sweep through time keeps the number of threads in each role, and shares out the CPUs of each
 * stretch in which neither those numbers nor the path's span change. */
#include "analysis/summary/cpu_time.h"

#include <math.h>

#include "analysis/model/span_merge.h"
#include "analysis/profile/select.h"
#include "analysis/summary/overheads.h"
#include "analysis/summary/serial_code.h"

/* A thread with less than this share of the busiest one's CPU time is a helper, such as a timer or
 * a launcher. It adds no worker, and its waits lose no CPU. */
#define HELPER_SHARE 0.02

enum role {
	ROLE_NONE,
	ROLE_WORKING,
	ROLE_READY,
	ROLE_AWAITS_LOCK,
	ROLE_AWAITS_MESSAGE,
	ROLE_AWAITS_TEAM, /* at a barrier, or for tasks */
	ROLE_AWAITS_OTHER,
	ROLE_COUNT
};

struct sweep {
	const struct wp_run *run;
	struct wp_cpu_time *time;
	const uint8_t *overheads; /* by node */
	const bool *serial;       /* by node */
	const bool *helpers;      /* by thread */
	uint32_t threads[ROLE_COUNT];
	double *useful;       /* by thread */
	double path_overhead; /* the path's time inside MPI and runtimes */
};

static const struct {
	const char *name, *title;
} uses[WP_USE_COUNT] = {
	[WP_USE_USEFUL] = {"useful", "useful work"},
	[WP_USE_MEMORY] = {"memory", "memory management"},
	[WP_USE_SERIAL] = {"serial", "idle during serial code"},
	[WP_USE_IMBALANCE] = {"imbalance", "imbalance"},
	[WP_USE_LOCKS] = {"locks", "waiting for locks"},
	[WP_USE_RUNTIME] = {"runtime_overhead", "runtime overhead"},
	[WP_USE_COMMUNICATION] = {"communication", "communication"},
	[WP_USE_OTHER_WAITS] = {"other_waits", "I/O and other waits"},
	[WP_USE_NO_CPU] = {"no_cpu", "ready, but kept off a CPU"},
	[WP_USE_UNKNOWN] = {"unknown", "unknown"},
	[WP_USE_UNUSED] = {"unused", "CPUs with no thread"},
};

const char *wp_cpu_use_name(enum wp_cpu_use use)
{
	return uses[use].name;
}

const char *wp_cpu_use_title(enum wp_cpu_use use)
{
	return uses[use].title;
}

static bool *find_helpers(const struct wp_run *run)
{
	g_autofree double *cpu = g_new0(double, run->n_threads);
	bool *helpers = g_new0(bool, run->n_threads);
	double most = 0;

	for (uint32_t id = 1; id < run->n_threads; id++) {
		const struct wp_thread *thread = &run->threads[id];

		for (uint32_t i = 0; i < thread->n_spans; i++)
			if (wp_span_on_cpu(&thread->spans[i]))
				cpu[id] += (double)wp_span_length(&thread->spans[i]);
		most = MAX(most, cpu[id]);
	}
	for (uint32_t id = 1; id < run->n_threads; id++) {
		const struct wp_thread *thread = &run->threads[id];

		/* A short job of a build is busy for all of its life, and is no helper. */
		helpers[id] = cpu[id] < HELPER_SHARE * MIN(most, (double)(thread->end - thread->start));
	}
	return helpers;
}

static const struct wp_span *span_of(const struct wp_run *run, struct wp_merge_entry entry)
{
	const struct wp_thread *thread = &run->threads[entry.thread];

	return entry.span < thread->n_spans ? &thread->spans[entry.span] : NULL;
}

/* The most threads that wanted a CPU at once for more than a moment. While a program starts, its
 * launcher and the first threads overlap briefly, and that makes no worker. With `idle_too`, a
 * thread counts for all of its life. */
static uint32_t count_workers(const struct wp_run *run, const bool *helpers, uint32_t most,
                              bool idle_too)
{
	g_autofree bool *wants = g_new0(bool, run->n_threads);
	g_autofree uint64_t *level_ns = g_new0(uint64_t, most + 1);
	uint64_t now = 0, above = 0;
	uint32_t level = 0, workers = most;
	g_auto(WpMerge) merge;

	wp_merge_init(&merge, run, NULL, 0, 0);
	while (wp_merge_time(&merge) != UINT64_MAX) {
		struct wp_merge_entry next = wp_merge_pop_state(&merge);
		const struct wp_span *span = span_of(run, next);

		level_ns[MIN(level, most)] += next.time - now;
		now = next.time;
		level -= wants[next.thread];
		wants[next.thread] = span && !helpers[next.thread] && span->state != WP_UNKNOWN &&
		                     (idle_too || span->state != WP_BLOCKED ||
		                      span->reason == WP_REASON_LOCK || span->reason == WP_REASON_BARRIER);
		level += wants[next.thread];
	}
	while (workers > 1 && (double)(above += level_ns[workers]) < HELPER_SHARE * (double)run->wall)
		workers--;
	return workers;
}

static enum role role_of(const struct sweep *sweep, uint32_t thread, const struct wp_span *span)
{
	if (span && span->state == WP_RUNNING)
		return ROLE_WORKING;
	if (!span || span->state == WP_UNKNOWN || sweep->helpers[thread])
		return ROLE_NONE;
	switch (span->reason) {
	case WP_REASON_NONE:
		return ROLE_READY;
	case WP_REASON_LOCK:
		return ROLE_AWAITS_LOCK;
	case WP_REASON_MESSAGE:
		return ROLE_AWAITS_MESSAGE;
	case WP_REASON_BARRIER:
	case WP_REASON_TASK:
	case WP_REASON_FLAG:
		return ROLE_AWAITS_TEAM;
	case WP_REASON_CONDITION:
	case WP_REASON_JOIN:
	case WP_REASON_CHILD:
		return ROLE_NONE;
	default:
		return ROLE_AWAITS_OTHER;
	}
}

/* What it is to be on a CPU at `stack`. */
static enum wp_cpu_use use_at(const struct sweep *sweep, uint32_t stack)
{
	enum wp_overhead overhead = sweep->overheads[stack];

	return overhead == WP_OVERHEAD_RUNTIME || overhead == WP_OVERHEAD_STARTUP ? WP_USE_RUNTIME
	       : overhead == WP_OVERHEAD_MPI                                      ? WP_USE_COMMUNICATION
	       : wp_overhead_is_memory(overhead)                                  ? WP_USE_MEMORY
	                                                                          : WP_USE_USEFUL;
}

/* What the path's span makes of the CPUs that wait for it. WP_USE_USEFUL: it is at work. */
static enum wp_cpu_use use_of_path(const struct sweep *sweep, const struct wp_span *span)
{
	enum wp_cpu_use use = use_at(sweep, span->stack);

	if (span->state == WP_UNKNOWN)
		return WP_USE_UNKNOWN;
	if (span->state == WP_RUNNABLE || span->state == WP_THROTTLED)
		return WP_USE_NO_CPU;
	if (span->reason == WP_REASON_LOCK)
		return WP_USE_LOCKS;
	if (use == WP_USE_COMMUNICATION || (use == WP_USE_RUNTIME && wp_span_on_cpu(span)))
		return use;
	return span->state == WP_RUNNING ? WP_USE_USEFUL : WP_USE_OTHER_WAITS;
}

/* Charges as many as `wanted` of the `*lost` CPUs to `*sum`, for `ns`. */
static void take(double *sum, uint32_t *lost, uint32_t wanted, double ns)
{
	uint32_t taken = MIN(*lost, wanted);

	*sum += taken * ns;
	*lost -= taken;
}

static void charge_lost_cpus(struct sweep *sweep, const struct wp_span *path_span, double ns)
{
	const uint32_t *threads = sweep->threads;
	struct wp_cpu_time *time = sweep->time;
	double *sums = time->by_stack[path_span->stack];
	uint32_t lost = time->workers - MIN(threads[ROLE_WORKING], time->workers);
	enum wp_cpu_use cause = use_of_path(sweep, path_span);

	if (cause == WP_USE_RUNTIME || cause == WP_USE_COMMUNICATION)
		sweep->path_overhead += ns;
	take(&sums[WP_USE_LOCKS], &lost, threads[ROLE_AWAITS_LOCK], ns);
	take(&sums[WP_USE_NO_CPU], &lost, threads[ROLE_READY], ns);
	if (cause == WP_USE_USEFUL && sweep->serial[path_span->stack]) {
		cause = WP_USE_SERIAL;
	} else if (cause == WP_USE_USEFUL) {
		take(&sums[WP_USE_COMMUNICATION], &lost, threads[ROLE_AWAITS_MESSAGE], ns);
		take(&sums[WP_USE_IMBALANCE], &lost, threads[ROLE_AWAITS_TEAM], ns);
		take(&sums[WP_USE_OTHER_WAITS], &lost, threads[ROLE_AWAITS_OTHER], ns);
		cause = WP_USE_IMBALANCE;
	}
	sums[cause] += lost * ns;
}

static void charge_work(struct sweep *sweep, uint32_t id, uint64_t from, uint64_t to)
{
	const struct wp_thread *thread = &sweep->run->threads[id];

	for (uint32_t i = thread->n_spans ? wp_thread_span_at(thread, from) : 0;
	     i < thread->n_spans && thread->spans[i].start < to; i++) {
		const struct wp_span *span = &thread->spans[i];

		if (span->state != WP_RUNNING || wp_span_end(span) <= from)
			continue;
		enum wp_cpu_use use = use_at(sweep, span->stack);
		double ns = (double)(MIN(wp_span_end(span), to) - MAX((uint64_t)span->start, from));

		sweep->time->by_stack[span->stack][use] += ns;
		sweep->useful[id] += use == WP_USE_USEFUL || use == WP_USE_MEMORY ? ns : 0;
	}
}

static void sweep_range(struct sweep *sweep, const struct wp_path *path, uint64_t from, uint64_t to)
{
	const struct wp_run *run = sweep->run;
	g_autofree uint8_t *roles = g_new0(uint8_t, run->n_threads);
	struct wp_piece piece = {0};
	g_auto(WpMerge) merge;

	wp_merge_init(&merge, run, NULL, 0, from);
	sweep->threads[ROLE_NONE] = run->n_threads;
	for (uint64_t now = from, until; now < to; now = until) {
		while (wp_merge_time(&merge) <= now) {
			struct wp_merge_entry next = wp_merge_pop_state(&merge);
			const struct wp_span *span = span_of(run, next);

			sweep->threads[roles[next.thread]]--;
			roles[next.thread] = role_of(sweep, next.thread, span);
			sweep->threads[roles[next.thread]]++;
		}
		while (piece.end <= now)
			if (!wp_path_next(run, path, &piece))
				return;
		until = MIN(MIN(wp_merge_time(&merge), piece.end), to);
		charge_lost_cpus(sweep, piece.span, (double)(until - now));
	}
}

static struct wp_efficiencies find_efficiencies(const struct sweep *sweep)
{
	const struct wp_cpu_time *time = sweep->time;
	double mean =
		MIN((time->ns[WP_USE_USEFUL] + time->ns[WP_USE_MEMORY]) / time->workers, time->wall);
	double most = mean;

	for (uint32_t id = 1; id < sweep->run->n_threads; id++)
		most = MAX(most, sweep->useful[id]);
	double ideal = MAX(most, time->wall - sweep->path_overhead);
	if (most <= 0)
		return (struct wp_efficiencies){NAN, NAN, NAN, NAN};
	return (struct wp_efficiencies){mean / time->wall, mean / most, most / ideal,
	                                ideal / time->wall};
}

/* `workers` is 0 to count those that wanted a CPU. */
static struct wp_cpu_time *share_out(const struct wp_run *run, const struct wp_path *path,
                                     const struct wp_filter *filter, uint32_t cpus,
                                     uint32_t workers)
{
	struct wp_interval range = wp_select_range(run, filter);
	g_autofree uint8_t *overheads = wp_overheads_by_stack(run);
	g_autofree bool *helpers = find_helpers(run);
	g_autofree double *useful = g_new0(double, run->n_threads);
	struct wp_cpu_time *time = g_new(struct wp_cpu_time, 1);
	struct sweep sweep = {
		run, time, overheads, wp_serial_stacks(run, path), helpers, .useful = useful};
	double used = 0;

	*time = (struct wp_cpu_time){
		.wall = (double)(range.end - range.start),
		.cpus = cpus,
		.workers = workers ?: count_workers(run, helpers, cpus, false),
		.by_stack = g_malloc0_n(run->calls.n_nodes, sizeof(*time->by_stack)),
	};
	for (uint32_t id = 1; id < run->n_threads; id++)
		charge_work(&sweep, id, range.start, range.end);
	sweep_range(&sweep, path, range.start, range.end);
	for (uint32_t node = 0; node < run->calls.n_nodes; node++)
		for (enum wp_cpu_use use = 0; use < WP_USE_COUNT; use++) {
			time->ns[use] += time->by_stack[node][use];
			used += time->by_stack[node][use];
		}
	time->ns[WP_USE_UNUSED] = MAX(time->cpus * time->wall - used, 0);
	time->efficiencies = find_efficiencies(&sweep);
	return time;
}

struct wp_cpu_time *wp_cpu_time_new(const struct wp_run *run, const struct wp_path *path,
                                    const struct wp_filter *filter)
{
	return share_out(run, path, filter, run->cpus, 0);
}

struct wp_cpu_time *wp_cpu_time_for_threads(const struct wp_run *run, const struct wp_path *path,
                                            uint32_t threads, uint32_t workers)
{
	return share_out(run, path, NULL, threads, workers);
}

uint32_t wp_count_busy_workers(const struct wp_run *run)
{
	g_autofree bool *helpers = find_helpers(run);

	return count_workers(run, helpers, run->cpus, false);
}

uint32_t wp_count_started_workers(const struct wp_run *run)
{
	g_autofree bool *helpers = find_helpers(run);

	return count_workers(run, helpers, MAX(run->n_threads, 1), true);
}

void wp_cpu_time_free(struct wp_cpu_time *time)
{
	if (time)
		g_free(time->by_stack);
	g_free(time);
}

struct wp_own_place wp_cpu_time_top_place(const struct wp_own_code *own,
                                          const struct wp_cpu_time *time, enum wp_cpu_use use)
{
	g_autofree double *ns = g_new(double, own->run->calls.n_nodes);

	for (uint32_t node = 0; node < own->run->calls.n_nodes; node++)
		ns[node] = time->by_stack[node][use];
	return wp_own_heaviest(own, ns);
}
