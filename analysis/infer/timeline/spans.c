#include "analysis/infer/timeline/spans.h"

#include <string.h>

#include "base/search.h"

static enum wp_reason spin_reason(const struct wp_stack_class *classes)
{
	if (classes->reason && classes->reason != WP_REASON_CONDITION)
		return classes->reason;
	switch (classes->runtime) {
	case WP_CODE_OPENMP:
		return WP_REASON_BARRIER;
	case WP_CODE_MPI:
		return WP_REASON_MESSAGE;
	case WP_CODE_RUNTIME:
		return WP_REASON_TASK;
	default:
		return WP_REASON_FLAG;
	}
}

void wp_span_set_stack(struct wp_span *span, uint32_t stack, const struct wp_stack_class *classes)
{
	bool spinning = classes[stack].spinning;

	span->stack = stack;
	span->reason = spinning ? spin_reason(&classes[stack]) : WP_REASON_NONE;
	if (wp_span_on_cpu(span))
		span->state = spinning ? WP_SPINNING : WP_RUNNING;
}

/* Works in place, from the back. */
void wp_split_spans(struct wp_thread *thread, struct wp_splits *splits)
{
	uint32_t end = thread->n_spans + 1;

	thread->n_spans += splits->n;
	thread->spans = g_renew(struct wp_span, thread->spans, thread->n_spans + 1);
	while (splits->n) {
		size_t shift = splits->n--;
		const struct wp_change *split = &splits->at[shift - 1];
		struct wp_span head = thread->spans[split->id], tail = head;
		uint64_t length = split->time - head.start;

		memmove(&thread->spans[split->id + 1 + shift], &thread->spans[split->id + 1],
		        (end - split->id - 1) * sizeof(head));
		tail.start = split->time;
		tail.waker = 0;
		tail.rule = WP_RULE_OBSERVED;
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

bool wp_spins_on_team(const struct wp_run *run, const struct wp_team *team, uint32_t thread,
                      const struct wp_span *span, const struct wp_stack_class *classes)
{
	uint32_t own = run->threads[thread].team;

	if (span->state == WP_BLOCKED || !span->reason)
		return false;
	if (classes[span->stack].runtime == WP_CODE_MPI)
		return team->kind == WP_TEAM_MPI;
	return team->kind ==
	       (run->teams[own].kind == WP_TEAM_OPENMP ? WP_TEAM_OPENMP : WP_TEAM_THREADS);
}

bool wp_mpi_is_untraced(const struct wp_run *run, uint64_t start, uint64_t end)
{
	const struct wp_times *bounds = &run->mpi.untraced;
	size_t passed = WP_COUNT_BEFORE(i, bounds->n, bounds->at[i] <= start);

	return passed % 2 || (passed < bounds->n && bounds->at[passed] < end);
}
