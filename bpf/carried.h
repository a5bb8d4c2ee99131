/* The counts that each clock sample carries: by default its thread's cycles and instructions.
 *
 * Each CPU has a counter of each event, which counts whatever runs there. It is read when a
 * followed thread gets the CPU and at every sample, so the growth that a sample sees is its own
 * thread's. A sample stands for one period of running time, so the growth is scaled from the time
 * for which it was counted to that period. That also makes up for turns that the counter missed
 * on a crowded PMU.
 */
#pragma once

#include "bpf/ring.h"

/* Reading a counter traps in a virtual machine, so a CPU reads at 50,000 switches a second at
 * most. Beyond that, a sample's counts may include those of the threads that ran just before. */
#define READ_PRICE_NS 20000
#define READ_CREDIT_NS 2000000

/* By CPU, then by event. The collector sets the size. */
struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(__u32));
	__uint(max_entries, 1);
} carried SEC(".maps");

/* Returns the event's growth since it was last read, scaled to `period` ns, or WP_BPF_UNCOUNTED. */
static __always_inline __u64 read_carried(struct wp_bpf_cpu *cpu, __u32 event, __u64 period)
{
	struct wp_bpf_reading *last = &cpu->readings[event];
	struct bpf_perf_event_value now;

	if (bpf_perf_event_read_value(&carried, bpf_get_smp_processor_id() * WP_BPF_CARRIED + event,
	                              &now, sizeof(now)))
		return WP_BPF_UNCOUNTED;

	__u64 growth = now.counter - last->count, running = now.running - last->running;

	*last = (struct wp_bpf_reading){now.counter, now.running};
	return running ? (growth * period + running / 2) / running : WP_BPF_UNCOUNTED;
}

/* For a switch to a followed thread at time `now`. */
static __always_inline void restart_carried(struct wp_bpf_cpu *cpu, __u64 now)
{
	if (!settings.carries || cpu->read_debt > now + READ_CREDIT_NS)
		return;
	cpu->read_debt = (cpu->read_debt > now ? cpu->read_debt : now) + READ_PRICE_NS;
#pragma unroll
	for (__u32 event = 0; event < WP_BPF_CARRIED; event++)
		read_carried(cpu, event, 0);
}

static __always_inline void add_carried(struct wp_bpf_tick *tick, struct wp_bpf_cpu *cpu)
{
#pragma unroll
	for (__u32 event = 0; settings.carries && event < WP_BPF_CARRIED; event++)
		tick->counts[event] = read_carried(cpu, event, tick->period);
}
