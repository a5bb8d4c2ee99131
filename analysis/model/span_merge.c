#include "analysis/model/span_merge.h"

/* Fills in the losers from node `at` down, and returns the winner there. */
static struct wp_merge_node play(struct wp_merge *merge, size_t at)
{
	if (at >= merge->count)
		return (struct wp_merge_node){merge->leaves[at - merge->count].next->start,
		                              at - merge->count};

	struct wp_merge_node left = play(merge, 2 * at), right = play(merge, 2 * at + 1);

	merge->nodes[at] = right.time < left.time ? left : right;
	return right.time < left.time ? right : left;
}

void wp_merge_init(struct wp_merge *merge, const struct wp_run *run, const uint32_t *threads,
                   uint32_t n_threads, uint64_t from)
{
	if (!threads)
		n_threads = run->n_threads;
	*merge = (struct wp_merge){.leaves = g_new(struct wp_merge_leaf, n_threads)};
	for (uint32_t i = 0; i < n_threads; i++) {
		uint32_t id = threads ? threads[i] : i;
		const struct wp_thread *thread = &run->threads[id];

		if (thread->n_spans && thread->end > from) {
			uint32_t span = from ? wp_thread_span_at(thread, from) : 0;

			merge->leaves[merge->count++] = (struct wp_merge_leaf){
				&thread->spans[span], &thread->spans[thread->n_spans], id, span};
		}
	}
	merge->nodes = g_new(struct wp_merge_node, merge->count + 1);
	merge->nodes[0] = merge->count ? play(merge, 1) : (struct wp_merge_node){.time = UINT64_MAX};
}

void wp_merge_clear(struct wp_merge *merge)
{
	g_clear_pointer(&merge->leaves, g_free);
	g_clear_pointer(&merge->nodes, g_free);
}
