/* What an event source knows of a process: its mappings, and a thread's registers and stack. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define WP_MAX_BUILD_ID 20

/* One mmap record, or one line of /proc/PID/maps. Only executable mappings are needed. */
struct wp_mapping {
	uint64_t start, size;
	uint64_t offset; /* in the file */
	/* As the process sees it. "[vdso]" is the vDSO; NULL, "", "//anon" and other names in
	 * brackets are anonymous memory. A trailing " (deleted)" is understood. */
	const char *path;
	uint64_t inode;        /* 0 if unknown */
	uint64_t device;       /* from makedev(); 0 if unknown */
	uint64_t time;         /* CLOCK_MONOTONIC nanoseconds when it was made; 0 if unknown */
	uint32_t pid;          /* as this process's /proc shows it */
	uint8_t build_id_size; /* 0 if unknown */
	uint8_t build_id[WP_MAX_BUILD_ID];
};

/* Registers go by their DWARF numbers. On arm64 those are x0 to x30, then sp. */
enum wp_register {
	WP_X86_AX = 0,
	WP_X86_DX = 1,
	WP_X86_CX = 2,
	WP_X86_BX = 3,
	WP_X86_SI = 4,
	WP_X86_DI = 5,
	WP_X86_BP = 6,
	WP_X86_SP = 7,
	WP_X86_R8 = 8, /* r9 to r15 follow */
	WP_ARM64_FP = 29,
	WP_ARM64_LR = 30,
	WP_ARM64_SP = 31,
	WP_REGISTER_COUNT = 32
};

/* A thread's user-mode state. The stack and frame pointers are enough for most code; the rest is
 * needed in vfork (di), in the lazy binder (bx) and in prologues that realign the stack (r10). */
struct wp_capture {
	uint64_t pc;
	uint64_t registers[WP_REGISTER_COUNT];
	uint32_t known;    /* bit N: registers[N] is set. The stack pointer must be. */
	const void *stack; /* a copy of memory from the stack pointer upwards, at any alignment */
	size_t stack_size;
	/* Where the frame pointers lead, also to other stacks: the pc, then return addresses. Only for
	 * code that is sure to keep them; else the depth is 0. For an idle thread of Go, it is that of
	 * the parked main goroutine: see bpf/goroutine.h. */
	const uint64_t *chain;
	size_t chain_depth;
};

#define WP_MAX_PROOF_SLOTS 64

/* Everything that an unwinding depended on. In the same address space, a thread with the same pc,
 * the same values in `registers` and the same 64-bit words in `slots` has the same stack. */
struct wp_stack_proof {
	bool complete; /* the thread's entry was reached */
	bool starved;  /* the copy of the stack ended too soon: a larger one would get further */
	bool usable;   /* complete, and `slots` has room for all that it depended on */
	/* Bit N: the value of register N mattered. The stack pointer's bit is clear when only
	 * offsets from it did, so that the proof holds for other threads too. */
	uint32_t registers;
	uint32_t stack_needed; /* bytes above the stack pointer that were read, or asked for */
	uint32_t stack_size;   /* bytes above it that were copied */
	uint32_t n_slots;
	struct wp_stack_slot {
		uint32_t offset; /* from the stack pointer */
		uint64_t value;
	} slots[WP_MAX_PROOF_SLOTS];
};
