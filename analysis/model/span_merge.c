#include "analysis/model/span_merge.h"

void wp_merge_init(struct wp_merge *merge, const struct wp_run *run, const uint32_t *threads,
                   uint32_t n_threads, uint64_t from)
{
	if (!threads)
		n_threads = run->n_threads;
	*merge = (struct wp_merge){run->threads, g_new(struct wp_merge_entry, n_threads), 0};
	for (uint32_t i = 0; i < n_threads; i++) {
		uint32_t id = threads ? threads[i] : i;
		const struct wp_thread *thread = &run->threads[id];

		if (thread->n_spans && thread->end > from) {
			uint32_t span = from ? wp_thread_span_at(thread, from) : 0;

			merge->heap[merge->count++] =
				(struct wp_merge_entry){thread->spans[span].start, id, span};
		}
	}
	for (uint32_t at = merge->count / 2; at-- > 0;)
		wp_merge_sift(merge, at, merge->heap[at]);
}

void wp_merge_clear(struct wp_merge *merge)
{
	g_clear_pointer(&merge->heap, g_free);
}
