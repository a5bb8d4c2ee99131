/* Switches and wake-ups. */
#pragma once

#include "bpf/carried.h"
#include "bpf/files.h"
#include "bpf/floods.h"
#include "bpf/stack.h"
#include "bpf/task.h"

/* The youngest child of a vfork parent holds what the parent waits for. */
static __always_inline bool waits_for_vfork(struct task_struct *task)
{
	void *link = BPF_CORE_READ(task, children.prev);
	struct task_struct *child = link - bpf_core_field_offset(struct task_struct, sibling);

	return BPF_CORE_READ(child, vfork_done);
}

/* A task that is preempted may have set a sleeping state already. One that has told its parent of
 * its exit counts as dead, though it may still get a CPU to free itself. */
static __always_inline enum wp_bpf_state state_of(struct task_struct *task, bool preempted)
{
	unsigned state = task->__state;

	if (task->exit_state)
		return WP_BPF_DEAD;
	if (preempted || !state)
		return is_throttled(task) ? WP_BPF_THROTTLED : WP_BPF_RUNNABLE;
	/* The parent of a vfork counts as frozen too, but sleeps uninterruptibly. */
	if (state & (TASK_STOPPED_OR_TRACED | TASK_FROZEN) ||
	    (state & TASK_INTERRUPTIBLE && is_frozen(task)))
		return WP_BPF_STOPPED;
	if (BPF_CORE_READ_BITFIELD(task, in_iowait))
		return WP_BPF_IO_WAIT;
	return state & (TASK_UNINTERRUPTIBLE | TASK_RTLOCK_WAIT) ? WP_BPF_UNINTERRUPTIBLE
	                                                         : WP_BPF_SLEEPING;
}

static __always_inline void describe_leaving(void *context, struct draft *draft,
                                             struct task_struct *task, bool preempted)
{
	struct wp_bpf_record *record = draft->record;
	struct pt_regs *registers = user_registers(task, draft->cpu);
	enum wp_bpf_state state = state_of(task, preempted);
	unsigned options = STACK_RECALL;

	record->task = task_key(task);
	record->use.call = call_number(task, registers);
	if (state == WP_BPF_UNINTERRUPTIBLE && call_role(record->use.call) == WP_BPF_CALL_CLONE &&
	    waits_for_vfork(task))
		state = WP_BPF_VFORK_WAIT;
	record->detail = state;
	if (state == WP_BPF_DEAD)
		return;
	if (state == WP_BPF_RUNNABLE || state == WP_BPF_THROTTLED)
		options |= STACK_OPTIONAL;
	else if (state != WP_BPF_STOPPED && state != WP_BPF_VFORK_WAIT &&
	         (!describe_wait(record, task, registers) || state != WP_BPF_SLEEPING))
		options |= STACK_KERNEL;
	if (state == WP_BPF_SLEEPING && call_role(record->use.call) == WP_BPF_CALL_PLAIN)
		options |= STACK_IDLE;
	add_stack(context, draft, task, registers, options);
	if ((record->use.mode & FILE_TYPE) == FILE_REGULAR)
		name_object(&record->use, open_file(task, ARGUMENT0(registers)));
}

SEC("tp_btf/sched_switch")
int on_switch(__u64 *context)
{
	struct task_struct *previous = (void *)context[1], *next = (void *)context[2];
	bool leaves = is_followed(previous), arrives = is_followed(next);
	struct draft draft;

	if (!leaves && !arrives)
		return 0;

	struct wp_bpf_cpu *cpu = this_cpu();
	if (!cpu)
		return 0;
	cpu->futex_waker = cpu->sender = 0;
	cpu->misled |= cpu->softirq | cpu->in_irq | cpu->in_timer;
	if (!begin(&draft, cpu, WP_BPF_SWITCH,
	           leaves && previous->exit_state ? SHARE_LIFE : SHARE_SCHEDULER))
		return 0;
	draft.record->other = arrives ? task_key(next) : 0;
	if (leaves)
		describe_leaving(context, &draft, previous, (__u8)context[0]);
	if (arrives)
		restart_carried(cpu, draft.record->time);
	commit(&draft);
	report_affinity(cpu, next);
	return 0;
}

/* Handlers that no tracepoint announces, such as those of calls between CPUs, give themselves away
 * by running on another stack. `context` points into the stack of the tracepoint's caller. */
static __always_inline bool on_interrupt_stack(void *context, struct wp_bpf_cpu *cpu,
                                               struct task_struct *task)
{
	volatile __u64 *address = &cpu->address;

	*address = (__u64)context;
	return *address - (__u64)task->stack >= 4 << KERNEL_STACK_SHIFT;
}

static __always_inline enum wp_bpf_context waking_context(void *context, struct wp_bpf_cpu *cpu,
                                                          struct task_struct *current)
{
	if (cpu->in_timer)
		return WP_BPF_IN_TIMER;
	if (cpu->in_irq)
		return WP_BPF_IN_INTERRUPT;
	if (cpu->softirq == TIMER_SOFTIRQ + 1)
		return WP_BPF_IN_TIMER;
	if (cpu->softirq == NET_RX_SOFTIRQ + 1 && cpu->sender == task_key(current))
		return WP_BPF_IN_LOOPBACK;
	if (cpu->softirq || on_interrupt_stack(context, cpu, current))
		return WP_BPF_IN_INTERRUPT;
	return WP_BPF_IN_TASK;
}

static __always_inline void describe_waker(void *context, struct draft *draft,
                                           struct task_struct *waker)
{
	struct wp_bpf_record *record = draft->record;
	struct pt_regs *registers = user_registers(waker, draft->cpu);
	__u64 call = call_number(waker, registers);

	if (waker->flags & PF_EXITING) {
		record->flags |= WP_BPF_EXITING;
	} else if (call == WP_BPF_NO_CALL && INTERRUPTS_SHARE_STACK) {
		record->detail = WP_BPF_IN_DOUBT; /* a fault, a signal or an unannounced interrupt */
	} else if (call_role(call) == WP_BPF_CALL_FUTEX && is_futex_wake(registers) &&
	           draft->cpu->futex_waker != record->task) {
		draft->cpu->futex_waker = record->task;
		describe_futex(record, registers);
		end_flood(draft->cpu, record->use.key);
	}
	add_stack(context, draft, waker, registers, STACK_RECALL | STACK_OPTIONAL);
}

SEC("tp_btf/sched_waking")
int on_waking(__u64 *context)
{
	struct task_struct *sleeper = (void *)context[0];
	struct draft draft;

	if (!is_followed(sleeper))
		return 0;

	struct task_struct *current = bpf_get_current_task_btf();
	struct wp_bpf_cpu *cpu = this_cpu();
	if (!cpu || !begin(&draft, cpu, WP_BPF_WAKE, SHARE_SCHEDULER))
		return 0;

	enum wp_bpf_context source = waking_context(context, cpu, current);
	draft.record->detail = source;
	draft.record->other = task_key(sleeper);
	if (is_followed(current)) {
		draft.record->task = task_key(current);
		if (source == WP_BPF_IN_TASK || source == WP_BPF_IN_LOOPBACK)
			describe_waker(context, &draft, current);
	}
	commit(&draft);
	return 0;
}
