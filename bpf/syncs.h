/* Dependencies that blocked nobody: futex wakes without a waiter, pipe transfers and reaps.
 *
 * Only a hook on system calls sees these, and any such hook is run by every call on the machine.
 * So there is one, at the return, and it dismisses most calls by their number. A futex wake that
 * finds a waiter is reported with the wake-up, which saves a record and stamps it early enough.
 */
#pragma once

#include "bpf/call.h"
#include "bpf/code.h"
#include "bpf/floods.h"
#include "bpf/stack.h"
#include "bpf/task.h"

#define SIGINFO_PID_OFFSET 16

static __always_inline void report_use(struct wp_bpf_cpu *cpu, struct task_struct *task,
                                       enum wp_bpf_type type, const struct wp_bpf_use *use)
{
	struct draft draft;

	if (!begin(&draft, cpu, type, SHARE_SCHEDULER))
		return;
	draft.record->task = task_key(task);
	draft.record->use = *use;
	commit(&draft);
}

static __always_inline void report_transfer(struct wp_bpf_cpu *cpu, struct task_struct *task,
                                            enum wp_bpf_type type, __u32 fd, long bytes)
{
	struct wp_bpf_use use = {.value = bytes};

	if (describe_file(&use, task, fd, true))
		report_use(cpu, task, type, &use);
}

static __always_inline void report_reap(struct wp_bpf_cpu *cpu, struct task_struct *task,
                                        __u32 child)
{
	if (child)
		report_use(cpu, task, WP_BPF_REAP, &(struct wp_bpf_use){.key = reap_key(task, child)});
}

static __always_inline void report_futex_wake(void *context, struct wp_bpf_cpu *cpu,
                                              struct task_struct *task, struct pt_regs *registers)
{
	struct draft draft;

	if (is_flood(cpu, ARGUMENT0(registers))) {
		cpu->thinned_wakes += !paused;
		return;
	}
	if (!begin(&draft, cpu, WP_BPF_FUTEX, SHARE_SCHEDULER))
		return;
	draft.record->task = task_key(task);
	describe_futex(draft.record, registers);
	add_stack(context, &draft, task, registers, STACK_RECALL | STACK_OPTIONAL | STACK_PREEMPTIBLE);
	commit(&draft);
}

SEC("tp_btf/sys_exit")
int on_call_return(__u64 *context)
{
	struct pt_regs *registers = (void *)context[0];
	enum wp_bpf_role role = call_role(CALL_NUMBER(registers));
	long result = context[1];
	__u32 child = 0;

	if (role < WP_BPF_CALL_FUTEX || result < 0 ||
	    (role >= WP_BPF_CALL_MMAP && !makes_code(registers)))
		return 0;

	struct wp_bpf_cpu *cpu = this_cpu();
	if (!cpu)
		return 0;
	if (role == WP_BPF_CALL_FUTEX) {
		bool reported = cpu->futex_waker;

		cpu->futex_waker = 0;
		if (reported || result > 0 || !is_futex_wake(registers))
			return 0;
	}

	struct task_struct *task = bpf_get_current_task_btf();
	if (!is_followed(task) || IN_32_BIT_CALL(task))
		return 0;
	switch (role) {
	case WP_BPF_CALL_FUTEX:
		report_futex_wake(context, cpu, task, registers);
		break;
	case WP_BPF_CALL_SPLICE:
		report_transfer(cpu, task, WP_BPF_WRITE, ARGUMENT2(registers), result);
		/* fall through */
	case WP_BPF_CALL_READ:
		report_transfer(cpu, task, WP_BPF_READ, ARGUMENT0(registers), result);
		break;
	case WP_BPF_CALL_WRITE:
		report_transfer(cpu, task, WP_BPF_WRITE, ARGUMENT0(registers), result);
		break;
	case WP_BPF_CALL_WAITID:
		bpf_probe_read_user(&child, sizeof(child),
		                    (void *)ARGUMENT2(registers) + SIGINFO_PID_OFFSET);
		report_reap(cpu, task, child);
		break;
	case WP_BPF_CALL_WAIT4:
		report_reap(cpu, task, result);
		break;
	case WP_BPF_CALL_MMAP:
	case WP_BPF_CALL_MPROTECT:
		alert_to_mapping(task, registers, role);
		break;
	default:
		report_affinity(cpu, task);
	}
	return 0;
}
