/* The kernel sees only a futex. The stack tells a lock from a condition, a join or a barrier. */
#include "analysis/load/passes.h"
#include "analysis/profile/metrics.h"

static enum wp_reason futex_reason(const struct wp_stack_class *classes)
{
	if (classes->reason)
		return classes->reason;
	return classes->runtime == WP_CODE_OPENMP ? WP_REASON_BARRIER : WP_REASON_CONDITION;
}

/* The scheduler does not see what a fault waits for. A major fault's sample, which follows the
 * wait, does. It stands for those since the one before that the same code took. */
static void name_fault_waits(const struct wp_run *run, struct wp_thread *thread)
{
	const struct wp_node *nodes = run->calls.nodes;
	uint32_t next = 0;

	for (uint32_t i = 0; i < thread->n_counts; i++) {
		const struct wp_counted *count = &thread->counts[i];

		if (wp_counter_faults(run->tables, count->counter) != WP_FAULT_MAJOR)
			continue;
		for (; next < thread->n_spans && thread->spans[next].start < count->time; next++) {
			struct wp_span *span = &thread->spans[next];

			if (span->state == WP_BLOCKED && span->reason == WP_REASON_PAGE_FAULT &&
			    nodes[span->stack].owner == nodes[count->stack].owner)
				span->object = count->object;
		}
	}
}

void wp_explain_waits(struct wp_run *run, const struct wp_call_builder *calls)
{
	const uint32_t *node_of = wp_call_builder_nodes(calls);
	const struct wp_stack_class *classes = wp_call_builder_classes(calls);
	g_autofree uint8_t *by_function = g_new0(uint8_t, run->calls.n_functions);

	for (struct wp_thread *thread = run->threads; thread < run->threads + run->n_threads;
	     thread++) {
		for (uint32_t i = 0; i < thread->n_spans; i++) {
			struct wp_span *span = &thread->spans[i];

			span->stack = node_of[span->stack];
			if (span->stack && (span->state == WP_BLOCKED || span->state == WP_RUNNING)) {
				run->quality.stacks++;
				run->quality.complete_stacks +=
					!(run->calls.nodes[span->stack].flags & WP_NODE_CUT);
			}
			if (span->state != WP_BLOCKED)
				continue;
			span->waker_stack = node_of[span->waker_stack];
			if (span->reason == WP_REASON_OTHER && span->stack)
				wp_explain_sleep(&run->calls, classes, by_function, span);
			if (span->reason == WP_REASON_CONDITION)
				span->reason = futex_reason(&classes[span->stack]);
			if (span->waker && (span->flags & WP_SPAN_INFERRED))
				span->rule = WP_RULE_UNSEEN_WAKE;
		}
		for (uint32_t i = 0; i < thread->n_syncs; i++)
			thread->syncs[i].stack = node_of[thread->syncs[i].stack];
		for (uint32_t i = 0; i < thread->n_counts; i++)
			thread->counts[i].stack = node_of[thread->counts[i].stack];
		name_fault_waits(run, thread);
	}
	WP_EACH (count, run->mpi.counts)
		count->stack = node_of[count->stack];
}
