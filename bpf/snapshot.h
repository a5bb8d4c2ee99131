/* Thread snapshots. Tracepoints report only changes, so a recording that attaches, resumes or has
 * lost events does not know what its threads are doing. This task iterator starts to follow the
 * wanted tasks that already exist, and lists the state of every followed one. */
#pragma once

#include "bpf/scheduler.h"

#define MAX_GENERATIONS 64
#define MAX_CGROUP_DEPTH 16

struct wp_bpf_wanted wanted;
__u32 snapshot_due; /* a task may have joined the wanted cgroup; the collector clears it */
int collector_tgid; /* which is never followed: it would record its own recording */
struct wp_bpf_found found;

__noinline int is_below(__u64 cgroup, __u64 id)
{
	for (int depth = 0; cgroup && depth < MAX_CGROUP_DEPTH; depth++) {
		struct cgroup *current = (void *)cgroup;

		if (BPF_CORE_READ(current, kn, id) == id)
			return true;
		cgroup = (__u64)BPF_CORE_READ(current, self.parent, cgroup);
	}
	return false;
}

static __always_inline bool is_in_wanted_cgroup(struct task_struct *task)
{
	return wanted.cgroup && task->tgid != collector_tgid && !(task->flags & PF_KTHREAD) &&
	       number_at(task, namespace_level) &&
	       is_below((__u64)BPF_CORE_READ(task, cgroups, dfl_cgrp), wanted.cgroup);
}

/* The number of the process in the collector's namespace, or 0 if it has none there. */
__noinline __u32 pid_of(__u64 address)
{
	struct task_struct *task = (void *)address;

	return number_at(BPF_CORE_READ(task, group_leader), namespace_level);
}

static __always_inline bool is_wanted(struct task_struct *task)
{
	struct task_struct *ancestor = BPF_CORE_READ(task, group_leader);

	if (task->tgid == collector_tgid || task->flags & PF_KTHREAD)
		return false;
	for (int generation = 0; wanted.pid && generation < MAX_GENERATIONS; generation++) {
		__u32 pid = pid_of((__u64)ancestor);

		if (pid == wanted.pid)
			return true;
		if (pid <= 1)
			break;
		ancestor = BPF_CORE_READ(ancestor, real_parent);
	}
	return is_in_wanted_cgroup(task);
}

static __always_inline void describe_found(struct task_struct *task, struct wp_bpf_cpu *cpu)
{
	struct task_struct *parent = task->real_parent;
	struct pt_regs *registers = user_registers(task, cpu);
	struct wp_bpf_record *record = &found.record;
	enum wp_bpf_state state = is_on_cpu(task) ? WP_BPF_RUNNING : state_of(task, false);

	record->use.call = call_number(task, registers);
	if (state == WP_BPF_SLEEPING)
		describe_wait(record, task, registers);
	found.use = record->use;
	record->type = WP_BPF_FOUND;
	record->task = task_key(task);
	record->cpu = task_cpu(task);
	record->detail = state;
	identify(&record->identity, task);
	record->identity.reap_key = reap_key(parent, number_at(task, parent->thread_pid->level));
	found.parent_pid = pid_of((__u64)BPF_CORE_READ(task, real_parent));
	found.stack.user_size = 0;
	if (state == WP_BPF_RUNNING || !has_user_stack(task, registers))
		return;
	found.thread_pointer = THREAD_POINTER(task);
	found.stack.space = address_space(task);
	found.stack.user_size = stack_height(task, USER_SP(registers)) ?: BLIND_COPY;
	bpf_probe_read_kernel(found.stack.registers, sizeof(found.stack.registers), registers);
}

/* Runs in the collector's own call, on each task of its PID namespace. */
SEC("iter/task")
int snapshot(struct bpf_iter__task *context)
{
	struct task_struct *task = context->task, *collector = bpf_get_current_task_btf();
	struct wp_bpf_cpu *cpu = this_cpu();

	if (!task || !cpu || task->exit_state || task->__state & TASK_NEW)
		return 0;
	namespace_level = collector->thread_pid->level;
	collector_tgid = collector->tgid;

	__u16 *mark = mark_of(task);
	if (!mark || (!*mark && !is_wanted(task)))
		return 0;
	found.record = (struct wp_bpf_record){.time = bpf_ktime_get_ns()};
	found.is_new = *mark < MARK_NEW;
	*mark = found.is_new ? MARK_UNLISTED : MARK_NEW;
	describe_found(task, cpu);
	/* If this does not fit, the kernel runs the program on the task again. */
	if (!bpf_seq_write(context->meta->seq, &found, sizeof(found)))
		*mark = MARK_NEW;
	return 0;
}

SEC("raw_tp/cgroup_attach_task")
int on_cgroup_move(__u64 *context)
{
	if (wanted.cgroup && is_below(context[0], wanted.cgroup)) {
		snapshot_due = true;
		wake_collector();
	}
	return 0;
}
