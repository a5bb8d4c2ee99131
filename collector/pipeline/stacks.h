/* Turns what an event source captured into the recording's stacks, frames and names.
 *
 * One thread at a time, the unwinding one, reports changes to address spaces and asks for stacks,
 * in the order in which they happened. Only wp_stacks_open_file() and wp_stacks_walk() may be
 * called from others. Frames are written at once and named later by a thread of this module's own,
 * so no call here waits for a symbol table or for debug information.
 *
 * A `pid` is a process (not a thread), numbered as this process's /proc shows it.
 */
#pragma once

#include <glib.h>
#include <sys/types.h>

#include "collector/pipeline/stacks_options.h"
#include "recording/writer.h"
#include "symbols/elf/capture.h"

#define WP_MAX_USER_FRAMES 896

struct wp_step;
typedef struct wp_stacks WpStacks;

/* `writer` must outlive the result. `options` may be NULL. */
struct wp_stacks *wp_stacks_new(struct wp_writer *writer, const struct wp_stacks_options *options);

/* Waits until every frame and object has its name. Call it before wp_writer_finish(). */
void wp_stacks_finish(struct wp_stacks *stacks);
void wp_stacks_free(struct wp_stacks *stacks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpStacks, wp_stacks_free)

/* The part that adds Python's frames, which `stacks` owns: see collector/python/python.h. */
struct wp_python *wp_stacks_python(struct wp_stacks *stacks);

/* Takes hold of a mapped file before it can be deleted or its process can exit. Call it from any
 * thread as soon as the mapping is seen. It costs a few system calls for a new file and a lookup
 * for a known one. A source that reports mappings without delay can leave it out. */
void wp_stacks_open_file(struct wp_stacks *stacks, const struct wp_mapping *mapping);

/* Returns true if the mapping replaced other code, which voids the process's earlier proofs. */
bool wp_stacks_map(struct wp_stacks *stacks, const struct wp_mapping *mapping);
/* Maps what /proc/PID/maps lists, for a process that is already running. Offline, nothing. */
bool wp_stacks_map_process(struct wp_stacks *stacks, uint32_t pid, GError **error);
/* A new process, not a new thread, starts with its parent's mappings. */
void wp_stacks_fork(struct wp_stacks *stacks, uint32_t parent_pid, uint32_t child_pid);
/* Forgets the mappings. It must come before those of the new program, as perf's COMM record with
 * PERF_RECORD_MISC_COMM_EXEC does; the sched_process_exec tracepoint comes after them. */
void wp_stacks_exec(struct wp_stacks *stacks, uint32_t pid);
/* The last thread has gone, and no more stacks will be asked for. */
void wp_stacks_exit(struct wp_stacks *stacks, uint32_t pid);

/* Returns the id of the thread's user stack, under a WP_FRAME_CUT root if it is not complete.
 * `proof` may be NULL. */
uint32_t wp_stacks_unwind(struct wp_stacks *stacks, uint32_t pid, const struct wp_capture *capture,
                          struct wp_stack_proof *proof);

/* A stack that has been unwound, and is yet to be written. */
struct wp_walk {
	const struct wp_step *steps; /* innermost first */
	uint32_t n_steps;
	uint32_t known; /* the stack of its outer steps that the recording has already, or 0 */
	uint32_t n_new; /* the steps inside those */
	uint32_t pid;
	bool complete;
	bool in_python; /* else writing it needs only the new steps */
};

/* wp_stacks_unwind() in two halves. After wp_stacks_begin_walks(), any number of threads may walk
 * at once, while the unwinding thread waits. `steps` has room for WP_MAX_USER_FRAMES, and `proof`
 * is not NULL. A walk may be written later, if it still holds: the mappings of `pid` have not
 * changed since. */
void wp_stacks_begin_walks(struct wp_stacks *stacks);
void wp_stacks_walk(const struct wp_stacks *stacks, uint32_t pid, const struct wp_capture *capture,
                    struct wp_step *steps, struct wp_stack_proof *proof, struct wp_walk *walk);
bool wp_stacks_walk_holds(const struct wp_stacks *stacks, const struct wp_walk *walk, uint32_t pid);
uint32_t wp_stacks_write_walk(struct wp_stacks *stacks, const struct wp_walk *walk);

/* As wp_stacks_unwind(), from user addresses, innermost first: the pc, then return addresses. The
 * chain is complete if it ends in code that the unwind tables mark as a thread's entry. */
uint32_t wp_stacks_from_chain(struct wp_stacks *stacks, uint32_t pid, const uint64_t *addresses,
                              size_t count);

/* Returns `user_stack` (which may be 0) with kernel addresses, innermost first, on top of it. */
uint32_t wp_stacks_add_kernel(struct wp_stacks *stacks, uint32_t user_stack,
                              const uint64_t *addresses, size_t count);

/* Names `object` after the global variable at `address`, if there is one. Call it once each. */
void wp_stacks_name_object(struct wp_stacks *stacks, uint32_t pid, uint64_t address,
                           uint32_t object);

/* Whether `address` is among the global variables of a module of process `pid`. */
bool wp_stacks_is_global(struct wp_stacks *stacks, uint32_t pid, uint64_t address);
