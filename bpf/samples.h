/* Samples of the clock.
 *
 * A sample that is dropped must not be dropped for its stack's size, or deep code would look
 * cheaper than it is. So a sample is taken only if the ring has room for the largest stack, and
 * when the collector falls behind it has all CPUs skip the same ticks.
 */
#pragma once

#include "bpf/carried.h"
#include "bpf/stack.h"
#include "bpf/task.h"

volatile __u32 sample_stride = 1; /* a power of two: only every so many ticks are sampled */

static __always_inline bool is_skipped_tick(struct wp_bpf_cpu *cpu, __u64 period, __u32 stride)
{
	if (stride <= 1)
		return false;
	return (settings.samples_cycles ? ++cpu->ticks : (cpu->last_tick + period / 2) / period) &
	       (stride - 1);
}

static __always_inline bool has_room_for_sample(struct wp_bpf_cpu *cpu)
{
	__u32 index = cpu->ring, half = settings.data_size / 2;
	__u32 reserve = half < WP_BPF_DATA_SLACK ? half : WP_BPF_DATA_SLACK;
	struct wp_bpf_ring *ring = bpf_map_lookup_elem(&rings, &index);

	if (!ring || paused || ring->data_head - ring->data_tail + reserve <= settings.data_size)
		return true;
	count_loss(ring, SHARE_SAMPLE);
	return false;
}

SEC("perf_event")
int on_sample(struct bpf_perf_event_data *context)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct wp_bpf_cpu *cpu = this_cpu();
	__u64 period = context->sample_period;
	__u32 stride = sample_stride;
	struct draft draft;

	if (!cpu)
		return 0;
	cpu->last_tick = tick_due(context);
	if (!is_followed(task) || is_skipped_tick(cpu, period, stride) || !has_room_for_sample(cpu) ||
	    !begin(&draft, cpu, WP_BPF_SAMPLE, SHARE_SAMPLE))
		return 0;

	bool in_kernel = (__s64)context->pc < 0;
	draft.record->task = task_key(task);
	draft.record->tick.period = period * stride;
	add_carried(&draft.record->tick, cpu);
	draft.record->flags = in_kernel ? WP_BPF_IN_KERNEL : 0;
	add_stack(context, &draft, task, user_registers(task, cpu),
	          in_kernel ? STACK_KERNEL | STACK_INTERRUPTED : 0);
	commit(&draft);
	return 0;
}
