/* Steps through the spans of many threads in the order of their starts: a binary heap with one
 * entry for each thread. A thread's closing span, which marks its end, comes too. */
#pragma once

#include "analysis/model/run.h"

#define WP_MANY_THREADS 512

struct wp_merge_entry {
	uint64_t time;
	uint32_t thread;
	uint32_t span;
};

struct wp_merge {
	const struct wp_thread *threads;
	struct wp_merge_entry *heap;
	uint32_t count;
};

/* Takes `threads`, or all if that is NULL, each from its span that holds `from`. */
void wp_merge_init(struct wp_merge *merge, const struct wp_run *run, const uint32_t *threads,
                   uint32_t n_threads, uint64_t from);
void wp_merge_clear(struct wp_merge *merge);
typedef struct wp_merge WpMerge;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WpMerge, wp_merge_clear)

static inline void wp_merge_sift(struct wp_merge *merge, uint32_t at, struct wp_merge_entry entry)
{
	struct wp_merge_entry *heap = merge->heap;

	for (uint32_t child; (child = 2 * at + 1) < merge->count; at = child) {
		child += child + 1 < merge->count && heap[child + 1].time < heap[child].time;
		if (heap[child].time >= entry.time)
			break;
		heap[at] = heap[child];
	}
	heap[at] = entry;
}

/* The start of the next span, or UINT64_MAX after the last. */
static inline uint64_t wp_merge_time(const struct wp_merge *merge)
{
	return merge->count ? merge->heap[0].time : UINT64_MAX;
}

/* With many threads, their spans no longer stay in the cache from one turn to the next. The top
 * three levels of the heap hold the threads whose turns come next. */
static inline __attribute__((always_inline)) void wp_merge_look_ahead(const struct wp_merge *merge)
{
	const struct wp_merge_entry *heap = merge->heap;

	if (merge->count < WP_MANY_THREADS)
		return;
	for (uint32_t at = 3; at < 7; at++) {
		__builtin_prefetch(&merge->threads[heap[at].thread].spans);
		__builtin_prefetch(&merge->threads[heap[at].thread].n_spans);
	}
	for (uint32_t at = 1; at < 3; at++) {
		const struct wp_span *span = &merge->threads[heap[at].thread].spans[heap[at].span];

		__builtin_prefetch(span);
		__builtin_prefetch(span + 1);
	}
}

/* Takes the next span. There must be one. */
static inline struct wp_merge_entry wp_merge_pop(struct wp_merge *merge)
{
	struct wp_merge_entry top = merge->heap[0];
	const struct wp_thread *thread = &merge->threads[top.thread];

	wp_merge_look_ahead(merge);
	if (top.span == thread->n_spans) {
		merge->count--;
		wp_merge_sift(merge, 0, merge->heap[merge->count]);
	} else {
		const struct wp_span *next = &thread->spans[top.span + 1];

		__builtin_prefetch((const char *)next + 64);
		wp_merge_sift(merge, 0, (struct wp_merge_entry){next->start, top.thread, top.span + 1});
	}
	return top;
}
