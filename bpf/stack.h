/* The current task's stack, as the id of a known one or as a copy for the collector to unwind. */
#pragma once

#include "bpf/goroutine.h"
#include "bpf/height.h"
#include "bpf/known.h"
#include "bpf/python.h"
#include "bpf/ring.h"

#define BLIND_COPY (32 * 1024) /* where the stack's top is unknown or out of reach */
#define TRACING_FRAMES 2       /* the program and its caller, on top of a kernel stack */
#define WINDOW_BYTES (WP_BPF_WINDOW_WORDS * 8)

/* Optional stacks are paid for with time: a CPU may run this far ahead of the clock. */
#define STACK_CREDIT_NS 20000000
#define KNOWN_STACK_PRICE_NS 25000
#define COPIED_STACK_PRICE_NS 500000

enum stack_option {
	STACK_RECALL = 1 << 0,      /* try the known stacks first */
	STACK_KERNEL = 1 << 1,      /* add the kernel's frames */
	STACK_OPTIONAL = 1 << 2,    /* only while they do not come fast */
	STACK_PREEMPTIBLE = 1 << 3, /* the scheduler's programs may run in the middle of this one */
	STACK_INTERRUPTED = 1 << 4, /* the kernel's frames start at an interrupt, not a tracepoint */
	STACK_IDLE = 1 << 5,        /* it sleeps in a call that may stand for the waits of goroutines */
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(struct wp_known_set));
	__uint(max_entries, WP_KNOWN_SETS);
} known_stacks SEC(".maps");

struct stack_query {
	__u64 place, sp, fp, lr;
};

struct stack_window {
	__u64 words[WP_BPF_WINDOW_WORDS];
};

/* Returns the entry's stack if the thread has it, or 0. The slots are read through a window that
 * slides up the stack, so a large frame costs one more read and not its size. */
__noinline __u32 match_known(const struct wp_known_stack *known, const struct stack_query *query,
                             struct stack_window *window)
{
	if (!known || !query || !window)
		return 0;

	__u32 stack = *(const volatile __u32 *)&known->stack;
	__u64 hash = wp_known_mix(query->place, stack);
	__u64 base = (__u64)known->slots[0] - WP_BPF_WINDOW_WORDS;

	hash = wp_known_mix(hash, known->registers & WP_KNOWN_FRAME_POINTER ? query->fp : 0);
	hash = wp_known_mix(hash, known->registers & WP_KNOWN_LINK_REGISTER ? query->lr : 0);
	for (__u32 i = 0; i < WP_KNOWN_SLOTS && i < *(const volatile __u8 *)&known->n_slots; i++) {
		__u64 slot = known->slots[i];
		__u64 distance = slot - base;

		OPAQUE(distance);
		if (distance >= WP_BPF_WINDOW_WORDS) {
			__u64 size = (known->end - slot) * 8;

			OPAQUE(size);
			if (size > WINDOW_BYTES)
				size = WINDOW_BYTES;
			if (bpf_probe_read_user(window->words, size, (void *)(query->sp + slot * 8)))
				return 0;
			base = slot;
		}
		hash = wp_known_mix(hash, window->words[(slot - base) % WP_BPF_WINDOW_WORDS]);
	}
	return hash == known->check ? stack : 0;
}

static __always_inline __u32 recall(struct wp_bpf_cpu *cpu, __u64 space, struct pt_regs *registers,
                                    bool preemptible)
{
	struct stack_query query = {
		.place = wp_known_place(space, USER_PC(registers), USER_SP(registers)),
		.sp = USER_SP(registers),
		.fp = USER_FP(registers),
		.lr = USER_LR(registers),
	};
	__u32 index = query.place % WP_KNOWN_SETS;
	struct wp_known_set *set = bpf_map_lookup_elem(&known_stacks, &index);

	for (int way = 0; set && way < WP_KNOWN_WAYS; way++) {
		if (set->places[way] != query.place)
			continue;

		__u32 stack = match_known(&set->ways[way], &query, (void *)cpu->windows[preemptible]);
		if (stack)
			return stack;
	}
	return 0;
}

/* Copies page by page, since a read fails whole, and returns how far it got. Inside a stack, a
 * missing page is an untouched part of a large frame; where the top is unknown, it is the end. */
__noinline __u32 copy_stack(__u32 ring, __u64 offset, __u64 sp, __u64 size, bool top_is_known)
{
	__u8 *data = bpf_map_lookup_elem(&ring_data, &ring);
	__u64 done = 0;

	for (int page = 0; data && page <= WP_BPF_MAX_STACK / PAGE_BYTES; page++) {
		__u64 piece = PAGE_BYTES - (sp + done) % PAGE_BYTES;
		__u64 at = offset + done;

		if (piece > size - done)
			piece = size - done;
		OPAQUE(piece);
		OPAQUE(at);
		if (!piece || piece > PAGE_BYTES ||
		    at > settings.data_size + WP_BPF_DATA_SLACK - PAGE_BYTES)
			break;
		if (bpf_probe_read_user(data + at, piece, (void *)(sp + done)) && !top_is_known)
			break;
		done = at + piece - offset;
	}
	return done;
}

/* There is none late in an exit, in the middle of an exec, or in a kernel worker of the process. */
static __always_inline bool has_user_stack(struct task_struct *task, struct pt_regs *registers)
{
	struct mm_struct *mm = task->mm;

	return mm && mm->start_code && USER_SP(registers);
}

static __always_inline void charge_stack(struct draft *draft)
{
	__u64 debt = draft->cpu->stack_debt, now = draft->record->time;

	draft->cpu->stack_debt = (debt > now ? debt : now) +
	                         (draft->record->stack ? KNOWN_STACK_PRICE_NS : COPIED_STACK_PRICE_NS);
}

static __always_inline void add_chain(void *context, struct wp_bpf_stack *copy)
{
	long length = bpf_get_stack(context, (__u8 *)(copy + 1) + WP_BPF_CHAIN_SIZE, WP_BPF_CHAIN_SIZE,
	                            BPF_F_USER_STACK);

	copy->chain_size = length > 0 ? length : 0;
}

static __always_inline void copy_stacks(void *context, struct draft *draft,
                                        struct task_struct *task, struct pt_regs *registers,
                                        bool user, unsigned options)
{
	__u64 height = user ? stack_height(task, USER_SP(registers)) : 0;
	__u32 size = !user                  ? 0
	             : settings.chains_only ? WP_BPF_CHAIN_SIZE
	             : height               ? height
	                                    : BLIND_COPY;
	__u64 go = user && !settings.chains_only ? go_thread(task, registers) : 0;
	__u32 room = go ? 2 * WP_BPF_CHAIN_SIZE : options & STACK_KERNEL ? WP_BPF_CHAIN_SIZE : 0;
	struct wp_bpf_stack *copy = claim_data(draft, sizeof(*copy) + room + size);

	if (!copy)
		return;
	copy->kernel_room = room;
	copy->kernel_size = copy->user_size = copy->chain_size = 0;
	copy->space = 0;
	if (options & STACK_KERNEL) {
		long length = bpf_get_stack(context, copy + 1, WP_BPF_CHAIN_SIZE,
		                            options & STACK_INTERRUPTED ? 0 : TRACING_FRAMES);

		copy->kernel_size = length > 0 ? length : 0;
	}
	if (!user)
		return;
	copy->space = address_space(task);
	if (go && !watch_goroutine(go, copy->space) && options & STACK_IDLE)
		copy->chain_size = copy_main_goroutine(
			draft->cpu->ring, draft->record->data + sizeof(*copy) + WP_BPF_CHAIN_SIZE, copy->space);
	else if (go)
		add_chain(context, copy);
	bpf_probe_read_kernel(copy->registers, sizeof(copy->registers), registers);
	if (settings.chains_only) {
		long length =
			bpf_get_stack(context, (__u8 *)(copy + 1) + room, WP_BPF_CHAIN_SIZE, BPF_F_USER_STACK);

		copy->user_size = length > 0 ? length : 0;
	} else {
		copy->user_size = copy_stack(draft->cpu->ring, draft->record->data + sizeof(*copy) + room,
		                             USER_SP(registers), size, height);
	}
}

/* `options`: enum stack_option. */
static __always_inline void add_stack(void *context, struct draft *draft, struct task_struct *task,
                                      struct pt_regs *registers, unsigned options)
{
	struct wp_bpf_record *record = draft->record;

	if (options & STACK_OPTIONAL && draft->cpu->stack_debt > record->time + STACK_CREDIT_NS)
		return;

	bool user = has_user_stack(task, registers);
	if (user && options & STACK_RECALL && !settings.chains_only) {
		record->stack =
			recall(draft->cpu, address_space(task), registers, options & STACK_PREEMPTIBLE);
		user = !record->stack;
	}
	if (options & STACK_OPTIONAL)
		charge_stack(draft);
	if (user || options & STACK_KERNEL)
		copy_stacks(context, draft, task, registers, user, options);
	add_python_stack(record->time);
}
