/* Forks, execs, renames and exits. */
#pragma once

#include "bpf/code.h"
#include "bpf/files.h"
#include "bpf/snapshot.h"

SEC("tp_btf/sched_wakeup_new")
int on_new_task(__u64 *context)
{
	struct task_struct *child = (void *)context[0], *parent = bpf_get_current_task_btf();
	__u16 *mark = mark_of(child), *inherited = mark_of(parent);
	struct wp_bpf_cpu *cpu = this_cpu();
	struct draft draft;

	if (!mark || !inherited || !cpu)
		return 0;

	__u16 value = *inherited ?: is_in_wanted_cgroup(child) ? MARK_NEW : 0;
	if (*mark != value)
		*mark = value;
	if (!value || !begin(&draft, cpu, WP_BPF_FORK, SHARE_LIFE))
		return 0;
	draft.record->task = *inherited ? task_key(parent) : 0;
	draft.record->other = task_key(child);
	identify(&draft.record->identity, child);
	draft.record->identity.reap_key = reap_key(parent, number_at(child, parent->thread_pid->level));
	if (child->tgid == parent->tgid)
		note_top(child, USER_SP(user_registers(child, cpu)));
	if (*inherited)
		add_stack(context, &draft, parent, user_registers(parent, cpu), STACK_RECALL);
	commit(&draft);
	return 0;
}

static __always_inline __u64 at_most(__u64 size, __u64 limit)
{
	OPAQUE(size);
	return size < limit ? size : limit;
}

static __always_inline __u64 current_directory(void)
{
	struct task_struct *task = bpf_get_current_task_btf();

	return (__u64)BPF_CORE_READ(task, fs) + bpf_core_field_offset(struct fs_struct, pwd);
}

/* The environment is read for the MPI rank and for make's dry run, and never stored. */
static __always_inline void describe_command(struct draft *draft, struct mm_struct *mm,
                                             struct linux_binprm *program)
{
	__u64 arguments =
		settings.no_arguments ? 0 : at_most(mm->arg_end - mm->arg_start, WP_BPF_MAX_ARGUMENTS);
	/* Launchers add their variables at either end. */
	__u64 size = mm->env_end - mm->env_start;
	__u64 head = at_most(size, WP_BPF_MAX_ENVIRONMENT / 2);
	__u64 tail = at_most(size - head, WP_BPF_MAX_ENVIRONMENT / 2), environment = head + tail;
	struct wp_bpf_exec *exec = claim_data(draft, sizeof(*exec) + arguments + environment);

	if (!exec)
		return;

	char *strings = (char *)(exec + 1);
	bpf_probe_read_kernel_str(exec->path, sizeof(exec->path), program->filename);
	exec->arguments_size = arguments;
	exec->environment_size = environment;
	exec->uid = bpf_get_current_uid_gid();
	bpf_probe_read_user(strings, arguments, (void *)mm->arg_start);
	bpf_probe_read_user(strings + arguments, head, (void *)mm->env_start);
	bpf_probe_read_user(strings + arguments + head, tail, (void *)(mm->env_end - tail));
	exec->directory.size = 0;
	exec->directory.whole =
		!settings.no_arguments && walk_path(&exec->directory, current_directory());
}

/* Begins a record about `task`, if it is followed. */
static __always_inline bool begin_life(struct draft *draft, struct task_struct *task,
                                       enum wp_bpf_type type)
{
	struct wp_bpf_cpu *cpu = this_cpu();

	if (!is_followed(task) || !cpu || !begin(draft, cpu, type, SHARE_LIFE))
		return false;
	draft->record->task = task_key(task);
	return true;
}

SEC("tp_btf/sched_process_exec")
int on_exec(__u64 *context)
{
	struct task_struct *task = (void *)context[0];
	struct draft draft;

	if (!begin_life(&draft, task, WP_BPF_EXEC))
		return 0;
	identify(&draft.record->identity, task);
	describe_command(&draft, task->mm, (void *)context[2]);
	commit(&draft);
	alert_to_file((__u64)BPF_CORE_READ(task, mm, exe_file));
	return 0;
}

SEC("tp_btf/task_rename")
int on_rename(__u64 *context)
{
	struct draft draft;

	if (!begin_life(&draft, (void *)context[0], WP_BPF_RENAME))
		return 0;
	bpf_probe_read_kernel_str(draft.record->identity.name, WP_BPF_NAME_SIZE, (void *)context[1]);
	commit(&draft);
	return 0;
}

SEC("tp_btf/sched_process_exit")
int on_exit_begun(__u64 *context)
{
	struct task_struct *task = (void *)context[0];
	struct draft draft;

	if (!begin_life(&draft, task, WP_BPF_EXIT))
		return 0;
	draft.record->use.value = task->exit_code;
	draft.record->use.call = call_number(task, user_registers(task, draft.cpu));
	commit(&draft);
	return 0;
}
