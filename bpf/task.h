/* Which tasks are followed, what they are called, and where they may run. */
#pragma once

#include "bpf/known.h"
#include "bpf/ring.h"

#define MARK_UNLISTED 1 /* followed, but no thread snapshot has managed to list it */
#define MARK_NEW 2      /* followed, and its affinity is still to be reported */
#define MARK_HASHED 4   /* is set in every other mark */
#define HASHED_CPU_WORDS 8

/* A mark for each tid of the machine: 0 if the task is not followed, else a hash of the affinity
 * last reported. Every new task overwrites its own, so none has to be cleared. */
#define MARKS_PER_ENTRY 4096
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, MARKS_PER_ENTRY * sizeof(__u16));
	__uint(max_entries, WP_BPF_MAX_TIDS / MARKS_PER_ENTRY);
} marks SEC(".maps");

__u32 namespace_level; /* of the collector's PID namespace */

static __always_inline __u16 *mark_of(struct task_struct *task)
{
	__u32 tid = task->pid, index = tid / MARKS_PER_ENTRY;
	__u16 *entry = bpf_map_lookup_elem(&marks, &index);

	return entry ? entry + tid % MARKS_PER_ENTRY : NULL;
}

static __always_inline bool is_followed(struct task_struct *task)
{
	__u16 *mark = mark_of(task);

	return mark && *mark;
}

static __always_inline struct upid *upid_at(struct task_struct *task, __u32 level)
{
	void *numbers =
		(void *)BPF_CORE_READ(task, thread_pid) + bpf_core_field_offset(struct pid, numbers);

	return numbers + (__u64)level * bpf_core_type_size(struct upid);
}

static __always_inline __u32 number_at(struct task_struct *task, __u32 level)
{
	struct upid *upid = upid_at(task, level);

	return level <= BPF_CORE_READ(task, thread_pid, level) ? BPF_CORE_READ(upid, nr) : 0;
}

/* Stands for the child that `parent` knows as `number`. */
static __always_inline __u64 reap_key(struct task_struct *parent, __u32 number)
{
	struct upid *upid = upid_at(parent, parent->thread_pid->level);

	return (__u64)BPF_CORE_READ(upid, ns, ns.inum) << 32 | number;
}

static __always_inline void identify(struct wp_bpf_identity *identity, struct task_struct *task)
{
	identity->tid = number_at(task, namespace_level);
	identity->pid = number_at(task->group_leader, namespace_level);
	bpf_core_read(identity->name, sizeof(identity->name), &task->comm);
}

static __always_inline __u16 affinity_mark(struct task_struct *task)
{
	const unsigned long *words = task->cpus_mask.bits;
	__u64 hash = task->nr_cpus_allowed;

	OPAQUE(words); /* their number differs between kernels */

#pragma unroll
	for (__u32 i = 0; i < HASHED_CPU_WORDS; i++) {
		if (i < settings.cpu_words)
			hash = wp_known_mix(hash, words[i]);
	}
	return hash | MARK_HASHED;
}

/* Comparing the mask whenever a task gets a CPU catches every way in which it can change. */
static __always_inline void report_affinity(struct wp_bpf_cpu *cpu, struct task_struct *task)
{
	__u16 *mark = mark_of(task), current = affinity_mark(task);
	__u32 size = settings.cpu_words * 8;
	struct draft draft;

	if (!mark || *mark < MARK_NEW || *mark == current ||
	    !begin(&draft, cpu, WP_BPF_AFFINITY, SHARE_SCHEDULER))
		return;

	void *mask = claim_data(&draft, size);
	if (mask) {
		bpf_core_read(mask, size, &task->cpus_mask);
		*mark = current;
	}
	draft.record->task = task_key(task);
	draft.record->use.value = size;
	commit(&draft);
}
