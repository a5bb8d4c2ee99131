#include "analysis/summary/thread_times.h"

#include <math.h>

struct count {
	const struct wp_run *run;
	bool *threads, *processes; /* seen */
	struct wp_thread_times times;
};

static void count_span(uint32_t thread, const struct wp_span *span, uint32_t stack G_GNUC_UNUSED,
                       const struct wp_cost *cost, void *context)
{
	struct count *count = context;
	struct wp_thread_times *times = &count->times;
	if (!thread)
		return;
	uint32_t process = count->run->threads[thread].process;
	times->threads += !count->threads[thread];
	times->processes += !count->processes[process];
	count->threads[thread] = count->processes[process] = true;

	uint64_t ns = llround(cost->cpu + cost->off_cpu);
	times->state_ns[span->state] += ns;
	times->thread_ns += ns;
	if (span->state == WP_BLOCKED)
		times->blocked_ns[span->reason] += ns;
}

struct wp_thread_times wp_thread_times_of(const struct wp_run *run, const struct wp_path *path,
                                          const struct wp_filter *filter)
{
	g_autofree bool *threads = g_new0(bool, run->n_threads);
	g_autofree bool *processes = g_new0(bool, run->tables->n_processes);
	struct count count = {.run = run, .threads = threads, .processes = processes};
	wp_costs_visit(run, path, filter, count_span, &count);
	return count.times;
}
