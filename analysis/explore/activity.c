#include "analysis/explore/activity.h"

#include "analysis/explore/moment.h"

enum {
	STRIDE = 64,
	MOST_BINS = 16384,
	BIN_BUDGET = 2 << 20, /* for all CPUs together */
	FEW_SPANS = 200000,
};

struct wp_activity_index {
	struct wp_state_times **before; /* by thread: the totals before every STRIDEth span */
	uint16_t rows[WP_MAX_CPUS];     /* by CPU: its index in `cpus` */
	struct wp_window bins;
	struct wp_load *through; /* for each CPU and bin: the totals up to the bin's end */
};

static void add_load(struct wp_load *load, const struct wp_span *span, uint64_t ns)
{
	*(span->state == WP_RUNNING ? &load->running_ns : &load->spinning_ns) += (double)ns;
}

static void scan_thread(const struct wp_activity *activity, const struct wp_thread *thread,
                        const struct wp_window *window, struct wp_load *loads)
{
	int column = 0;
	uint64_t edge = wp_window_edge(window, 1);
	for (uint32_t i = wp_thread_span_at(thread, window->from);
	     i < thread->n_spans && thread->spans[i].start < window->to; i++) {
		const struct wp_span *span = &thread->spans[i];
		if (!wp_span_on_cpu(span))
			continue;
		struct wp_load *row = loads + (size_t)activity->index->rows[span->cpu] * window->columns;
		uint64_t time = MAX((uint64_t)span->start, window->from);
		for (uint64_t end = MIN(wp_span_end(span), window->to); time < end; time = MIN(edge, end)) {
			if (time >= edge) {
				column = wp_window_column(window, time);
				edge = wp_window_edge(window, column + 1);
			}
			add_load(&row[column], span, MIN(edge, end) - time);
		}
	}
}

static void scan(const struct wp_activity *activity, const struct wp_window *window,
                 struct wp_load *loads)
{
	for (uint32_t id = 1; id < activity->run->n_threads; id++)
		if (activity->run->threads[id].n_spans)
			scan_thread(activity, &activity->run->threads[id], window, loads);
}

static struct wp_state_times *index_thread(const struct wp_thread *thread, bool *cpu_used)
{
	struct wp_state_times *before = g_new(struct wp_state_times, thread->n_spans / STRIDE + 1),
						  sum = {0};
	for (uint32_t i = 0; i < thread->n_spans; i++) {
		const struct wp_span *span = &thread->spans[i];
		if (i % STRIDE == 0)
			before[i / STRIDE] = sum;
		sum.ns[span->state] += wp_span_length(span);
		if (wp_span_on_cpu(span))
			cpu_used[span->cpu] = true;
	}
	return before;
}

struct wp_activity *wp_activity_new(const struct wp_run *run)
{
	struct wp_activity_index *index = g_new0(struct wp_activity_index, 1);
	struct wp_activity *activity = g_new(struct wp_activity, 1);
	*activity = (struct wp_activity){run, g_new(uint32_t, WP_MAX_CPUS), 0, index};

	bool used[WP_MAX_CPUS] = {0};
	index->before = g_new(struct wp_state_times *, run->n_threads);
	for (uint32_t id = 0; id < run->n_threads; id++)
		index->before[id] = index_thread(&run->threads[id], used);
	for (uint32_t cpu = 0; cpu < WP_MAX_CPUS; cpu++)
		if (used[cpu]) {
			index->rows[cpu] = activity->n_cpus;
			activity->cpus[activity->n_cpus++] = cpu;
		}

	int n_bins = MIN(MOST_BINS, BIN_BUDGET / MAX(activity->n_cpus, 1));
	size_t n_loads = (size_t)activity->n_cpus * n_bins;
	index->bins = (struct wp_window){0, MAX(run->wall, 1), n_bins};
	index->through = g_new0(struct wp_load, n_loads + 1);
	scan(activity, &index->bins, index->through);
	for (size_t i = 0; i < n_loads; i++)
		if (i % n_bins) {
			index->through[i].running_ns += index->through[i - 1].running_ns;
			index->through[i].spinning_ns += index->through[i - 1].spinning_ns;
		}
	return activity;
}

void wp_activity_free(struct wp_activity *activity)
{
	if (!activity)
		return;
	for (uint32_t id = 0; id < activity->run->n_threads; id++)
		g_free(activity->index->before[id]);
	g_free(activity->index->before);
	g_free(activity->index->through);
	g_free(activity->index);
	g_free(activity->cpus);
	g_free(activity);
}

static struct wp_state_times thread_until(const struct wp_activity *activity, uint32_t id,
                                          uint64_t time)
{
	const struct wp_thread *thread = &activity->run->threads[id];
	time = CLAMP(time, thread->start, thread->end);
	uint32_t last = wp_thread_span_at(thread, time);
	struct wp_state_times sum = activity->index->before[id][last / STRIDE];
	for (uint32_t i = last - last % STRIDE; i < last; i++)
		sum.ns[thread->spans[i].state] += wp_span_length(&thread->spans[i]);
	sum.ns[thread->spans[last].state] += time - (uint64_t)thread->spans[last].start;
	return sum;
}

void wp_activity_of_thread(const struct wp_activity *activity, uint32_t thread,
                           const struct wp_window *window, struct wp_state_times *slices)
{
	struct wp_state_times left = thread_until(activity, thread, window->from);
	for (int column = 0; column < window->columns; column++) {
		struct wp_state_times right =
			thread_until(activity, thread, wp_window_edge(window, column + 1));
		for (int state = 0; state < WP_STATE_COUNT; state++)
			slices[column].ns[state] = right.ns[state] - left.ns[state];
		left = right;
	}
}

/* Takes a bin's load to be even. */
static struct wp_load cpu_until(const struct wp_activity_index *index, uint32_t row, uint64_t time)
{
	int bin = wp_window_column(&index->bins, time);
	uint64_t start = wp_window_edge(&index->bins, bin), end = wp_window_edge(&index->bins, bin + 1);
	const struct wp_load *after = &index->through[(size_t)row * index->bins.columns + bin];
	struct wp_load before = bin ? after[-1] : (struct wp_load){0};
	double part = (double)(time - start) / (double)MAX(end - start, 1);
	return (struct wp_load){before.running_ns + part * (after->running_ns - before.running_ns),
	                        before.spinning_ns + part * (after->spinning_ns - before.spinning_ns)};
}

static void read_bins(const struct wp_activity *activity, const struct wp_window *window,
                      struct wp_load *loads)
{
	for (uint32_t row = 0; row < activity->n_cpus; row++) {
		struct wp_load left = cpu_until(activity->index, row, window->from);
		for (int column = 1; column <= window->columns; column++) {
			struct wp_load right = cpu_until(activity->index, row, wp_window_edge(window, column));
			*loads++ = (struct wp_load){right.running_ns - left.running_ns,
			                            right.spinning_ns - left.spinning_ns};
			left = right;
		}
	}
}

static bool needs_bins(const struct wp_activity *activity, const struct wp_window *window)
{
	if (wp_window_edge(window, 1) - window->from < wp_window_edge(&activity->index->bins, 1))
		return false;
	uint64_t spans = 0;
	for (uint32_t id = 1; id < activity->run->n_threads && spans <= FEW_SPANS; id++) {
		const struct wp_thread *thread = &activity->run->threads[id];
		if (thread->n_spans)
			spans +=
				wp_thread_span_at(thread, window->to) - wp_thread_span_at(thread, window->from);
	}
	return spans > FEW_SPANS;
}

struct wp_load *wp_activity_of_cpus(const struct wp_activity *activity,
                                    const struct wp_window *window)
{
	size_t n_loads = (size_t)activity->n_cpus * window->columns;
	struct wp_load *loads = g_new0(struct wp_load, n_loads + window->columns);
	if (needs_bins(activity, window))
		read_bins(activity, window, loads);
	else
		scan(activity, window, loads);
	for (size_t i = 0; i < n_loads; i++) {
		loads[n_loads + i % window->columns].running_ns += loads[i].running_ns;
		loads[n_loads + i % window->columns].spinning_ns += loads[i].spinning_ns;
	}
	return loads;
}

static int count_probes(const struct wp_path_column *probed, uint32_t thread)
{
	int count = 0;
	for (int i = 0; i < WP_PATH_PROBES; i++)
		count += probed->threads[i] == thread;
	return count;
}

void wp_path_probe(const struct wp_run *run, const struct wp_path *path,
                   const struct wp_window *window, int column, struct wp_path_column *probed)
{
	struct wp_window halves = {wp_window_edge(window, column), wp_window_edge(window, column + 1),
	                           2 * WP_PATH_PROBES};
	uint32_t cpus[WP_PATH_PROBES];
	*probed = (struct wp_path_column){0};
	for (int i = 0; i < WP_PATH_PROBES; i++) {
		struct wp_moment moment = wp_moment_on_path(path, wp_window_edge(&halves, 2 * i + 1));
		const struct wp_span *span = wp_moment_span(run, moment);
		probed->threads[i] = moment.thread;
		cpus[i] = span && wp_span_on_cpu(span) ? span->cpu + 1 : 0;
		probed->slice.ns[span ? span->state : WP_UNKNOWN]++;
	}
	probed->leader = probed->threads[WP_PATH_PROBES / 2];
	for (int i = 0; i < WP_PATH_PROBES; i++)
		if (count_probes(probed, probed->threads[i]) > count_probes(probed, probed->leader))
			probed->leader = probed->threads[i];
	for (int i = 0; i < WP_PATH_PROBES; i++)
		if (probed->threads[i] == probed->leader && cpus[i])
			probed->cpu = cpus[i];
}

bool wp_path_column_has(const struct wp_path_column *probed, uint32_t thread)
{
	return thread == probed->leader || count_probes(probed, thread) >= WP_PATH_PROBES / 3;
}
