/* The rings that carry records to the collector.
 *
 * They are arrays that the collector maps, written by plain stores: on the scheduler's hot path a
 * helper call costs more than all the rest. Each CPU has a ring of fixed-size records, and beside
 * it one of data (stacks, arguments), so that running out of room for stacks loses no event.
 *
 * Programs nest, so space is claimed by compare-and-swap, on a line that no other CPU writes. A
 * record's slot is claimed before its time is read and before its data is claimed. The collector's
 * merge rule and its release of data rest on that order.
 */
#pragma once

#include "bpf/kernel.h"

#define CLAIM_ATTEMPTS 3 /* one for each context that can interrupt another */

const volatile struct wp_bpf_settings settings = {};
volatile __u32 paused; /* only births, execs, renames and deaths are reported */

/* The collector sets the sizes of these four. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(struct wp_bpf_cpu));
} cpus SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(struct wp_bpf_ring));
} rings SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(struct wp_bpf_record));
} records SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(key_size, sizeof(__u32));
} ring_data SEC(".maps");

/* Wakes the collector before its next turn. A ring that is filling uses it once between turns. */
struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 64 * 1024);
} doorbell SEC(".maps");

/* Sixteenths of a ring that a record may fill: the less dispensable, the more. */
enum share {
	SHARE_SAMPLE = 12,
	SHARE_SCHEDULER = 15,
	SHARE_LIFE = 16,
};

/* A record that is being written. Once begun, it must be committed. */
struct draft {
	struct wp_bpf_cpu *cpu;
	struct wp_bpf_ring *ring;
	struct wp_bpf_record *record;
	__u32 sequence;
};

static __always_inline struct wp_bpf_cpu *this_cpu(void)
{
	__u32 index = bpf_get_smp_processor_id();

	return bpf_map_lookup_elem(&cpus, &index);
}

static __always_inline bool wake_collector(void)
{
	__u64 nothing = 0;

	return !bpf_ringbuf_output(&doorbell, &nothing, sizeof(nothing), BPF_RB_FORCE_WAKEUP);
}

/* Moves a head on by `size` and returns where it was, or -1 if more than `limit` would be in use.
 * Global functions are verified once, not for every path that leads to them. */
__noinline __s64 claim(struct wp_bpf_ring *ring, bool data, __u64 size, __u64 limit)
{
	if (!ring)
		return -1;

	__u64 *head = data ? &ring->data_head : &ring->head;
	__u64 tail = *(volatile __u64 *)(data ? &ring->data_tail : &ring->tail);
	__u64 seen = data ? *(volatile __u64 *)&ring->data_seen : tail;

	for (int i = 0; i < CLAIM_ATTEMPTS; i++) {
		__u64 position = *(volatile __u64 *)head;
		__u64 used = position + size - tail;

		if ((position + size - seen > limit / 4 || used > limit / 4 * 3) && !ring->rung)
			ring->rung = wake_collector();
		if (used > limit)
			break;
		if (__sync_val_compare_and_swap(head, position, position + size) == position)
			return position;
	}
	return -1;
}

static __always_inline void count_loss(struct wp_bpf_ring *ring, enum share share)
{
	if (share == SHARE_SAMPLE) {
		__sync_fetch_and_add(&ring->lost_samples, 1);
		return;
	}
	__sync_fetch_and_add(&ring->lost_events, 1);
	if (!ring->lost_since)
		ring->lost_since = bpf_ktime_get_ns();
}

static __always_inline bool begin(struct draft *draft, struct wp_bpf_cpu *cpu,
                                  enum wp_bpf_type type, enum share share)
{
	__u32 index = cpu->ring;
	struct wp_bpf_ring *ring = bpf_map_lookup_elem(&rings, &index);

	if (!ring || (paused && share != SHARE_LIFE))
		return false;

	__s64 position = claim(ring, false, 1, settings.slots / 16 * share);
	if (position < 0) {
		count_loss(ring, share);
		return false;
	}
	index = index * settings.slots + (position & (settings.slots - 1));

	struct wp_bpf_record *record = bpf_map_lookup_elem(&records, &index);
	if (!record)
		return false;
	*record = (struct wp_bpf_record){
		.cpu = bpf_get_smp_processor_id(),
		.type = type,
		.time = bpf_ktime_get_ns(),
	};
	*draft = (struct draft){cpu, ring, record, position + 1};
	return true;
}

/* Returns `size` bytes for the record's data, or NULL. At most WP_BPF_DATA_SLACK. */
static __always_inline void *claim_data(struct draft *draft, __u32 size)
{
	__u32 index = draft->cpu->ring;
	__u8 *data = bpf_map_lookup_elem(&ring_data, &index);
	__s64 position = claim(draft->ring, true, (size + 7) & ~7U, settings.data_size);

	if (!data || position < 0) {
		draft->record->flags |= WP_BPF_NO_ROOM;
		return NULL;
	}
	position &= settings.data_size - 1;
	draft->record->data = position;
	draft->record->flags |= WP_BPF_HAS_DATA;
	return data + position;
}

static __always_inline void commit(struct draft *draft)
{
#ifdef __TARGET_ARCH_x86
	asm volatile("" ::: "memory"); /* stores become visible in order */
	*(volatile __u32 *)&draft->record->sequence = draft->sequence;
#else
	__sync_lock_test_and_set(&draft->record->sequence, draft->sequence);
#endif
}
