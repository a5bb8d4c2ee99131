/* Reads the Python frames of a thread that was already asleep when recording began, and for which
 * the kernel side has therefore sent none. */
#pragma once

#include "collector/python/frames.h"

/* Returns the stack with its frames behind it, for g_free(); or NULL if the thread has none.
 * `frames` learns their code. */
struct wp_python_stack *wp_python_read_sleeper(const struct wp_python_layout *layout, uint32_t tid,
                                               uint64_t thread_pointer,
                                               struct wp_python_frames *frames);
