/* One sweep through time gives every cost.
 *
 * It keeps two running integrals: of time, and of time divided by the number of working threads.
 * Both stand still while a filter on that number fails. A span's duration and wall weight are what
 * they grew by while it lasted. */
#include "analysis/model/span_merge.h"
#include "analysis/profile/profile.h"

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

static inline void close_span(struct sweep *sweep, uint32_t thread)
{
	const struct open_span *open = &sweep->open[thread];
	const struct wp_span *span = open->span;
	double elapsed = (double)(sweep->elapsed - open->elapsed);

	if (!span)
		return;
	sweep->level -= span->state == WP_RUNNING;
	if (elapsed == 0 || (span->state == WP_UNKNOWN && !open->path) ||
	    !wp_filter_keeps(sweep->filter, thread, span))
		return;
	struct wp_cost cost = {
		.wall = span->state == WP_RUNNING ? sweep->share - open->share : (double)open->alone,
		.path = (double)open->path,
		.cpu = wp_span_on_cpu(span) ? elapsed : 0,
		.spin = span->state == WP_SPINNING ? elapsed : 0,
		.off_cpu = wp_span_on_cpu(span) || span->state == WP_UNKNOWN ? 0 : elapsed,
	};
	sweep->visit(thread, span, sweep->filter->fold ? sweep->filter->fold[span->stack] : span->stack,
	             &cost, sweep->context);
}

void wp_costs_visit(const struct wp_run *run, const struct wp_path *path,
                    const struct wp_filter *filter, wp_cost_visitor *visit, void *context)
{
	static const struct wp_span nobody[2] = {{.state = WP_UNKNOWN}, {.state = WP_UNKNOWN}};
	static const struct wp_filter everything;
	g_autofree struct open_span *open = g_new0(struct open_span, run->n_threads);
	g_auto(WpMerge) merge;

	filter = filter ? filter : &everything;
	uint64_t to = filter->to ? MIN(filter->to, run->wall) : run->wall;
	struct sweep sweep = {
		.filter = filter,
		.visit = visit,
		.context = context,
		.open = open,
		.leg = path->legs + wp_path_leg_at(path, filter->from),
		.end_of_legs = path->legs + path->n_legs,
		.now = filter->from,
	};
	open[0].span = nobody;
	wp_merge_init(&merge, run, NULL, 0, filter->from);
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
			struct wp_merge_entry next = wp_merge_pop(&merge);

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
