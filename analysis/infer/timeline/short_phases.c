/* Where a team's phases are shorter than the sampling period, a sample no longer tells what its
 * thread did for a whole period. It is one draw from a fast cycle.
 *
 *     master   =s=P=s=P=s=P=s=P=s=P=s=P=     s: serial code    P: a parallel region
 *     worker   ~~~P~~~P~~~P~~~P~~~P~~~P~     ~: spinning
 *     samples   ^     ^     ^     ^     ^
 *
 * Such intervals show themselves: a thread flickers between work and spinning from one sample to
 * the next, or a worker is seen in a region while its master is seen outside it before and after.
 * They are laid on a grid, in which a column is one instant of the team. If the collector sampled
 * all CPUs at once it already is; otherwise wp_grid_align() makes it so. Each column then stands
 * for one period, and the rest of the analysis treats it like any other schedule.
 *
 * The guess is wrong where the cycle keeps step with the sampler, so that the draws are not fair,
 * and where threads wait for each other in pairs, so that a column is no phase of the team. */
#include "analysis/infer/timeline/grid.h"
#include "analysis/infer/timeline/rules.h"
#include "analysis/infer/timeline/spans.h"
#include "analysis/model/openmp.h"
#include "base/sort.h"

#define WINDOW_TICKS 64
#define MIN_FLICKERS 4       /* in a window */
#define MIN_CONTRADICTIONS 2 /* in a window */
#define MAX_QUIET_WINDOWS 2  /* between two marked ones of the same interval */

WP_DEFINE_ARRAY(grid_list, struct wp_grid)

struct rebuild {
	struct wp_run *run;
	struct wp_team *team;
	const struct wp_stack_class *classes;
	struct wp_ids members;   /* threads */
	struct wp_times windows; /* marked ones, by number */
	struct grid_list grids;
	uint64_t period;
	bool aligned;
};

/* Counts signs in one window at a time, and marks it when it has enough. */
struct sign_count {
	uint64_t window;
	int signs;
};

static void count_sign(struct rebuild *rebuild, struct sign_count *counted, uint64_t time, int sign,
                       int enough)
{
	uint64_t window = time / (WINDOW_TICKS * rebuild->period);

	if (window != counted->window) {
		if (counted->signs >= enough)
			wp_times_add(&rebuild->windows, counted->window);
		*counted = (struct sign_count){window, 0};
	}
	counted->signs += sign;
}

/* Whether hooks saw what the thread did in this span, so that no estimate is needed. */
static bool is_observed(const struct rebuild *rebuild, uint32_t thread, const struct wp_span *span)
{
	return wp_omp_is_exact(rebuild->run, thread, span->start) ||
	       wp_team_is_traced(rebuild->run, rebuild->team, span);
}

/* Sleeps count against: they give exact edges, which are better than any estimate. */
static void find_flickers(struct rebuild *rebuild, uint32_t id)
{
	const struct wp_thread *thread = &rebuild->run->threads[id];
	uint64_t limit = rebuild->period * 5 / 2, length = UINT32_MAX, previous = UINT32_MAX;
	enum wp_state state = WP_UNKNOWN;
	struct sign_count counted = {0};

	WP_EACH_SPAN (span, thread) {
		if (span->state == WP_BLOCKED) {
			count_sign(rebuild, &counted, span->start, -1, MIN_FLICKERS);
			length = UINT32_MAX;
		}
		if (!wp_span_on_cpu(span) || is_observed(rebuild, id, span))
			continue;
		if (span->state != state) {
			if (length <= limit && previous <= limit)
				count_sign(rebuild, &counted, span->start, 1, MIN_FLICKERS);
			previous = length;
			length = 0;
			state = span->state;
		}
		length += wp_span_length(span);
	}
	count_sign(rebuild, &counted, UINT64_MAX, 0, MIN_FLICKERS);
}

static bool seen_serial(const struct rebuild *rebuild, const struct wp_span *span)
{
	return span->state == WP_RUNNING && (span->flags & WP_SPAN_SAMPLED) && span->stack &&
	       !rebuild->run->calls.nodes[span->stack].region &&
	       !rebuild->classes[span->stack].runtime &&
	       !(rebuild->run->calls.nodes[span->stack].flags & WP_NODE_CUT);
}

static void find_contradictions(struct rebuild *rebuild, const struct wp_thread *worker)
{
	const struct wp_thread *master = &rebuild->run->threads[rebuild->team->members[0]];
	const struct wp_span *near = master->spans, *last = master->spans + master->n_spans - 1;
	struct sign_count counted = {0};

	WP_EACH_SPAN (span, worker) {
		if (span->state != WP_RUNNING || !(span->flags & WP_SPAN_SAMPLED) ||
		    !rebuild->run->calls.nodes[span->stack].region)
			continue;
		uint64_t time = span->start + span->sample_offset;
		while (near < last && near[1].start <= time)
			near++;
		if (!seen_serial(rebuild, near) || near == master->spans)
			continue;
		const struct wp_span *other =
			time < near->start + near->sample_offset ? near - 1 : near + 1;
		if (seen_serial(rebuild, other) && !(MAX(other, near)->flags & WP_SPAN_AFTER_WAKE))
			count_sign(rebuild, &counted, time, 1, MIN_CONTRADICTIONS);
	}
	count_sign(rebuild, &counted, UINT64_MAX, 0, MIN_CONTRADICTIONS);
}

static bool ever_spins(const struct wp_thread *thread)
{
	for (uint32_t i = 0; i < thread->n_spans; i++)
		if (thread->spans[i].state == WP_SPINNING)
			return true;
	return false;
}

/* A team of plain threads includes bystanders. Where several spin, those are the real team. */
static void choose_members(struct rebuild *rebuild, uint32_t team_id)
{
	const struct wp_team *team = rebuild->team;

	for (bool all = team->kind != WP_TEAM_THREADS;; all = true) {
		rebuild->members.n = 0;
		for (uint32_t i = 0; i < team->n_members; i++) {
			const struct wp_thread *thread = &rebuild->run->threads[team->members[i]];

			if (thread->team == team_id && (all || ever_spins(thread)))
				wp_ids_add(&rebuild->members, team->members[i]);
		}
		if (all || rebuild->members.n > 1)
			return;
	}
}

/* Returns whether the thread was on a CPU in any column. */
static bool read_row(const struct rebuild *rebuild, const struct wp_grid *grid,
                     const struct wp_thread *thread, uint32_t *row)
{
	uint64_t period = rebuild->period, first = grid->start + period / 2;
	bool any = false;

	memset(row, 0, grid->n_ticks * sizeof(*row));
	for (const struct wp_span *span = &thread->spans[wp_thread_span_at(thread, first)];
	     span < thread->spans + thread->n_spans && span->start < first + grid->n_ticks * period;
	     span++) {
		uint64_t tick = span->start > first ? (span->start - first + period - 1) / period : 0;

		for (; wp_span_on_cpu(span) && tick < grid->n_ticks &&
		       first + tick * period < wp_span_end(span);
		     tick++) {
			row[tick] = span->stack;
			any = true;
		}
	}
	return any;
}

/* The first time from `from` on that lies halfway between two of the team's samples. */
static uint64_t grid_start(const struct rebuild *rebuild, uint64_t from, uint64_t to)
{
	uint64_t period = rebuild->period;

	WP_EACH (id, rebuild->members) {
		const struct wp_thread *thread = &rebuild->run->threads[*id];

		for (const struct wp_span *span = &thread->spans[wp_thread_span_at(thread, from)];
		     span < thread->spans + thread->n_spans && span->start < to; span++)
			if (span->start >= from && wp_span_on_cpu(span) && (span->flags & WP_SPAN_SAMPLED))
				return from + (span->start + span->sample_offset + period / 2 - from) % period;
	}
	return from;
}

static void add_grid(struct rebuild *rebuild, uint64_t start, uint32_t n_ticks)
{
	g_autoptr(GArray) cells = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	struct wp_grid grid = {.start = start, .n_ticks = n_ticks};
	uint32_t row[WP_MAX_TICKS];

	WP_EACH (id, rebuild->members)
		if (read_row(rebuild, &grid, &rebuild->run->threads[*id], row)) {
			g_array_append_vals(cells, row, n_ticks);
			WP_GROW(grid.threads, grid.n_rows);
			grid.threads[grid.n_rows++] = *id;
		}
	if (!grid.n_rows)
		return;
	grid.cells = g_array_steal(cells, NULL);
	if (!rebuild->aligned)
		wp_grid_align(&grid, rebuild->team, &rebuild->run->calls, rebuild->classes);
	grid_list_add(&rebuild->grids, grid);
}

static void make_grids(struct rebuild *rebuild)
{
	uint64_t period = rebuild->period, window = WINDOW_TICKS * period;

	uint64_t *marks = rebuild->windows.at;
	wp_sort_by_key(marks, rebuild->windows.n, sizeof *marks, 0);
	for (size_t first = 0, last = 0; first < rebuild->windows.n; first = ++last) {
		while (last + 1 < rebuild->windows.n &&
		       marks[last + 1] <= marks[last] + 1 + MAX_QUIET_WINDOWS)
			last++;
		uint64_t start = grid_start(rebuild, marks[first] * window, (marks[last] + 1) * window);
		uint64_t ticks = (marks[last] + 1 - marks[first]) * WINDOW_TICKS;

		for (uint64_t parts = (ticks + WP_MAX_TICKS - 1) / WP_MAX_TICKS; parts > 0; parts--) {
			uint32_t n_ticks = ticks / parts;

			add_grid(rebuild, start, n_ticks);
			start += n_ticks * period;
			ticks -= n_ticks;
		}
	}
}

/* Copies a thread's spans, up to a time, into a new array. */
struct copier {
	const struct wp_span *from, *end;
	struct wp_span *spans;
	uint32_t count;
	uint64_t time;
	const struct rebuild *rebuild;
	uint32_t thread;
};

/* `tick` is NULL outside a grid, and does not replace what hooks saw. Inside, neighbours
 * on a CPU that came out alike become one. */
static void copy_until(struct copier *copier, uint64_t until, const uint32_t *tick,
                       const struct wp_stack_class *classes)
{
	for (uint32_t first = copier->count; copier->from < copier->end && copier->time < until;) {
		const struct wp_span *source = copier->from;
		struct wp_span span = *source;
		uint64_t end = wp_span_end(source);
		bool exact =
			copier->time == source->start && is_observed(copier->rebuild, copier->thread, source);
		const uint32_t *cell = exact ? NULL : tick;

		if (wp_span_on_cpu(source) && !exact) {
			uint64_t sampled = source->start + source->sample_offset;

			end = MIN(end, until);
			span.start = copier->time;
			span.sample_offset = sampled > copier->time ? sampled - copier->time : 0;
			if (sampled < copier->time || (sampled >= end && end < wp_span_end(source)))
				span.flags &= ~WP_SPAN_SAMPLED;
			if (copier->time > source->start)
				span.flags &= ~WP_SPAN_AFTER_WAKE;
			span.flags |= cell ? WP_SPAN_STATISTICAL : 0;
			if (cell && *cell)
				wp_span_set_stack(&span, *cell, classes);
		}
		copier->time = end;
		copier->from += end == wp_span_end(source);

		struct wp_span *last = copier->count > first ? &copier->spans[copier->count - 1] : NULL;
		if (cell && last && wp_span_on_cpu(last) && wp_span_on_cpu(&span) &&
		    (last->flags & WP_SPAN_STATISTICAL) && last->stack == span.stack &&
		    !(span.flags & WP_SPAN_AFTER_WAKE)) {
			if (span.flags & WP_SPAN_SAMPLED)
				last->sample_offset = span.start + span.sample_offset - last->start;
			last->flags |= span.flags;
			continue;
		}
		WP_GROW(copier->spans, copier->count);
		copier->spans[copier->count++] = span;
	}
}

/* `rows` holds, for each grid, its next row to be written back. */
static void write_back(const struct rebuild *rebuild, uint32_t id, uint32_t *rows)
{
	struct wp_thread *thread = &rebuild->run->threads[id];
	struct copier copier = {thread->spans, thread->spans + thread->n_spans, .time = thread->start,
	                        rebuild, id};

	for (size_t i = 0; i < rebuild->grids.n; i++) {
		const struct wp_grid *grid = &rebuild->grids.at[i];

		if (rows[i] == grid->n_rows || grid->threads[rows[i]] != id)
			continue;
		const uint32_t *row = wp_grid_row(grid, rows[i]++);
		copy_until(&copier, grid->start, NULL, rebuild->classes);
		for (uint32_t tick = 0; tick < grid->n_ticks; tick++)
			copy_until(&copier, grid->start + (tick + 1) * rebuild->period, &row[tick],
			           rebuild->classes);
	}
	copy_until(&copier, UINT64_MAX, NULL, rebuild->classes);
	copier.spans = g_renew(struct wp_span, copier.spans, copier.count + 1);
	copier.spans[copier.count] = *copier.end;
	g_free(thread->spans);
	thread->spans = copier.spans;
	thread->n_spans = copier.count;
}

static void rebuild_team(struct rebuild *rebuild)
{
	const struct wp_team *team = rebuild->team;

	WP_EACH (id, rebuild->members) {
		find_flickers(rebuild, *id);
		if (!rebuild->aligned && team->kind == WP_TEAM_OPENMP && *id != team->members[0])
			find_contradictions(rebuild, &rebuild->run->threads[*id]);
	}
	make_grids(rebuild);
	if (!rebuild->grids.n)
		return;

	g_autofree uint32_t *rows = g_new0(uint32_t, rebuild->grids.n);
	wp_grid_choose_stragglers(rebuild->grids.at, rebuild->grids.n, rebuild->run, rebuild->team,
	                          rebuild->classes);
	WP_EACH (id, rebuild->members)
		write_back(rebuild, *id, rows);
	WP_EACH (grid, rebuild->grids) {
		g_free(grid->threads);
		g_free(grid->cells);
	}
}

void wp_rebuild_short_phases(struct wp_run *run, const struct wp_stack_class *classes)
{
	for (uint32_t id = 1; id < run->n_teams && run->sample_period; id++) {
		struct rebuild rebuild = {
			.run = run,
			.team = &run->teams[id],
			.classes = classes,
			.period = run->sample_period,
			.aligned = run->tables->counters[run->clock].flags & WP_COUNTER_ALIGNED,
		};

		choose_members(&rebuild, id);
		if (rebuild.members.n > 1)
			rebuild_team(&rebuild);
		wp_ids_clear(&rebuild.members);
		wp_times_clear(&rebuild.windows);
		grid_list_clear(&rebuild.grids);
	}
}
