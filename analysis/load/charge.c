/* Gives a stack to every span.
 *
 * A CPU burst is what a thread runs between two of its waits or wake-ups; losing the CPU does not
 * end one. The parts of a burst that hold no sample take the nearest stack seen inside it.
 *
 * A burst with no sample at all borrows one. Bursts are alike if they lie between the same two
 * waits, the same number of wake-ups from each, and are about as long. The sampler is blind to all
 * that, so the samples that fell in some of them are a fair draw from all of them, and are spread
 * evenly over the rest. Length matters because long bursts catch more samples. Where no like
 * burst was ever sampled, the time goes to the code that waited next.
 *
 * A region's begin or end starts a burst too. Those that start at the same place are alike
 * whatever waits are around them, and one with no like goes on with the stack before it. */
#include "analysis/load/passes.h"

#define MAX_COUNTED_WAKES 3
#define GOLDEN_RATIO 0x9e3779b9U /* in 2^-32ths: it spreads any number of draws evenly */

struct burst {
	struct wp_span *first, *end;
	uint64_t likeness[2]; /* with its length, and without */
	uint32_t fallback;    /* the stack of the wait after it, or else before it */
	uint32_t samples;
	bool continues; /* only a region's begin or end parts it from the burst before */
};

struct sample_set {
	uint32_t *stacks;
	uint32_t count;
	uint32_t drawn; /* in 2^-32ths of the set */
};

struct charger {
	const struct wp_run *run;
	const struct wp_stack_class *classes;
	GHashTable *sample_sets; /* by likeness */
	uint64_t program;        /* stands for that of the thread being visited */
};

typedef void burst_visitor(struct charger *charger, const struct burst *burst);

static uint64_t mix(uint64_t hash, uint64_t value)
{
	hash = (hash ^ value) * UINT64_C(0x9e3779b97f4a7c15);
	return hash ^ hash >> 32;
}

static bool in_burst(const struct wp_span *span)
{
	return wp_span_on_cpu(span) || wp_span_preempted(span);
}

static bool after_wake(const struct wp_span *span)
{
	return wp_span_on_cpu(span) && (span->flags & WP_SPAN_AFTER_WAKE);
}

/* Visits the bursts among the spans from `first` to `end`, which lie between two waits. */
static inline void visit_between_waits(struct charger *charger, struct wp_span *first,
                                       struct wp_span *end, uint64_t context, uint32_t fallback,
                                       burst_visitor *visit)
{
	uint32_t before = 0, after = 0;

	for (const struct wp_span *span = first + 1; span < end; span++)
		after += after_wake(span);
	for (; first < end; before++, after--) {
		struct burst burst = {.first = first, .fallback = fallback};
		uint64_t length = 1;

		do {
			length += wp_span_on_cpu(first) ? wp_span_length(first) : 0;
			burst.samples += (first->flags & WP_SPAN_SAMPLED) && first->stack;
		} while (++first < end && !after_wake(first));
		burst.end = first;
		burst.continues = before && (burst.first->waker & WP_SITE_OF_REGION);
		burst.likeness[1] =
			mix(context, (uint64_t)burst.first->waker << 16 | MIN(before, MAX_COUNTED_WAKES) << 8 |
		                     MIN(after, MAX_COUNTED_WAKES));
		if (burst.first->waker & WP_SITE_OF_REGION)
			burst.likeness[1] = mix(charger->program, burst.first->waker);
		burst.likeness[0] = mix(burst.likeness[1], 1 + __builtin_clzll(length));
		visit(charger, &burst);
	}
}

static inline void visit_bursts(struct charger *charger, const struct wp_thread *thread,
                                burst_visitor *visit)
{
	uint64_t program = charger->program =
		mix(1, charger->run->tables->commands[thread->command].path);
	struct wp_span *end = thread->spans + thread->n_spans;
	uint32_t wait_before = 0;

	for (struct wp_span *span = thread->spans; span < end;) {
		if (!in_burst(span)) {
			if (span->state != WP_RUNNABLE)
				wait_before = span->stack;
			span++;
			continue;
		}
		struct wp_span *first = span;
		while (span < end && in_burst(span))
			span++;
		visit_between_waits(charger, first, span, mix(mix(program, wait_before), span->stack),
		                    span->stack ? span->stack : wait_before, visit);
	}
}

static void free_set(void *set)
{
	g_free(((struct sample_set *)set)->stacks);
	g_free(set);
}

/* Only bursts with few samples are like those with none. */
static void collect(struct charger *charger, const struct burst *burst)
{
	if (burst->samples == 0 || burst->samples > 2)
		return;
	for (size_t i = 0; i < G_N_ELEMENTS(burst->likeness); i++) {
		void *key = GSIZE_TO_POINTER(burst->likeness[i]);
		struct sample_set *set = g_hash_table_lookup(charger->sample_sets, key);

		if (!set)
			g_hash_table_insert(charger->sample_sets, key, set = g_new0(struct sample_set, 1));
		for (const struct wp_span *span = burst->first; span < burst->end; span++)
			if ((span->flags & WP_SPAN_SAMPLED) && span->stack) {
				WP_GROW(set->stacks, set->count);
				set->stacks[set->count++] = span->stack;
			}
	}
}

static const uint32_t *draw(const struct sample_set *set, uint32_t drawn)
{
	return &set->stacks[(uint64_t)drawn * set->count >> 32];
}

static uint32_t borrow(struct charger *charger, const struct burst *burst)
{
	for (size_t i = 0; i < G_N_ELEMENTS(burst->likeness); i++) {
		struct sample_set *set =
			g_hash_table_lookup(charger->sample_sets, GSIZE_TO_POINTER(burst->likeness[i]));

		if (set) {
			set->drawn += GOLDEN_RATIO;
			__builtin_prefetch(draw(set, set->drawn + 8 * GOLDEN_RATIO));
			return *draw(set, set->drawn);
		}
	}
	for (const struct wp_span *span = burst->first; span < burst->end; span++)
		if (span->stack)
			return span->stack;
	if (burst->continues && wp_span_on_cpu(burst->first - 1) && burst->first[-1].stack)
		return burst->first[-1].stack;
	return charger->run->calls.nodes[burst->fallback].owner;
}

static const struct wp_span *next_sample(const struct wp_span *span, const struct wp_span *end)
{
	while (span < end && !((span->flags & WP_SPAN_SAMPLED) && span->stack))
		span++;
	return span < end ? span : NULL;
}

/* A sample whose stack was lost keeps none: its time has a row of its own. */
static void fill(struct charger *charger, const struct burst *burst)
{
	const struct wp_span *before = NULL;
	const struct wp_span *after = burst->samples ? next_sample(burst->first, burst->end) : NULL;
	uint32_t borrowed = after ? 0 : borrow(charger, burst);

	for (struct wp_span *span = burst->first; span < burst->end; span++) {
		uint32_t stack = span->stack;

		span->waker = 0;
		if (span == after) {
			before = span;
			after = next_sample(span + 1, burst->end);
		}
		if (!stack && !(span->flags & WP_SPAN_SAMPLED)) {
			bool earlier =
				before && (!after || wp_span_preempted(span) ||
			               span->start - wp_span_end(before) <= after->start - wp_span_end(span));

			stack = earlier ? before->stack : after ? after->stack : borrowed;
		}
		wp_span_set_stack(span, stack, charger->classes);
	}

	/* A runtime that stops spinning to go to sleep has done no work in between. */
	struct wp_span *last = burst->end - 1;
	if (last > burst->first && last->state == WP_RUNNING && last[-1].state == WP_SPINNING &&
	    burst->end->state == WP_BLOCKED && charger->classes[last->stack].runtime)
		wp_span_set_stack(last, last[-1].stack, charger->classes);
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

void wp_charge_time(struct wp_run *run, const struct wp_stack_class *classes)
{
	g_autoptr(GHashTable) sample_sets = g_hash_table_new_full(NULL, NULL, NULL, free_set);
	struct charger charger = {.run = run, .classes = classes, .sample_sets = sample_sets};

	for (uint32_t id = 1; id < run->n_threads; id++)
		if (run->threads[id].n_spans)
			visit_bursts(&charger, &run->threads[id], collect);
	for (uint32_t id = 1; id < run->n_threads; id++)
		if (run->threads[id].n_spans) {
			visit_bursts(&charger, &run->threads[id], fill);
			charge_wakings(&run->threads[id]);
		}
}
