/* What a language's runtime keeps from a recording: the names of generated code, unless it is asked
 * for them, and which of its tasks a waiting thread stands in for. */
#pragma once

#include "analysis/model/run.h"

/* Adds sentences, for g_free(), on those that matter in `run`. */
void wp_add_language_caveats(const struct wp_run *run, GPtrArray *caveats);

/* If `stack` is inside the event loop or scheduler of an asynchronous runtime, where a thread waits
 * on behalf of all its tasks, that runtime's name. Else NULL. */
const char *wp_async_runtime_of(const struct wp_calls *calls, uint32_t stack);
