/* Spans and sync points on their way to their threads' arrays.
 *
 * With thousands of threads, appending to another array for each event would miss the TLB nearly
 * every time. So neighbouring threads share a queue, which is dealt out to them when it is full.
 */
#pragma once

#include "analysis/model/run.h"

#define WP_GROUP_THREADS 64
#define WP_QUEUE_LENGTH 2048

struct wp_queue {
	union {
		struct wp_span span;
		struct wp_sync_point sync;
	} items[WP_QUEUE_LENGTH];
	uint8_t owners[WP_QUEUE_LENGTH]; /* within the group */
};

/* For the threads whose ids have one quotient by WP_GROUP_THREADS. All zeros is empty. */
struct wp_group {
	struct wp_queue *spans, *syncs; /* NULL until needed */
	uint32_t n_spans, n_syncs;
	uint32_t alive; /* threads */
};

/* Each empties one queue into `threads`, the group's own. */
void wp_group_deal_spans(struct wp_group *group, struct wp_thread *threads);
void wp_group_deal_syncs(struct wp_group *group, struct wp_thread *threads);
/* Empties both, and frees them. The group may be used again. */
void wp_group_settle(struct wp_group *group, struct wp_thread *threads);

/* The group's first thread, for one of its `thread` ids. */
static inline struct wp_thread *wp_group_threads(const struct wp_run *run, uint32_t thread)
{
	return &run->threads[thread - thread % WP_GROUP_THREADS];
}

static inline void wp_queue_span(struct wp_group *groups, struct wp_run *run, uint32_t thread,
                                 const struct wp_span *span)
{
	struct wp_group *group = &groups[thread / WP_GROUP_THREADS];

	if (!group->spans)
		group->spans = g_new(struct wp_queue, 1);
	group->spans->items[group->n_spans].span = *span;
	group->spans->owners[group->n_spans] = thread % WP_GROUP_THREADS;
	if (++group->n_spans == WP_QUEUE_LENGTH)
		wp_group_deal_spans(group, wp_group_threads(run, thread));
}

static inline void wp_queue_sync(struct wp_group *groups, struct wp_run *run, uint32_t thread,
                                 struct wp_sync_point sync)
{
	struct wp_group *group = &groups[thread / WP_GROUP_THREADS];

	if (!group->syncs)
		group->syncs = g_new(struct wp_queue, 1);
	group->syncs->items[group->n_syncs].sync = sync;
	group->syncs->owners[group->n_syncs] = thread % WP_GROUP_THREADS;
	if (++group->n_syncs == WP_QUEUE_LENGTH)
		wp_group_deal_syncs(group, wp_group_threads(run, thread));
}
