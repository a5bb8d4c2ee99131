/* What the names of frames say about OpenMP, for the call builder. */
#pragma once

#include <stddef.h>

#include "analysis/model/run.h"

/* Whether a frame is in the hooks' library, which a stack does not show. */
bool wp_is_hook_frame(const struct wp_tables *tables, const struct wp_frame *frame);

/* The innermost frame of `stack` that is not in the hooks. */
const struct wp_frame *wp_frame_outside_hooks(const struct wp_tables *tables, uint32_t stack);

/* Whether the function `name`, called from the stack `callers`, reads the clock for the hooks. What
 * else they call, they mostly call on the program's behalf. */
bool wp_is_hooks_clock(const struct wp_tables *tables, uint32_t callers, const char *name);

/* Distributions strip the runtimes. A nameless function of one is called after what it does at this
 * place: `above` is its caller's, and `is_root` says that no code of the program is. */
const char *wp_runtime_frame_name(const struct wp_stack_class *above, bool in_spin_loop,
                                  bool is_root);

/* Compilers move the body of a region or a task into an outlined function. GCC calls it
 * PARENT._omp_fn.N, symbols/ gives Clang's a name like that, and without debug information Clang's
 * have no PARENT. Returns the length of PARENT, or -1 if `name` is not outlined. */
ptrdiff_t wp_outlined_parent_length(const char *name);

/* Whether the runtime whose frames end `stack` was entered by a tail call, which left no frame of
 * the function that made it. */
bool wp_entered_by_tail_call(const struct wp_tables *tables, uint32_t stack);
