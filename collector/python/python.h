/* Python's functions in the recording's stacks.
 *
 * A source sends a thread's Python frames just before the event that has its native stack. That one
 * is unwound and given an id as usual, so that the table of known stacks still serves; the event
 * then gets the two combined instead. Where that is not possible, it keeps the native stack, and
 * the recording gets a note that says why.
 *
 * All functions but wp_python_mapped() belong to the unwinding thread.
 */
#pragma once

#include "bpf/protocol.h"
#include "recording/writer.h"
#include "symbols/elf/user.h"
#include "symbols/unwind/unwind.h"

struct wp_python;

struct wp_python *wp_python_new(struct wp_writer *writer, const struct wp_user *user);
/* Writes the note, if one is due. */
void wp_python_finish(struct wp_python *python);
void wp_python_free(struct wp_python *python);

/* For a source that can read frames, before its first event. `programs` outlives `python`. */
void wp_python_share(struct wp_python *python, struct wp_python_programs *programs);

/* Process `pid` has mapped `module`, which may be any. */
void wp_python_mapped(struct wp_python *python, uint32_t pid, struct wp_code_module *module);

/* The native stack `id` consists of `steps`, innermost first, whose sites' tags are their frames.
 * `root` is the stack that the outermost stands on: 0, or that of a cut. */
void wp_python_unwound(struct wp_python *python, uint32_t id, uint32_t root,
                       const struct wp_step *steps, size_t count);

void wp_python_take_code(struct wp_python *python, const struct wp_python_code *code);
/* Keeps the frames of `task`, which lie behind `stack`, for its event at `time`. */
void wp_python_take_stack(struct wp_python *python, uint32_t task, uint64_t time,
                          const struct wp_python_stack *stack);

/* An event that has a stack. */
struct wp_python_event {
	uint64_t time;
	uint64_t futex;          /* the address that it waits on or wakes, or 0 */
	uint64_t thread_pointer; /* only of a thread that was found asleep; else 0 */
	uint32_t task, pid, tid;
};

/* The event's user stack, given its `native` one. */
uint32_t wp_python_stack(struct wp_python *python, const struct wp_python_event *event,
                         uint32_t native);

/* Whether the module's own `address` is a futex of the GIL. */
bool wp_python_is_gil(const struct wp_code_module *module, uint64_t address);
