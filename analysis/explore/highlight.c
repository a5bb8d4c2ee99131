#include "analysis/explore/highlight.h"

#include "analysis/profile/select.h"
#include "base/heap.h"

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
	return (struct wp_highlight){longest, collector->count};
}

static struct wp_lit piece_of(uint32_t thread, const struct wp_span *span)
{
	return (struct wp_lit){span->start, wp_span_end(span), thread};
}

static void add_calls(const struct wp_highlight_scope *scope, struct collector *collector,
                      uint32_t function)
{
	const struct wp_run *run = scope->run;
	g_autofree bool *functions = g_new0(bool, run->calls.n_functions);
	functions[function] = true;
	g_autofree bool *stacks = wp_select_through(&run->calls, functions);
	for (uint32_t id = 1; id < run->n_threads; id++)
		for (uint32_t i = 0; i < run->threads[id].n_spans; i++)
			if (stacks[run->threads[id].spans[i].stack])
				add_piece(scope, collector, piece_of(id, &run->threads[id].spans[i]));
}

struct wp_highlight wp_highlight_finding(const struct wp_highlight_scope *scope,
                                         const struct wp_finding *finding)
{
	struct collector collector = {0};
	if (finding->node)
		add_calls(scope, &collector, scope->run->calls.nodes[finding->node].function);
	return finish(scope, &collector);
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
