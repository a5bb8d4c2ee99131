/* Go's runtime leaves a goroutine's stack for its thread's own to schedule, to read the clock and
 * to call C. A copy from the stack pointer then lacks the goroutine. Go always keeps frame
 * pointers, which lead back to it, so for a thread of Go the kernel's walk of those is sent as
 * well. */
#pragma once

#include "bpf/kernel.h"

#define GO_G_TO_M 48 /* the offset of `m` in runtime.g. That of `g0` in runtime.m is 0 */

static __always_inline __u64 user_word(__u64 address)
{
	__u64 word;

	bpf_probe_read_user(&word, sizeof(word), (void *)address);
	return word;
}

/* The current goroutine points to its thread, and that thread's first goroutine points back. */
__noinline int is_goroutine(__u64 goroutine)
{
	__u64 thread = goroutine ? user_word(goroutine + GO_G_TO_M) : 0;

	return thread && user_word(user_word(thread) + GO_G_TO_M) == thread;
}

static __always_inline bool runs_go(struct task_struct *task, struct pt_regs *registers)
{
#ifdef __TARGET_ARCH_x86
	return is_goroutine(user_word(THREAD_POINTER(task) - 8));
#else
	return is_goroutine(registers->regs[28]);
#endif
}
