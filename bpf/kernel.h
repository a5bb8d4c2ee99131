/* The kernel's types, as far as they are used, and all that differs between kernels or machines.
 * Offsets are relocated against the running kernel's BTF. */
#pragma once

#include <linux/bpf.h>
#include <stdbool.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "bpf/protocol.h"

#define PAGE_BYTES 4096 /* the smallest that a kernel has */

#define TASK_INTERRUPTIBLE 0x1
#define TASK_UNINTERRUPTIBLE 0x2
#define TASK_STOPPED_OR_TRACED 0xc
#define TASK_NEW 0x800
#define TASK_RTLOCK_WAIT 0x1000 /* for a spinlock, on a real-time kernel */
#define TASK_FROZEN 0x8000      /* from 6.1, by suspend or the freezer of cgroups version 1 */
#define PF_EXITING 0x4
#define PF_KTHREAD 0x200000

#define TIMER_SOFTIRQ 1
#define NET_RX_SOFTIRQ 3

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

#ifdef __TARGET_ARCH_x86
struct pt_regs {
	unsigned long bp, r10, r8, dx, si, di, orig_ax, ip, sp;
};

struct thread_info {
	__u32 status, cpu;
};

struct thread_struct {
	unsigned long fsbase;
};
#else
struct pt_regs {
	__u64 regs[31], sp, pc, orig_x0;
	__s32 syscallno;
};

struct thread_info {
	unsigned long flags;
	__u32 cpu;
};

struct thread_struct {
	struct {
		unsigned long tp_value;
	} uw;
};
#endif

struct list_head {
	struct list_head *prev;
};

struct ns_common {
	unsigned int inum;
};

struct pid_namespace {
	struct ns_common ns;
};

struct upid {
	int nr;
	struct pid_namespace *ns;
};

struct pid {
	unsigned int level;
	struct upid numbers[1];
};

struct mm_struct {
	unsigned long start_code, start_stack, arg_start, arg_end, env_start, env_end;
	unsigned long start_brk, brk;
	struct file *exe_file;
};

struct vm_area_struct {
	unsigned long vm_start, vm_end;
	struct file *vm_file;
};

struct super_block {
	__u32 s_dev;
};

struct pipe_inode_info {
	unsigned int max_usage;
};

struct timespec64 {
	__s64 tv_sec;
	long tv_nsec;
};

struct inode {
	unsigned short i_mode;
	unsigned long i_ino;
	__s64 i_size;
	struct timespec64 i_mtime;   /* before 6.7 */
	struct timespec64 __i_mtime; /* before 6.11 */
	__s64 i_mtime_sec;
	__u32 i_mtime_nsec;
	__u32 i_generation;
	struct super_block *i_sb;
	struct pipe_inode_info *i_pipe;
};

struct fdtable {
	unsigned int max_fds;
	struct file **fd;
};

struct files_struct {
	struct fdtable *fdt;
};

struct qstr {
	const unsigned char *name;
};

struct dentry {
	struct dentry *d_parent;
	struct qstr d_name;
};

struct vfsmount {
	struct dentry *mnt_root;
};

struct mount {
	struct mount *mnt_parent;
	struct dentry *mnt_mountpoint;
	struct vfsmount mnt;
};

struct path {
	struct vfsmount *mnt;
	struct dentry *dentry;
};

struct file {
	struct path f_path;
	struct inode *f_inode;
};

struct fs_struct {
	struct path root, pwd;
};

struct linux_binprm {
	const char *filename;
};

struct cfs_rq {
	int throttle_count;
};

struct sched_entity {
	struct cfs_rq *cfs_rq;
};

struct kernfs_node {
	__u64 id;
};

struct cgroup_subsys_state {
	struct cgroup_subsys_state *parent;
	struct cgroup *cgroup;
};

struct cgroup {
	struct cgroup_subsys_state self;
	struct kernfs_node *kn;
};

struct css_set {
	struct cgroup *dfl_cgrp;
};

struct cpumask {
	unsigned long bits[1];
};

struct task_struct {
	struct thread_info thread_info;
	unsigned int __state, flags;
	void *stack, *vfork_done;
	struct sched_entity se;
	int on_cpu, nr_cpus_allowed;
	unsigned int cpu; /* before 5.16 */
	struct cpumask cpus_mask;
	struct mm_struct *mm;
	int exit_state, exit_code, pid, tgid;
	unsigned int in_iowait : 1, frozen : 1;
	struct task_struct *group_leader, *real_parent;
	struct css_set *cgroups;
	struct list_head children, sibling;
	struct pid *thread_pid;
	__u64 start_time, self_exec_id;
	char comm[WP_BPF_NAME_SIZE];
	struct fs_struct *fs;
	struct files_struct *files;
	struct thread_struct thread;
};

struct hrtimer {
	__s64 _softexpires;
};

struct hw_perf_event {
	struct hrtimer hrtimer;
};

struct perf_event {
	struct hw_perf_event hw;
	__u64 id;
};

union perf_sample_weight { /* from 5.12 */
	__u64 full;
};

union perf_mem_data_src {
	__u64 val;
};

struct perf_sample_data {
	union perf_sample_weight weight;
	union perf_mem_data_src data_src;
};

struct bpf_perf_event_data_kern {
	struct perf_sample_data *data;
	struct perf_event *event;
};

struct bpf_iter_meta {
	struct seq_file *seq;
};

struct bpf_iter__task {
	struct bpf_iter_meta *meta;
	struct task_struct *task;
};

#pragma clang attribute pop

/* The context of a sampling program. Its layout is fixed by the kernel's ABI. */
struct bpf_perf_event_data {
#ifdef __TARGET_ARCH_x86
	__u64 before[16], pc, after[4];
#else
	__u64 before[32], pc, after[1];
#endif
	__u64 sample_period, addr;
};

#ifdef __TARGET_ARCH_x86
#define TS_COMPAT 0x2
#define USER_PC(r) ((r)->ip)
#define USER_SP(r) ((r)->sp)
#define USER_FP(r) ((r)->bp)
#define USER_LR(r) 0
#define CALL_NUMBER(r) ((long)(r)->orig_ax)
#define ARGUMENT0(r) ((r)->di)
#define ARGUMENT1(r) ((r)->si)
#define ARGUMENT2(r) ((r)->dx)
#define ARGUMENT3(r) ((r)->r10)
#define ARGUMENT4(r) ((r)->r8)
#define THREAD_POINTER(task) ((task)->thread.fsbase)
#define IN_32_BIT_CALL(task) ((task)->thread_info.status & TS_COMPAT)
/* An interrupt of user code runs on the task's own kernel stack. */
#define INTERRUPTS_SHARE_STACK true
#else
#define TIF_32BIT 22
#define USER_PC(r) ((r)->pc)
#define USER_SP(r) ((r)->sp)
#define USER_FP(r) ((r)->regs[29])
#define USER_LR(r) ((r)->regs[30])
#define CALL_NUMBER(r) ((long)(r)->syscallno)
#define ARGUMENT0(r) ((r)->orig_x0)
#define ARGUMENT1(r) ((r)->regs[1])
#define ARGUMENT2(r) ((r)->regs[2])
#define ARGUMENT3(r) ((r)->regs[3])
#define ARGUMENT4(r) ((r)->regs[4])
#define THREAD_POINTER(task) ((task)->thread.uw.tp_value)
#define IN_32_BIT_CALL(task) ((task)->thread_info.flags & (1 << TIF_32BIT))
#define INTERRUPTS_SHARE_STACK false
#endif

/* Keeps the compiler from reasoning about a value in ways that the verifier cannot follow. */
#define OPAQUE(value) asm volatile("" : "+r"(value))

#define KERNEL_STACK_SHIFT 14 /* no kernel stack is smaller, and few are larger */

enum bpf_func_id___known {
	BPF_FUNC_task_pt_regs___known,
	BPF_FUNC_find_vma___known,
};

/* From 5.17 on. */
#define CAN_FIND_MAPPINGS \
	bpf_core_enum_value_exists(enum bpf_func_id___known, BPF_FUNC_find_vma___known)

/* Before 5.15, a task's user registers are copied from the top of its kernel stack. */
static __always_inline struct pt_regs *user_registers(struct task_struct *task,
                                                      struct wp_bpf_cpu *cpu)
{
	if (bpf_core_enum_value_exists(enum bpf_func_id___known, BPF_FUNC_task_pt_regs___known))
		return (struct pt_regs *)bpf_task_pt_regs(task);

	__u32 size = bpf_core_type_size(struct pt_regs);
	bpf_probe_read_kernel(cpu->registers, size, task->stack + (1 << KERNEL_STACK_SHIFT) - size);
	return (struct pt_regs *)cpu->registers;
}

/* An exec from a second thread swaps two tids some time before its tracepoint. The address of a
 * task's kernel stack is its own from before it first runs until after it last does. */
static __always_inline __u32 task_key(struct task_struct *task)
{
	return (__u64)task->stack >> KERNEL_STACK_SHIFT | 1U << 31;
}

/* When the timer behind a cpu-clock sample was due, which is free of the interrupt's latency. */
static __always_inline __u64 tick_due(struct bpf_perf_event_data *context)
{
	struct bpf_perf_event_data_kern *inside = (void *)context;

	return BPF_CORE_READ(inside, event, hw.hrtimer._softexpires);
}

static __always_inline __u64 event_id(struct bpf_perf_event_data *context)
{
	struct bpf_perf_event_data_kern *inside = (void *)context;

	return BPF_CORE_READ(inside, event, id);
}

struct moment {
	__s64 seconds, nanoseconds;
};

#define READ_MOMENT(inode, seconds, nanoseconds) \
	((struct moment){BPF_CORE_READ(inode, seconds), BPF_CORE_READ(inode, nanoseconds)})

static __always_inline struct moment modification_time(struct inode *inode)
{
	if (bpf_core_field_exists(inode->i_mtime_sec))
		return READ_MOMENT(inode, i_mtime_sec, i_mtime_nsec);
	if (bpf_core_field_exists(inode->__i_mtime))
		return READ_MOMENT(inode, __i_mtime.tv_sec, __i_mtime.tv_nsec);
	if (bpf_core_field_exists(inode->i_mtime))
		return READ_MOMENT(inode, i_mtime.tv_sec, i_mtime.tv_nsec);
	return (struct moment){0, 0};
}

static __always_inline __u32 task_cpu(struct task_struct *task)
{
	return bpf_core_field_exists(task->thread_info.cpu) ? task->thread_info.cpu : task->cpu;
}

static __always_inline bool is_on_cpu(struct task_struct *task)
{
	return bpf_core_field_exists(task->on_cpu) && BPF_CORE_READ_BITFIELD_PROBED(task, on_cpu);
}

static __always_inline bool is_throttled(struct task_struct *task)
{
	return bpf_core_field_exists(task->se.cfs_rq) &&
	       bpf_core_field_exists(task->se.cfs_rq->throttle_count) &&
	       task->se.cfs_rq->throttle_count > 0;
}

static __always_inline bool is_frozen(struct task_struct *task)
{
	return bpf_core_field_exists(task->frozen) && BPF_CORE_READ_BITFIELD(task, frozen);
}
