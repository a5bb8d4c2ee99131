/* What ran under a lock, and which threads met there, as JSON. */
#pragma once

#include <jansson.h>

#include "analysis/summary/lock_use.h"

/* Adds "held_ns", "holders" and "pairs" to each lock in `list`, a result of wp_locks_json(), that
 * has a use. Each of the two lists has at most `limit` entries. */
void wp_lock_uses_add_json(json_t *list, const struct wp_run *run, const struct wp_lock_uses *uses,
                           size_t limit);
