#include "analysis/load/timeline/queues.h"

#include "analysis/load/passes.h"

void wp_group_deal_spans(struct wp_group *group, struct wp_thread *threads)
{
	const struct wp_queue *queue = group->spans;

	for (uint32_t i = 0, n = group->n_spans; i < n; i++) {
		struct wp_thread *thread = &threads[queue->owners[i]];

		WP_GROW(thread->spans, thread->n_spans);
		__builtin_prefetch((const char *)&thread->spans[thread->n_spans] + 128, 1);
		thread->spans[thread->n_spans++] = queue->items[i].span;
	}
	group->n_spans = 0;
}

void wp_group_deal_syncs(struct wp_group *group, struct wp_thread *threads)
{
	const struct wp_queue *queue = group->syncs;

	for (uint32_t i = 0, n = group->n_syncs; i < n; i++) {
		struct wp_thread *thread = &threads[queue->owners[i]];

		WP_GROW(thread->syncs, thread->n_syncs);
		thread->syncs[thread->n_syncs++] = queue->items[i].sync;
	}
	group->n_syncs = 0;
}

void wp_group_settle(struct wp_group *group, struct wp_thread *threads)
{
	wp_group_deal_spans(group, threads);
	wp_group_deal_syncs(group, threads);
	g_clear_pointer(&group->spans, g_free);
	g_clear_pointer(&group->syncs, g_free);
}
