/* Go's runtime leaves a goroutine's stack for its thread's own to schedule, to read the clock and
 * to call C. A copy from the stack pointer then lacks the goroutine. Go always keeps frame
 * pointers, which lead back to it, so for a thread of Go the kernel's walk of those is sent as
 * well.
 *
 * A goroutine that waits has no thread. When all of them wait, one thread sleeps in the network
 * poller, and its own stack shows only the scheduler. The run ends with the main goroutine, so for
 * that thread the main goroutine's return addresses are sent instead. */
#pragma once

#include "bpf/height.h"
#include "bpf/ring.h"

/* Offsets in runtime.g and runtime.m. That of `g0` in runtime.m is 0. Some fields have moved by a
 * word from one version to another, so both places are tried. */
#define GO_G_TO_M 48
#define GO_G_SAVED_PC 64
#define GO_G_SAVED_FP 96 /* or the next word; the other is 0 while the goroutine is parked */
#define GO_G_ID 152      /* or the next word; the other is never 1 while it runs */
#define GO_M_TO_G 184    /* or the next word */

#define GO_PROCESSES 256
#define GO_PARKED_FRAMES 64

/* By the hash of an address space. An entry may be another process's, so it is checked when used.
 */
static __u64 main_goroutines[GO_PROCESSES];

static __always_inline __u64 user_word(__u64 address)
{
	__u64 word;

	bpf_probe_read_user(&word, sizeof(word), (void *)address);
	return word;
}

/* Returns the runtime.m of `goroutine`, or 0 if that is none. A running goroutine points to its
 * thread, and that thread's first goroutine points back. */
__noinline __u64 go_thread_of(__u64 goroutine)
{
	__u64 thread = goroutine ? user_word(goroutine + GO_G_TO_M) : 0;

	return thread && user_word(user_word(thread) + GO_G_TO_M) == thread ? thread : 0;
}

/* Returns the task's runtime.m, or 0 if it is no thread of Go. */
static __always_inline __u64 go_thread(struct task_struct *task, struct pt_regs *registers)
{
#ifdef __TARGET_ARCH_x86
	return go_thread_of(user_word(THREAD_POINTER(task) - 8));
#else
	return go_thread_of(registers->regs[28]);
#endif
}

static __always_inline bool is_main_goroutine(__u64 goroutine)
{
	return user_word(goroutine + GO_G_ID) == 1 || user_word(goroutine + GO_G_ID + 8) == 1;
}

/* Returns whether the thread has a goroutine of the program, and remembers the main one. That
 * starts the runtime's first threads, so it is seen early. */
__noinline int watch_goroutine(__u64 thread, __u64 space)
{
	for (int word = 0; word < 2; word++) {
		__u64 goroutine = user_word(thread + GO_M_TO_G + 8 * word);

		if (!goroutine || user_word(goroutine + GO_G_TO_M) != thread)
			continue;
		if (is_main_goroutine(goroutine))
			main_goroutines[space % GO_PROCESSES] = goroutine;
		return true;
	}
	return false;
}

/* Writes the return addresses of the parked main goroutine to a ring's data, and returns their
 * size. The collector uses them only if they lead to a goroutine's entry. */
__noinline __u32 copy_main_goroutine(__u32 ring, __u64 offset, __u64 space)
{
	__u8 *data = bpf_map_lookup_elem(&ring_data, &ring);
	__u64 goroutine = main_goroutines[space % GO_PROCESSES];

	if (!data || offset > settings.data_size + WP_BPF_DATA_SLACK - GO_PARKED_FRAMES * 8 ||
	    !is_main_goroutine(goroutine) || user_word(goroutine + GO_G_TO_M))
		return 0;

	__u64 *chain = (__u64 *)(data + offset);
	struct {
		__u64 caller, pc;
	} frame = {user_word(goroutine + GO_G_SAVED_FP) | user_word(goroutine + GO_G_SAVED_FP + 8),
	           user_word(goroutine + GO_G_SAVED_PC)};
	__u32 depth = 0;

	do
		chain[depth++] = frame.pc;
	while (depth < GO_PARKED_FRAMES &&
	       !bpf_probe_read_user(&frame, sizeof(frame), (void *)frame.caller));
	return depth * 8;
}
