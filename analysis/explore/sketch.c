#include "analysis/explore/sketch.h"

#include "analysis/profile/select.h"
#include "base/array.h"

/* Steps of wp_grain_next() that reach past WP_MAX_WALL. */
#define GRAIN_STEPS 50

WP_DEFINE_ARRAY(indexes, size_t)

/* Time by (id, state), in the slice that is being merged. */
struct totals {
	uint64_t *ns;
	struct indexes touched; /* the entries of `ns` that are not 0 */
};

struct wp_sketch {
	const struct wp_run *run;
	const struct wp_path *path;
	struct wp_filter filter;
	GArray *windows; /* from wp_select_times() */
	struct totals threads, stacks, reasons;
};

struct merger {
	struct wp_sketch *sketch;
	uint64_t grain;
	wp_slice_visitor *visit;
	void *context;
	struct wp_slice open; /* none while `spans` is 0 */
	guint window;         /* the first that has not ended yet */
};

static struct totals totals_new(size_t ids)
{
	return (struct totals){.ns = g_new0(uint64_t, ids * WP_STATE_COUNT)};
}

static void totals_free(struct totals *totals)
{
	g_free(totals->ns);
	indexes_clear(&totals->touched);
}

static void totals_add(struct totals *totals, uint32_t id, enum wp_state state, uint64_t ns)
{
	size_t entry = (size_t)id * WP_STATE_COUNT + state;
	if (!totals->ns[entry])
		indexes_add(&totals->touched, entry);
	totals->ns[entry] += ns;
}

/* Empties the totals, and returns the id that had the most time in `state`. */
static uint32_t totals_take(struct totals *totals, enum wp_state state)
{
	uint64_t most = 0;
	uint32_t id = 0;
	for (size_t i = 0; i < totals->touched.n; i++) {
		size_t entry = totals->touched.at[i];
		if (entry % WP_STATE_COUNT == state && totals->ns[entry] > most) {
			most = totals->ns[entry];
			id = entry / WP_STATE_COUNT;
		}
		totals->ns[entry] = 0;
	}
	totals->touched.n = 0;
	return id;
}

struct wp_sketch *wp_sketch_new(const struct wp_run *run, const struct wp_path *path,
                                const struct wp_filter *filter)
{
	struct wp_sketch *sketch = g_new(struct wp_sketch, 1);
	*sketch = (struct wp_sketch){
		.run = run,
		.path = path,
		.filter = filter ? *filter : (struct wp_filter){0},
		.windows = wp_select_times(run, filter),
		.threads = totals_new(run->n_threads),
		.stacks = totals_new(run->calls.n_nodes),
		.reasons = totals_new(WP_REASON_COUNT),
	};
	struct wp_interval range = wp_select_range(run, filter);
	sketch->filter.from = range.start;
	sketch->filter.to = range.end;
	return sketch;
}

void wp_sketch_free(struct wp_sketch *sketch)
{
	g_array_unref(sketch->windows);
	totals_free(&sketch->threads);
	totals_free(&sketch->stacks);
	totals_free(&sketch->reasons);
	g_free(sketch);
}

uint64_t wp_sketch_start(const struct wp_sketch *sketch)
{
	return sketch->filter.from;
}

uint64_t wp_sketch_end(const struct wp_sketch *sketch)
{
	return sketch->filter.to;
}

bool wp_sketch_has_thread(const struct wp_sketch *sketch, uint32_t thread)
{
	const struct wp_thread *life = &sketch->run->threads[thread];
	const struct wp_filter *filter = &sketch->filter;
	return life->n_spans && MAX(life->start, filter->from) < MIN(life->end, filter->to) &&
	       (!filter->threads || filter->threads[thread]);
}

bool wp_sketch_shows(const struct wp_sketch *sketch, uint32_t thread, uint64_t time)
{
	const struct wp_thread *life = &sketch->run->threads[thread];
	if (!life->n_spans || time < life->start || time >= life->end)
		return false;
	return wp_times_within(sketch->windows, time, time + 1) &&
	       wp_filter_keeps(&sketch->filter, thread, &life->spans[wp_thread_span_at(life, time)]);
}

uint64_t wp_grain_next(uint64_t grain)
{
	uint64_t digit = grain;
	while (digit >= 10)
		digit /= 10;
	return !grain ? 1 : digit == 2 ? grain / 2 * 5 : grain * 2;
}

/* The selected spans whose length is from one grain up to the next. */
struct length_bin {
	uint64_t grain, spans, ns;
};

static void count_length(struct length_bin *bins, uint64_t ns)
{
	/* Three grains to a decade are just under one to a bit, so this starts close above. */
	int bits = (int)g_bit_storage(ns), step = MIN(bits + 1, GRAIN_STEPS - 1);
	while (bins[step].grain > ns)
		step--;
	bins[step].spans++;
	bins[step].ns += ns;
}

uint64_t wp_sketch_grain_for(const struct wp_sketch *sketch, uint64_t slices)
{
	const struct wp_filter *filter = &sketch->filter;
	struct length_bin bins[GRAIN_STEPS] = {0};
	for (int step = 1; step < GRAIN_STEPS; step++)
		bins[step].grain = wp_grain_next(bins[step - 1].grain);

	uint64_t tracks = 0, total = 0;
	for (uint32_t thread = 1; thread < sketch->run->n_threads; thread++) {
		if (!wp_sketch_has_thread(sketch, thread))
			continue;
		const struct wp_thread *life = &sketch->run->threads[thread];
		tracks++;
		for (const struct wp_span *span = life->spans + wp_thread_span_at(life, filter->from);
		     span < life->spans + life->n_spans && span->start < filter->to; span++) {
			if (wp_span_length(span) && wp_filter_keeps(filter, thread, span)) {
				count_length(bins, wp_span_length(span));
				total++;
			}
		}
	}

	/* Short spans make a slice for each grain that they fill, and one more before a long span. */
	uint64_t short_spans = 0, short_ns = 0;
	const struct length_bin *bin = bins;
	for (; bin->grain < filter->to - filter->from; bin++) {
		uint64_t long_spans = total - short_spans;
		uint64_t merged = short_ns / MAX(bin->grain, 1) + long_spans + tracks;
		if (long_spans + MIN(short_spans, merged) <= slices)
			break;
		short_spans += bin->spans;
		short_ns += bin->ns;
	}
	return bin->grain;
}

static void close_slice(struct merger *merger)
{
	struct wp_slice *slice = &merger->open;
	if (!slice->spans)
		return;
	for (int state = 0; state < WP_STATE_COUNT; state++)
		if (slice->state_ns[state] > slice->state_ns[slice->state])
			slice->state = state;
	slice->thread = totals_take(&merger->sketch->threads, slice->state);
	slice->stack = totals_take(&merger->sketch->stacks, slice->state);
	slice->reason = totals_take(&merger->sketch->reasons, slice->state);
	merger->visit(slice, merger->context);
	slice->spans = 0;
}

static void add_part(struct merger *merger, uint32_t thread, const struct wp_span *span,
                     uint64_t start, uint64_t end)
{
	struct wp_sketch *sketch = merger->sketch;
	struct wp_slice *slice = &merger->open;
	uint64_t length = end - start;
	if (length >= merger->grain || start - slice->end >= merger->grain)
		close_slice(merger);
	if (slice->spans) {
		slice->waker = slice->object = 0;
		slice->mixed |=
			slice->thread != thread || slice->state != span->state || slice->reason != span->reason;
		slice->flags = (slice->flags | span->flags) & WP_SPAN_STATISTICAL;
	} else {
		*slice = (struct wp_slice){
			.start = start,
			.thread = thread,
			.state = span->state,
			.reason = span->reason,
			.waker = thread && end == wp_span_end(span) ? span->waker : 0,
			.object = span->state == WP_BLOCKED ? span->object : 0,
			.flags = span->flags,
		};
	}
	slice->end = end;
	slice->spans++;
	slice->state_ns[span->state] += length;
	uint32_t stack = sketch->filter.fold ? sketch->filter.fold[span->stack] : span->stack;
	totals_add(&sketch->threads, thread, span->state, length);
	totals_add(&sketch->stacks, stack, span->state, length);
	totals_add(&sketch->reasons, span->reason, span->state, length);
	if (end - slice->start >= merger->grain)
		close_slice(merger);
}

/* Adds what the filter selects of [start, end), a part of `span`. */
static void add_span(struct merger *merger, uint32_t thread, const struct wp_span *span,
                     uint64_t start, uint64_t end)
{
	const GArray *windows = merger->sketch->windows;
	if (start == end || !wp_filter_keeps(&merger->sketch->filter, thread, span))
		return;
	for (; merger->window < windows->len; merger->window++) {
		struct wp_interval window = g_array_index(windows, struct wp_interval, merger->window);
		if (MAX(start, window.start) < MIN(end, window.end))
			add_part(merger, thread, span, MAX(start, window.start), MIN(end, window.end));
		if (window.end > end)
			break;
	}
}

void wp_sketch_thread(struct wp_sketch *sketch, uint32_t thread, uint64_t grain,
                      wp_slice_visitor *visit, void *context)
{
	if (!wp_sketch_has_thread(sketch, thread))
		return;
	const struct wp_thread *life = &sketch->run->threads[thread];
	struct merger merger = {sketch, grain, visit, context,
	                        .window = wp_times_after(sketch->windows, life->start)};
	for (const struct wp_span *span = life->spans + wp_thread_span_at(life, sketch->filter.from);
	     span < life->spans + life->n_spans && span->start < sketch->filter.to; span++)
		add_span(&merger, thread, span, span->start, wp_span_end(span));
	close_slice(&merger);
}

void wp_sketch_path(struct wp_sketch *sketch, uint64_t grain, wp_slice_visitor *visit,
                    void *context)
{
	struct merger merger = {sketch, grain, visit, context, .window = 0};
	for (struct wp_piece piece = {0};
	     wp_path_next(sketch->run, sketch->path, &piece) && piece.start < sketch->filter.to;)
		add_span(&merger, piece.thread, piece.span, piece.start, piece.end);
	close_slice(&merger);
}

struct averager {
	uint64_t grain;
	wp_mean_level_visitor *visit;
	void *context;
	uint64_t start, end;
	double work;
};

static void close_mean(struct averager *mean)
{
	if (mean->end > mean->start)
		mean->visit(mean->start, mean->end, mean->work / (mean->end - mean->start), mean->context);
	mean->start = mean->end;
	mean->work = 0;
}

static void add_level(uint64_t start, uint64_t end, uint32_t level, void *context)
{
	struct averager *mean = context;
	if (end - start >= mean->grain)
		close_mean(mean);
	mean->end = end;
	mean->work += (double)level * (end - start);
	if (end - mean->start >= mean->grain)
		close_mean(mean);
}

void wp_sketch_levels(const struct wp_sketch *sketch, uint64_t grain, wp_mean_level_visitor *visit,
                      void *context)
{
	uint64_t from = sketch->filter.from, to = sketch->filter.to;
	struct averager mean = {grain, visit, context, .start = from, .end = from};
	if (from < to)
		wp_levels_visit(sketch->run, from, to, add_level, &mean);
	close_mean(&mean);
}
