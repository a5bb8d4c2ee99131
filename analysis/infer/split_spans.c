/* Makes room for edges that fall inside a span. */
#include <string.h>

#include "analysis/load/passes.h"

/* Works in place, from the back. */
void wp_split_spans(struct wp_thread *thread, const GArray *splits)
{
	uint32_t end = thread->n_spans + 1;

	thread->n_spans += splits->len;
	thread->spans = g_renew(struct wp_span, thread->spans, thread->n_spans + 1);
	for (guint shift = splits->len; shift > 0; shift--) {
		const struct wp_change *split = &g_array_index(splits, struct wp_change, shift - 1);
		struct wp_span head = thread->spans[split->id], tail = head;
		uint64_t length = split->time - head.start;

		memmove(&thread->spans[split->id + 1 + shift], &thread->spans[split->id + 1],
		        (end - split->id - 1) * sizeof(head));
		tail.start = split->time;
		tail.waker = 0;
		tail.flags &= WP_SPAN_SAMPLED | WP_SPAN_PREEMPTED;
		if (head.flags & WP_SPAN_SAMPLED) {
			(head.sample_offset < length ? &tail : &head)->flags &= ~WP_SPAN_SAMPLED;
			tail.sample_offset -= MIN(tail.sample_offset, length);
		}
		thread->spans[split->id + shift] = tail;
		thread->spans[split->id + shift - 1] = head;
		end = split->id;
	}
}
