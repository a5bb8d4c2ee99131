/* Tells which stacks do the program's own work, and which only serve it.
 *
 * A thread that is on a CPU and does not spin may still be doing nothing that its author wrote: it
 * may be creating an OpenMP task, copying an MPI message, or taking a page fault on a buffer that
 * the allocator gave back to the kernel a moment ago. The frames below the program's innermost
 * function show which.
 */
#pragma once

#include "analysis/model/run.h"

enum wp_overhead {
	WP_OVERHEAD_NONE,      /* the program's code, or a library's or the kernel's work for it */
	WP_OVERHEAD_RUNTIME,   /* inside OpenMP, its hooks or another runtime */
	WP_OVERHEAD_STARTUP,   /* inside MPI_Init or MPI_Finalize, or MPI's launcher */
	WP_OVERHEAD_MPI,       /* inside an MPI call that communicates */
	WP_OVERHEAD_ATOMIC,    /* at an atomic instruction that is not part of a lock */
	WP_OVERHEAD_ALLOCATOR, /* malloc, free, new, delete and their like */
	WP_OVERHEAD_FAULT,     /* the kernel's handling of a page fault */
	WP_OVERHEAD_MAPPING,   /* mmap, munmap, brk and madvise, and the TLB flushes that they cause */
	WP_OVERHEAD_COUNT
};

/* From WP_OVERHEAD_RUNTIME on, and NULL-ended: "runtime", "startup" and so on. */
extern const char *const wp_overhead_names[WP_OVERHEAD_COUNT];

static inline bool wp_overhead_is_memory(enum wp_overhead overhead)
{
	return overhead >= WP_OVERHEAD_ALLOCATOR;
}

/* By node: its enum wp_overhead. What a runtime allocates is the runtime's overhead. The caller
 * frees the array. */
uint8_t *wp_overheads_by_stack(const struct wp_run *run);

/* By node: whether it is overhead of one kind, at or below a node that `within` marks. `within` may
 * be NULL, for all. The caller frees the array. */
bool *wp_overhead_stacks(const struct wp_run *run, enum wp_overhead kind, const bool *within);

/* Whether a function is where the kernel begins to handle a page fault. */
bool wp_is_fault_handler(const struct wp_call_function *function);
