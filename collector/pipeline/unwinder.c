#include "collector/pipeline/unwinder.h"

#include "collector/python/python.h"

static uint32_t unwind(struct wp_unwinder *unwinder, uint32_t pid, const struct wp_raw_event *raw)
{
	const struct wp_raw_stack *stack = raw->stack;

	if (unwinder->walk && wp_stacks_walk_holds(unwinder->stacks, unwinder->walk, pid))
		return wp_stacks_write_walk(unwinder->stacks, unwinder->walk);
	/* Samples seldom recur at one address, and would crowd out the waits. */
	if (!unwinder->known || raw->type == WP_EV_SAMPLE)
		return wp_stacks_unwind(unwinder->stacks, pid, &stack->user, NULL);

	uint32_t id = wp_known_recall(unwinder->known, stack);
	if (!id) {
		struct wp_stack_proof proof;

		id = wp_stacks_unwind(unwinder->stacks, pid, &stack->user, &proof);
		wp_known_learn(unwinder->known, pid, stack, &proof, id);
	}
	return id;
}

static uint32_t add_python(struct wp_unwinder *unwinder, const struct wp_live_thread *thread,
                           const struct wp_raw_event *raw, uint32_t native)
{
	struct wp_python_event event = {
		.time = raw->time,
		.futex = raw->has_object && raw->object_kind == WP_OBJECT_FUTEX ? raw->object.key : 0,
		.thread_pointer = raw->stack ? raw->stack->thread_pointer : 0,
		.task = thread->key,
		.pid = thread->process->pid,
		.tid = thread->tid,
	};

	return wp_python_stack(wp_stacks_python(unwinder->stacks), &event, native);
}

uint32_t wp_unwinder_stack(struct wp_unwinder *unwinder, const struct wp_live_thread *thread,
                           const struct wp_raw_event *raw)
{
	const struct wp_raw_stack *stack = raw->stack;
	uint32_t id = raw->known_stack;

	if (!thread)
		return 0;
	if (raw->stack_lost || (id && wp_known_is_stale(unwinder->known, id, raw->time))) {
		unwinder->lost++;
		return 0;
	}
	if (!stack)
		return add_python(unwinder, thread, raw, id);

	/* Until its exec, the held command runs the launcher's code, which is of no interest. */
	const struct wp_live_process *process = thread->process;
	if (process->mapped && stack->user.known)
		id = unwind(unwinder, process->pid, raw);
	else if (process->mapped && stack->user_depth)
		id = wp_stacks_from_chain(unwinder->stacks, process->pid, stack->user_chain,
		                          stack->user_depth);
	id = add_python(unwinder, thread, raw, id);
	if (stack->kernel_depth)
		id = wp_stacks_add_kernel(unwinder->stacks, id, stack->kernel_chain, stack->kernel_depth);
	return id;
}

void wp_unwinder_map(struct wp_unwinder *unwinder, const struct wp_raw_event *raw)
{
	if (wp_stacks_map(unwinder->stacks, raw->data) && unwinder->known)
		wp_known_withdraw(unwinder->known, raw->data, raw->time);
}

void wp_unwinder_take_python(struct wp_unwinder *unwinder, const struct wp_raw_event *raw)
{
	struct wp_python *python = wp_stacks_python(unwinder->stacks);

	if (raw->type == WP_RAW_PYTHON_CODE)
		wp_python_take_code(python, raw->data);
	else
		wp_python_take_stack(python, raw->task, raw->value, raw->data);
}
