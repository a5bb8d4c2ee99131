/* The kernel side of the eBPF source: it filters, stamps, emits, and counts each loss.
 * The programs share their maps, so they form one object; each header holds one group. */
#include "bpf/counters.h"
#include "bpf/interrupts.h"
#include "bpf/life.h"
#include "bpf/scheduler.h"
#include "bpf/snapshot.h"
#include "bpf/syncs.h"

char LICENSE[] SEC("license") = "Dual MIT/GPL";

SEC("perf_event")
int on_sample(struct bpf_perf_event_data *context)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct wp_bpf_cpu *cpu = this_cpu();
	struct draft draft;

	if (!cpu)
		return 0;
	cpu->last_tick = tick_due(context);
	if (!is_followed(task) || !begin(&draft, cpu, WP_BPF_SAMPLE, SHARE_SAMPLE))
		return 0;

	bool in_kernel = (__s64)context->pc < 0;
	draft.record->task = task_key(task);
	draft.record->tick.period = context->sample_period;
	add_carried(&draft.record->tick, cpu);
	draft.record->flags = in_kernel ? WP_BPF_IN_KERNEL : 0;
	add_stack(context, &draft, task, user_registers(task, cpu),
	          in_kernel ? STACK_KERNEL | STACK_INTERRUPTED : 0);
	commit(&draft);
	return 0;
}
