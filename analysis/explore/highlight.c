#include "analysis/explore/highlight.h"

#include "analysis/explore/moment.h"
#include "analysis/model/places.h"
#include "analysis/profile/select.h"
#include "base/heap.h"

/* A thread that worked for less than this part of its wait at a barrier had no share of the work.
 * It waits for serial code, which is no imbalance. */
#define LEAST_WORK_PART 20

struct kept {
	uint64_t length;
	struct wp_lit lit;
};
WP_DEFINE_HEAP(kept_heap, struct kept, length)

/* Joins neighbouring pieces into stretches, and keeps the longest of those. */
struct collector {
	struct kept_heap kept;
	struct wp_lit open; /* none while it is empty */
	uint64_t count;
};

static void close_stretch(const struct wp_highlight_scope *scope, struct collector *collector)
{
	struct kept stretch = {collector->open.end - collector->open.start, collector->open};
	if (!stretch.length)
		return;
	collector->count++;
	if (collector->kept.n < scope->most)
		kept_heap_push(&collector->kept, stretch);
	else if (scope->most && stretch.length > collector->kept.at[0].length)
		kept_heap_replace(&collector->kept, stretch);
}

static void add_piece(const struct wp_highlight_scope *scope, struct collector *collector,
                      struct wp_lit piece)
{
	const struct wp_filter *filter = scope->filter;
	struct wp_interval range = wp_select_range(scope->run, filter);
	piece.start = MAX(piece.start, range.start);
	piece.end = MIN(piece.end, range.end);
	if (piece.start >= piece.end ||
	    (piece.thread && filter && filter->threads && !filter->threads[piece.thread]))
		return;
	if (piece.thread == collector->open.thread && piece.start == collector->open.end) {
		collector->open.end = piece.end;
	} else {
		close_stretch(scope, collector);
		collector->open = piece;
	}
}

static struct wp_highlight finish(const struct wp_highlight_scope *scope,
                                  struct collector *collector)
{
	close_stretch(scope, collector);
	size_t count = collector->kept.n;
	struct wp_lits longest = {g_new(struct wp_lit, count), count, count};
	while (count--)
		longest.at[count] = kept_heap_pop(&collector->kept).lit;
	kept_heap_clear(&collector->kept);
	return (struct wp_highlight){.longest = longest, .count = collector->count};
}

static struct wp_lit piece_of(uint32_t thread, const struct wp_span *span)
{
	return (struct wp_lit){span->start, wp_span_end(span), thread};
}

static bool *stacks_through(const struct wp_calls *calls, uint32_t node)
{
	g_autofree bool *functions = g_new0(bool, calls->n_functions);
	functions[calls->nodes[node].function] = true;
	return wp_select_through(calls, functions);
}

/* By node: whether the stack passes through the function and the line of `place`. */
static bool *stacks_at(const struct wp_calls *calls, const struct wp_node *place)
{
	bool *stacks = g_new0(bool, calls->n_nodes);
	for (uint32_t id = 1; id < calls->n_nodes; id++) {
		const struct wp_node *node = &calls->nodes[id];
		stacks[id] = stacks[node->parent] ||
		             (node->function == place->function && node->line == place->line);
	}
	return stacks;
}

static void add_calls(const struct wp_highlight_scope *scope, struct collector *collector,
                      uint32_t node)
{
	const struct wp_run *run = scope->run;
	g_autofree bool *stacks = stacks_through(&run->calls, node);
	for (uint32_t id = 1; id < run->n_threads; id++)
		for (uint32_t i = 0; i < run->threads[id].n_spans; i++)
			if (stacks[run->threads[id].spans[i].stack])
				add_piece(scope, collector, piece_of(id, &run->threads[id].spans[i]));
}

/* With `blocked`, the function's own sleeps on the path; else all of its time there. */
static void add_path_in(const struct wp_highlight_scope *scope, struct collector *collector,
                        uint32_t node, bool blocked)
{
	const struct wp_run *run = scope->run;
	g_autofree bool *stacks = stacks_through(&run->calls, node);
	g_autofree bool *at_line = stacks_at(&run->calls, &run->calls.nodes[node]);
	for (struct wp_piece piece = {0}; wp_path_next(run, scope->path, &piece);) {
		const struct wp_span *span = piece.span;
		bool sleeps = span->state == WP_BLOCKED &&
		              (at_line[span->stack] ||
		               wp_owner_function(run, span->stack) == run->calls.nodes[node].function);
		if (piece.thread && (blocked ? sleeps : stacks[span->stack]))
			add_piece(scope, collector, (struct wp_lit){piece.start, piece.end, piece.thread});
	}
}

/* An OpenMP worker waits for the next region with no stack of the program's. Its wait belongs to
 * the region that it has just left. */
static uint32_t stack_of_wait(const struct wp_run *run, const struct wp_thread *thread,
                              const struct wp_span *wait)
{
	const struct wp_node *nodes = run->calls.nodes;
	if (!(nodes[wait->stack].flags & WP_NODE_WORKER))
		return wait->stack;
	const struct wp_span *before = wait;
	while (before > thread->spans && !before[-1].waker &&
	       (before->state != WP_RUNNING || nodes[before->stack].flags & WP_NODE_WORKER))
		before--;
	return before->stack;
}

static uint64_t wait_length(const struct wp_thread *thread, const struct wp_span *first)
{
	const struct wp_span *last = first;
	while (last + 1 < thread->spans + thread->n_spans && !last->waker &&
	       last[1].reason == first->reason)
		last++;
	return wp_span_end(last) - first->start;
}

/* The waits at the finding's line. An imbalance may be placed in the work that comes before them,
 * as at an OpenMP region's pragma. So it also has the waits that follow work in its function. */
static void add_waits_at(const struct wp_highlight_scope *scope, struct collector *collector,
                         const struct wp_finding *finding)
{
	const struct wp_run *run = scope->run;
	g_autofree bool *at_line = stacks_at(&run->calls, &run->calls.nodes[finding->node]);
	g_autofree bool *inside = stacks_through(&run->calls, finding->node);
	bool for_lock = finding->kind == WP_FINDING_LOCK;
	for (uint32_t id = 1; id < run->n_threads; id++) {
		const struct wp_thread *thread = &run->threads[id];
		bool lit = false;
		uint64_t worked = 0, worked_inside = 0; /* since its last wait */
		for (uint32_t i = 0; i < thread->n_spans; i++) {
			const struct wp_span *span = &thread->spans[i];
			uint64_t work = span->state == WP_RUNNING ? wp_span_length(span) : 0;
			worked += work;
			worked_inside += inside[span->stack] ? work : 0;
			if (!span->reason || span->reason == WP_REASON_TIMER ||
			    (span->reason == WP_REASON_LOCK) != for_lock)
				continue;
			if (!i || span[-1].reason != span->reason || span[-1].waker) {
				lit = at_line[stack_of_wait(run, thread, span)];
				if (finding->kind == WP_FINDING_IMBALANCE && (lit || !inside[span->stack]))
					lit = (lit ? worked : worked_inside) * LEAST_WORK_PART >=
					      wait_length(thread, span);
			}
			if (lit)
				add_piece(scope, collector, piece_of(id, span));
			if (span->waker)
				worked = worked_inside = 0;
		}
	}
}

/* Adds to `ns`, by function, what the thread that ended the wait ran during it, since its own last
 * wait of that kind. */
static void add_awaited_work(const struct wp_run *run, const struct wp_lit *wait, uint64_t *ns)
{
	struct wp_moment end = {wait->thread, wait->end - 1};
	struct wp_moment waker = wp_moment_of_waker(run, end);
	const struct wp_span *span = waker.thread ? wp_moment_span(run, waker) : NULL;
	if (!span)
		return;
	enum wp_reason reason = wp_moment_span(run, end)->reason;
	for (; wp_span_end(span) > wait->start && !(span->reason == reason && span->waker); span--) {
		if (span->state == WP_RUNNING && span->start < wait->end)
			ns[wp_owner_function(run, span->stack)] +=
				MIN(wp_span_end(span), wait->end) - MAX((uint64_t)span->start, wait->start);
		if (span == run->threads[waker.thread].spans)
			break;
	}
}

/* 0 if the awaited threads ran none of the program's own. */
static uint32_t awaited_function(const struct wp_run *run, const struct wp_lits *waits)
{
	g_autofree uint64_t *ns = g_new0(uint64_t, run->calls.n_functions);
	WP_EACH (wait, *waits)
		add_awaited_work(run, wait, ns);
	uint32_t most = 0;
	ns[0] = 0;
	for (uint32_t id = 1; id < run->calls.n_functions; id++)
		if (run->calls.functions[id].code == WP_CODE_PROGRAM && ns[id] > ns[most])
			most = id;
	return most;
}

static void add_waits_for_cpu(const struct wp_highlight_scope *scope, struct collector *collector)
{
	const struct wp_run *run = scope->run;
	for (uint32_t id = 1; id < run->n_threads; id++)
		for (uint32_t i = 0; i < run->threads[id].n_spans; i++)
			if (run->threads[id].spans[i].state == WP_RUNNABLE)
				add_piece(scope, collector, piece_of(id, &run->threads[id].spans[i]));
}

static void add_serial_time(const struct wp_highlight_scope *scope, struct collector *collector)
{
	g_autoptr(GArray) times =
		wp_select_times(scope->run, &(struct wp_filter){.max_level = 1, .limit_level = true});
	for (guint i = 0; i < times->len; i++) {
		struct wp_interval time = g_array_index(times, struct wp_interval, i);
		add_piece(scope, collector, (struct wp_lit){time.start, time.end, 0});
	}
}

/* Returns whether the stretches are waits for the work of other threads. */
static bool add_stretches(const struct wp_highlight_scope *scope, struct collector *collector,
                          const struct wp_finding *finding)
{
	switch (finding->kind) {
	case WP_FINDING_LOCK:
	case WP_FINDING_IMBALANCE:
	case WP_FINDING_LATE_SENDER:
	case WP_FINDING_COMMUNICATION:
		if (finding->node)
			add_waits_at(scope, collector, finding);
		return collector->open.end && finding->kind != WP_FINDING_COMMUNICATION;
	case WP_FINDING_SERIAL:
	case WP_FINDING_WAIT:
		if (finding->node)
			add_path_in(scope, collector, finding->node, finding->kind == WP_FINDING_WAIT);
		return false;
	case WP_FINDING_PINNING:
	case WP_FINDING_OVERSUBSCRIBED:
		if (!finding->node)
			add_waits_for_cpu(scope, collector);
		return false;
	case WP_FINDING_JOB_ORDER:
		add_serial_time(scope, collector);
		return false;
	default:
		return false;
	}
}

struct wp_highlight wp_highlight_finding(const struct wp_highlight_scope *scope,
                                         const struct wp_finding *finding)
{
	struct collector collector = {0};
	bool has_waits = add_stretches(scope, &collector, finding);
	if (!collector.open.end && finding->node)
		add_calls(scope, &collector, finding->node);

	struct wp_highlight highlight = finish(scope, &collector);
	uint32_t awaited = has_waits ? awaited_function(scope->run, &highlight.longest) : 0;
	highlight.function = awaited ?: scope->run->calls.nodes[finding->node].function;
	return highlight;
}

/* By id, below `limit`: its index in `ids` plus one, or 0. Id 0 has none. */
static uint32_t *index_ids(const uint32_t *ids, size_t count, size_t limit)
{
	uint32_t *positions = g_new0(uint32_t, limit);
	for (size_t i = 0; i < count; i++)
		positions[ids[i]] = i + 1;
	positions[0] = 0;
	return positions;
}

void wp_highlight_locks(const struct wp_highlight_scope *scope, const uint32_t *objects,
                        size_t count, struct wp_highlight *highlights)
{
	const struct wp_run *run = scope->run;
	g_autofree uint32_t *positions = index_ids(objects, count, run->tables->n_objects);
	g_autofree struct collector *collectors = g_new0(struct collector, count);
	for (uint32_t id = 1; count && id < run->n_threads; id++) {
		for (uint32_t i = 0; i < run->threads[id].n_spans; i++) {
			const struct wp_span *span = &run->threads[id].spans[i];
			if (span->state == WP_BLOCKED && span->reason == WP_REASON_LOCK &&
			    positions[span->object])
				add_piece(scope, &collectors[positions[span->object] - 1], piece_of(id, span));
		}
	}
	for (size_t i = 0; i < count; i++)
		highlights[i] = finish(scope, &collectors[i]);
}

void wp_highlight_commands(const struct wp_highlight_scope *scope, const uint32_t *commands,
                           size_t count, struct wp_highlight *highlights)
{
	const struct wp_run *run = scope->run;
	g_autofree uint32_t *positions = index_ids(commands, count, run->tables->n_commands);
	g_autofree struct collector *collectors = g_new0(struct collector, count);
	for (struct wp_piece piece = {0}; count && wp_path_next(run, scope->path, &piece);) {
		uint32_t position =
			piece.thread ? positions[wp_run_command_at(run, piece.thread, piece.span->start)] : 0;
		if (position)
			add_piece(scope, &collectors[position - 1],
			          (struct wp_lit){piece.start, piece.end, piece.thread});
	}
	for (size_t i = 0; i < count; i++)
		highlights[i] = finish(scope, &collectors[i]);
}
