/* Samples of the events of `record -e`. This program is loaded only for those.
 *
 * Hardware interrupts at a set frequency, and tells the period. Faults and switches come here one
 * by one, so that the followed tasks' alone can be counted. While they are rare each is a sample.
 * In a burst the gap between samples grows by a 128th each time, until samples are PACE_NS apart.
 * So what is still unreported, or falls to the code that runs next, is about 1% of the burst at
 * most. Gaps vary at random, or they could fall in step with a loop. They grow faster while the
 * ring is filling, since a coarser count is better than one without a stack.
 */
#pragma once

#include "bpf/files.h"
#include "bpf/stack.h"
#include "bpf/task.h"

#define PACE_NS 250000
#define STEP_UNIT 128
#define CROWDED_GROWTH 32
#define LARGEST_STEP (STEP_UNIT << 16)

/* By the id of a perf event, each of which is on one CPU. The collector sets the size. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(key_size, sizeof(__u64));
	__uint(value_size, sizeof(struct wp_bpf_counter));
	__uint(max_entries, 1);
} counters SEC(".maps");

static __always_inline void choose_gap(struct wp_bpf_counter *counter, const struct draft *draft)
{
	__u64 now = draft->record->time, elapsed = now - counter->last_sample, step = counter->step;

	if (draft->ring->data_head - draft->ring->data_seen > settings.data_size / 3)
		step += step / CROWDED_GROWTH;
	else
		step = elapsed < PACE_NS ? step + step / STEP_UNIT : step * PACE_NS / elapsed;
	step = step < STEP_UNIT ? STEP_UNIT : step > LARGEST_STEP ? LARGEST_STEP : step;
	counter->step = step;
	counter->gap = (step / 2 + bpf_get_prandom_u32() % step) / STEP_UNIT;
	counter->last_sample = now;
}

struct touched {
	__u64 file, start, end;
};

static long note_mapping(struct task_struct *task, struct vm_area_struct *area,
                         struct touched *touched)
{
	touched->file = (__u64)BPF_CORE_READ(area, vm_file);
	touched->start = BPF_CORE_READ(area, vm_start);
	touched->end = BPF_CORE_READ(area, vm_end);
	return 0;
}

static __always_inline void describe_mapping(struct wp_bpf_use *use, struct task_struct *task,
                                             __u64 address)
{
	struct touched touched = {};
	struct mm_struct *mm = task->mm;

	if (!CAN_FIND_MAPPINGS || bpf_find_vma(task, address, note_mapping, &touched, 0))
		return;
	if (touched.file) {
		describe_inode(use, touched.file, false);
	} else if (touched.start < mm->brk && touched.end > mm->start_brk) {
		use->device = WP_BPF_HEAP;
	} else if (touched.start <= mm->start_stack && touched.end >= mm->start_stack) {
		use->device = WP_BPF_STACK;
	} else {
		use->device = WP_BPF_ANONYMOUS;
		use->key = touched.end - touched.start;
	}
	name_object(use, touched.file);
}

static __always_inline void describe_access(struct wp_bpf_record *record,
                                            struct bpf_perf_event_data *context)
{
	struct perf_sample_data *data = BPF_CORE_READ((struct bpf_perf_event_data_kern *)context, data);

	record->detail = 1;
	record->access = (struct wp_bpf_access){
		.address = context->addr,
		.period = record->use.value,
		.source = BPF_CORE_READ(data, data_src.val),
		.latency = bpf_core_field_exists(data->weight.full) ? BPF_CORE_READ(data, weight.full) : 0,
	};
}

SEC("perf_event")
int on_count(struct bpf_perf_event_data *context)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct wp_bpf_cpu *cpu = this_cpu();
	struct draft draft;

	if (!cpu || paused || !is_followed(task))
		return 0;

	__u64 id = event_id(context);
	struct wp_bpf_counter *counter = bpf_map_lookup_elem(&counters, &id);
	if (!counter)
		return 0;
	counter->pending += context->sample_period;
	if (counter->pending < counter->gap)
		return 0;
	/* The count of a sample that finds no room goes to the next. */
	if (!begin(&draft, cpu, WP_BPF_SAMPLE, SHARE_SAMPLE))
		return 0;
	if (counter->one_by_one)
		choose_gap(counter, &draft);

	bool in_kernel = (__s64)context->pc < 0;
	draft.record->task = task_key(task);
	draft.record->other = counter->id;
	draft.record->use.value = counter->pending;
	draft.record->flags = in_kernel ? WP_BPF_IN_KERNEL : 0;
	counter->pending = 0;
	add_stack(context, &draft, task, user_registers(task, cpu),
	          in_kernel ? STACK_KERNEL | STACK_INTERRUPTED : 0);
	if (counter->of_faults)
		describe_mapping(&draft.record->use, task, context->addr);
	else if (counter->of_accesses)
		describe_access(draft.record, context);
	commit(&draft);
	return 0;
}
