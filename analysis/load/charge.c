/* Gives a stack to every span.
 *
 * A stretch is what a thread runs between two of its waits or wake-ups; losing the CPU does not end
 * one. The parts of a stretch that hold no sample take the nearest stack seen inside it.
 *
 * A stretch with no sample at all borrows one. Stretches are alike if they lie between the same two
 * waits, the same number of wake-ups from each, and are about as long. The sampler is blind to all
 * that, so the samples that fell in some of them are a fair draw from all of them, and are dealt
 * out evenly to the rest. Length matters because long stretches catch more samples. Where no like
 * stretch was ever sampled, the time goes to the code that waited next.
 *
 * A region's begin or end starts a stretch too. Those that start at the same place are alike
 * whatever waits are around them, and one with no like goes on with the stack before it. */
#include "analysis/load/passes.h"

#define MAX_COUNTED_WAKES 3
#define GOLDEN_RATIO 0x9e3779b9U /* in 2^-32ths: it spreads any number of draws evenly */

struct stretch {
	struct wp_span *first, *end;
	uint64_t likeness[2]; /* with its length, and without */
	uint32_t fallback;    /* the stack of the wait after it, or else before it */
	uint32_t samples;
	bool continues; /* only a region's begin or end parts it from the stretch before */
};

struct pool {
	uint32_t *stacks;
	uint32_t count;
	uint32_t dealt; /* in 2^-32ths of the pool */
};

struct charger {
	const struct wp_run *run;
	const struct wp_traits *traits;
	GHashTable *pools; /* by likeness */
	uint64_t program;  /* stands for that of the thread being visited */
};

typedef void stretch_visitor(struct charger *charger, const struct stretch *stretch);

static uint64_t mix(uint64_t hash, uint64_t value)
{
	hash = (hash ^ value) * UINT64_C(0x9e3779b97f4a7c15);
	return hash ^ hash >> 32;
}

static bool in_stretch(const struct wp_span *span)
{
	return wp_span_on_cpu(span) || wp_span_preempted(span);
}

static bool after_wake(const struct wp_span *span)
{
	return wp_span_on_cpu(span) && (span->flags & WP_SPAN_AFTER_WAKE);
}

/* Visits the stretches among the spans from `first` to `end`, which lie between two waits. */
static inline void visit_between_waits(struct charger *charger, struct wp_span *first,
                                       struct wp_span *end, uint64_t context, uint32_t fallback,
                                       stretch_visitor *visit)
{
	uint32_t before = 0, after = 0;

	for (const struct wp_span *span = first + 1; span < end; span++)
		after += after_wake(span);
	for (; first < end; before++, after--) {
		struct stretch stretch = {.first = first, .fallback = fallback};
		uint64_t length = 1;

		do {
			length += wp_span_on_cpu(first) ? wp_span_length(first) : 0;
			stretch.samples += (first->flags & WP_SPAN_SAMPLED) && first->stack;
		} while (++first < end && !after_wake(first));
		stretch.end = first;
		stretch.continues = before && (stretch.first->waker & WP_SITE_OF_REGION);
		stretch.likeness[1] =
			mix(context, (uint64_t)stretch.first->waker << 16 |
		                     MIN(before, MAX_COUNTED_WAKES) << 8 | MIN(after, MAX_COUNTED_WAKES));
		if (stretch.first->waker & WP_SITE_OF_REGION)
			stretch.likeness[1] = mix(charger->program, stretch.first->waker);
		stretch.likeness[0] = mix(stretch.likeness[1], 1 + __builtin_clzll(length));
		visit(charger, &stretch);
	}
}

static inline void visit_stretches(struct charger *charger, const struct wp_thread *thread,
                                   stretch_visitor *visit)
{
	uint64_t program = charger->program =
		mix(1, charger->run->tables->commands[thread->command].path);
	struct wp_span *end = thread->spans + thread->n_spans;
	uint32_t wait_before = 0;

	for (struct wp_span *span = thread->spans; span < end;) {
		if (!in_stretch(span)) {
			if (span->state != WP_RUNNABLE)
				wait_before = span->stack;
			span++;
			continue;
		}
		struct wp_span *first = span;
		while (span < end && in_stretch(span))
			span++;
		visit_between_waits(charger, first, span, mix(mix(program, wait_before), span->stack),
		                    span->stack ? span->stack : wait_before, visit);
	}
}

static void free_pool(void *pool)
{
	g_free(((struct pool *)pool)->stacks);
	g_free(pool);
}

/* Only stretches with few samples are like those with none. */
static void collect(struct charger *charger, const struct stretch *stretch)
{
	if (stretch->samples == 0 || stretch->samples > 2)
		return;
	for (size_t i = 0; i < G_N_ELEMENTS(stretch->likeness); i++) {
		void *key = GSIZE_TO_POINTER(stretch->likeness[i]);
		struct pool *pool = g_hash_table_lookup(charger->pools, key);

		if (!pool)
			g_hash_table_insert(charger->pools, key, pool = g_new0(struct pool, 1));
		for (const struct wp_span *span = stretch->first; span < stretch->end; span++)
			if ((span->flags & WP_SPAN_SAMPLED) && span->stack) {
				WP_GROW(pool->stacks, pool->count);
				pool->stacks[pool->count++] = span->stack;
			}
	}
}

static const uint32_t *draw(const struct pool *pool, uint32_t dealt)
{
	return &pool->stacks[(uint64_t)dealt * pool->count >> 32];
}

static uint32_t borrow(struct charger *charger, const struct stretch *stretch)
{
	for (size_t i = 0; i < G_N_ELEMENTS(stretch->likeness); i++) {
		struct pool *pool =
			g_hash_table_lookup(charger->pools, GSIZE_TO_POINTER(stretch->likeness[i]));

		if (pool) {
			pool->dealt += GOLDEN_RATIO;
			__builtin_prefetch(draw(pool, pool->dealt + 8 * GOLDEN_RATIO));
			return *draw(pool, pool->dealt);
		}
	}
	for (const struct wp_span *span = stretch->first; span < stretch->end; span++)
		if (span->stack)
			return span->stack;
	if (stretch->continues && wp_span_on_cpu(stretch->first - 1) && stretch->first[-1].stack)
		return stretch->first[-1].stack;
	return charger->run->calls.nodes[stretch->fallback].owner;
}

static const struct wp_span *next_sample(const struct wp_span *span, const struct wp_span *end)
{
	while (span < end && !((span->flags & WP_SPAN_SAMPLED) && span->stack))
		span++;
	return span < end ? span : NULL;
}

/* A sample whose stack was lost keeps none: its time has a row of its own. */
static void fill(struct charger *charger, const struct stretch *stretch)
{
	const struct wp_span *before = NULL;
	const struct wp_span *after =
		stretch->samples ? next_sample(stretch->first, stretch->end) : NULL;
	uint32_t borrowed = after ? 0 : borrow(charger, stretch);

	for (struct wp_span *span = stretch->first; span < stretch->end; span++) {
		uint32_t stack = span->stack;

		span->waker = 0;
		if (span == after) {
			before = span;
			after = next_sample(span + 1, stretch->end);
		}
		if (!stack && !(span->flags & WP_SPAN_SAMPLED)) {
			bool earlier =
				before && (!after || wp_span_preempted(span) ||
			               span->start - wp_span_end(before) <= after->start - wp_span_end(span));

			stack = earlier ? before->stack : after ? after->stack : borrowed;
		}
		wp_span_set_stack(span, stack, charger->traits);
	}

	/* A runtime that stops spinning to go to sleep has done no work in between. */
	struct wp_span *last = stretch->end - 1;
	if (last > stretch->first && last->state == WP_RUNNING && last[-1].state == WP_SPINNING &&
	    stretch->end->state == WP_BLOCKED && charger->traits[last->stack].runtime)
		wp_span_set_stack(last, last[-1].stack, charger->traits);
}

/* A woken thread waits for a CPU where it slept; a new one, where it will first run. */
static void charge_wakings(struct wp_thread *thread)
{
	for (uint32_t i = 0; i < thread->n_spans; i++) {
		struct wp_span *span = &thread->spans[i];

		if (span->state == WP_RUNNABLE && !span->stack && !wp_span_preempted(span))
			span->stack = i && span[-1].state == WP_BLOCKED ? span[-1].stack : span[1].stack;
	}
}

void wp_charge_time(struct wp_run *run, const struct wp_traits *traits)
{
	g_autoptr(GHashTable) pools = g_hash_table_new_full(NULL, NULL, NULL, free_pool);
	struct charger charger = {.run = run, .traits = traits, .pools = pools};

	for (uint32_t id = 1; id < run->n_threads; id++)
		if (run->threads[id].n_spans)
			visit_stretches(&charger, &run->threads[id], collect);
	for (uint32_t id = 1; id < run->n_threads; id++)
		if (run->threads[id].n_spans) {
			visit_stretches(&charger, &run->threads[id], fill);
			charge_wakings(&run->threads[id]);
		}
}
