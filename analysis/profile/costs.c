/* One sweep through time gives every cost.
 *
 * It keeps two running integrals: of time, and of time divided by the number of working threads.
 * Both stand still while a filter on that number fails. A span's duration and wall weight are what
 * they grew by while it lasted.
 *
 * Putting the threads' spans in order of time is most of that work. Once a path remembers the two
 * weights that depend on other threads, a visit of the whole run only reads each thread in turn. */
#include "analysis/model/span_merge.h"
#include "analysis/profile/profile.h"

/* Stands for thread 0. */
static const struct wp_span nobody[2] = {{.state = WP_UNKNOWN}, {.state = WP_UNKNOWN}};

/* A path's array of these has `n_spans` + 1 for each thread in turn, thread 0 included. */
struct wp_span_weights {
	double wall, path;
};

/* A thread's present span, and the integrals where it began. */
struct open_span {
	const struct wp_span *span;
	uint64_t elapsed;
	double share;
	uint64_t path, alone; /* its time on the path, and the part of that with nobody working */
};

struct sweep {
	const struct wp_filter *filter;
	wp_cost_visitor *visit;
	void *context;
	struct open_span *open; /* by thread */
	const struct wp_leg *leg, *end_of_legs;
	uint64_t now, elapsed;
	double share;
	uint32_t level;
};

bool wp_filter_keeps(const struct wp_filter *filter, uint32_t thread, const struct wp_span *span)
{
	return !filter || ((!filter->threads || filter->threads[thread]) &&
	                   (!filter->stacks || filter->stacks[span->stack]) &&
	                   (!filter->cpus || (wp_span_on_cpu(span) && filter->cpus[span->cpu])));
}

static inline void advance(struct sweep *sweep, uint64_t to)
{
	uint64_t from = sweep->now;

	if (to <= from)
		return;
	sweep->now = to;
	if (!wp_filter_keeps_level(sweep->filter, sweep->level))
		return;
	sweep->elapsed += to - from;
	if (sweep->level)
		sweep->share += (double)(to - from) / sweep->level;
	for (; sweep->leg < sweep->end_of_legs; sweep->leg++) {
		uint64_t end = MIN((uint64_t)sweep->leg[1].start, to);
		struct open_span *open = &sweep->open[sweep->leg->thread];

		if (end > from) {
			open->path += end - from;
			open->alone += sweep->level ? 0 : end - from;
			from = end;
		}
		if (end == to)
			break;
	}
}

static inline void visit_span(const struct sweep *sweep, uint32_t thread,
                              const struct wp_span *span, double elapsed,
                              struct wp_span_weights weights)
{
	if (elapsed == 0 || (span->state == WP_UNKNOWN && weights.path == 0) ||
	    !wp_filter_keeps(sweep->filter, thread, span))
		return;
	struct wp_cost cost = {
		.wall = weights.wall,
		.path = weights.path,
		.cpu = wp_span_on_cpu(span) ? elapsed : 0,
		.spin = span->state == WP_SPINNING ? elapsed : 0,
		.off_cpu = wp_span_on_cpu(span) || span->state == WP_UNKNOWN ? 0 : elapsed,
	};
	sweep->visit(thread, span, sweep->filter->fold ? sweep->filter->fold[span->stack] : span->stack,
	             &cost, sweep->context);
}

static inline void close_span(struct sweep *sweep, uint32_t thread)
{
	const struct open_span *open = &sweep->open[thread];

	if (!open->span)
		return;
	bool works = open->span->state == WP_RUNNING;
	struct wp_span_weights weights = {works ? sweep->share - open->share : (double)open->alone,
	                                  (double)open->path};

	sweep->level -= works;
	visit_span(sweep, thread, open->span, (double)(sweep->elapsed - open->elapsed), weights);
}

static void visit_in_time_order(struct sweep sweep, const struct wp_run *run,
                                const struct wp_path *path, uint64_t to)
{
	g_autofree struct open_span *open = g_new0(struct open_span, run->n_threads);
	g_auto(WpMerge) merge;

	sweep.open = open;
	sweep.now = sweep.filter->from;
	sweep.leg = path->legs + wp_path_leg_at(path, sweep.now);
	sweep.end_of_legs = path->legs + path->n_legs;
	open[0].span = nobody;
	wp_merge_init(&merge, run, NULL, 0, sweep.now);
	while (wp_merge_time(&merge) < to) {
		struct wp_merge_entry next = wp_merge_pop(&merge);
		const struct wp_span *span = &run->threads[next.thread].spans[next.span];

		advance(&sweep, next.time);
		close_span(&sweep, next.thread);
		open[next.thread] = (struct open_span){span, sweep.elapsed, sweep.share, 0, 0};
		sweep.level += span->state == WP_RUNNING;
	}
	advance(&sweep, to);
	for (uint32_t thread = 0; thread < run->n_threads; thread++)
		close_span(&sweep, thread);
}

static void visit_remembered(struct sweep sweep, const struct wp_run *run,
                             const struct wp_span_weights *weights)
{
	for (uint32_t id = 0; id < run->n_threads; id++) {
		const struct wp_thread *thread = &run->threads[id];
		const struct wp_span *span = id ? thread->spans : nobody;

		for (uint32_t i = 0; i < thread->n_spans; i++, span++)
			visit_span(&sweep, id, span, (double)wp_span_length(span), *weights++);
		/* The closing span has no length, and counts only for the time that the path spends in it.
		 */
		if (weights->path > 0)
			visit_span(&sweep, id, span, weights->path, *weights);
		weights++;
	}
}

void wp_costs_visit(const struct wp_run *run, const struct wp_path *path,
                    const struct wp_filter *filter, wp_cost_visitor *visit, void *context)
{
	static const struct wp_filter everything;

	filter = filter ? filter : &everything;
	uint64_t to = filter->to ? MIN(filter->to, run->wall) : run->wall;
	struct sweep sweep = {.filter = filter, .visit = visit, .context = context};

	if (path->weights && !filter->from && to == run->wall && !filter->min_level &&
	    !filter->limit_level)
		visit_remembered(sweep, run, path->weights);
	else
		visit_in_time_order(sweep, run, path, to);
}

struct weight_table {
	const struct wp_thread *threads;
	struct wp_span_weights **by_thread;
	struct wp_path *path;
};

static void note_weights(uint32_t thread, const struct wp_span *span, uint32_t stack,
                         const struct wp_cost *cost, void *context)
{
	const struct weight_table *table = context;
	ptrdiff_t index = thread ? span - table->threads[thread].spans : 0;

	table->by_thread[thread][index] = (struct wp_span_weights){cost->wall, cost->path};
	wp_cost_add(&table->path->stack_costs[stack], cost);
	wp_cost_add(&table->path->thread_costs[thread], cost);
}

static struct wp_span_weights *weigh_spans(const struct wp_run *run, struct wp_path *path)
{
	g_autofree struct wp_span_weights **by_thread = g_new(struct wp_span_weights *, run->n_threads);
	size_t count = run->n_threads;

	for (uint32_t id = 0; id < run->n_threads; id++)
		count += run->threads[id].n_spans;

	struct wp_span_weights *weights = g_new0(struct wp_span_weights, count);

	by_thread[0] = weights;
	for (uint32_t id = 1; id < run->n_threads; id++)
		by_thread[id] = by_thread[id - 1] + run->threads[id - 1].n_spans + 1;
	path->stack_costs = g_new0(struct wp_cost, run->calls.n_nodes);
	path->thread_costs = g_new0(struct wp_cost, run->n_threads);
	wp_costs_visit(run, path, NULL, note_weights,
	               &(struct weight_table){run->threads, by_thread, path});
	return weights;
}

void wp_costs_remember(const struct wp_run *run, const struct wp_path *path)
{
	struct wp_path *memory = (struct wp_path *)path;

	if (g_once_init_enter(&memory->weights))
		g_once_init_leave(&memory->weights, weigh_spans(run, memory));
}

void wp_levels_visit(const struct wp_run *run, uint64_t from, uint64_t to, wp_level_visitor *visit,
                     void *context)
{
	g_autofree bool *working = g_new0(bool, run->n_threads);
	uint32_t level = 0, shown = 0;
	uint64_t start = from, now = from;
	g_auto(WpMerge) merge;

	wp_merge_init(&merge, run, NULL, 0, from);
	while (now < to) {
		while (wp_merge_time(&merge) <= now) {
			struct wp_merge_entry next = wp_merge_pop_state(&merge);

			level -= working[next.thread];
			working[next.thread] = run->threads[next.thread].spans[next.span].state == WP_RUNNING;
			level += working[next.thread];
		}
		if (level != shown && now > start) {
			visit(start, now, shown, context);
			start = now;
		}
		shown = level;
		now = wp_merge_time(&merge);
	}
	if (to > start)
		visit(start, to, shown, context);
}

double wp_mean_parallelism(const struct wp_run *run)
{
	double work = 0;

	for (uint32_t id = 1; id < run->n_threads; id++)
		for (uint32_t i = 0; i < run->threads[id].n_spans; i++)
			if (run->threads[id].spans[i].state == WP_RUNNING)
				work += (double)wp_span_length(&run->threads[id].spans[i]);
	return run->wall ? work / (double)run->wall : 0;
}
