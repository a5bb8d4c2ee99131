/* Puts a thread's Python frames in among its native ones.
 *
 * The interpreter's own native frames say nothing to the author of a Python program, so each run of
 * them gives way to the Python frames that it was executing. Other native code stays:
 *
 *   native:  _start  [interpreter: 1 loop]  qsort  [interpreter: 1 loop]  nanosleep
 *   Python:          <module> main                 compare
 *   result:  _start  <module> main          qsort  compare                nanosleep
 *
 * Each call of the main loop has one group of Python frames, whose outermost is marked. So counting
 * the calls in a run tells how many groups it takes.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "bpf/protocol.h"

/* A native frame outside the interpreter, or a run of frames inside it. */
struct wp_native_part {
	uint32_t frame; /* 0 for a run */
	uint32_t loops; /* calls of the main loop in the run */
};

/* Sets `taken[i]` to the number of Python frames that take the place of `parts[i]`. Parts come
 * outermost first, and include a run; `frames` come innermost first. `from_root`: both stacks reach
 * the thread's entry. */
void wp_python_interleave(const struct wp_native_part *parts, size_t n_parts,
                          const struct wp_python_frame *frames, size_t depth, bool from_root,
                          uint32_t *taken);
