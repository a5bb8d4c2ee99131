/* What ran under each lock, and which threads met there, for a terminal. */
#pragma once

#include "analysis/summary/lock_use.h"
#include "views/format/term.h"

/* `uses` are those of `locks`. A lock of which neither is known is left out. */
void wp_lock_uses_print(const struct wp_term *term, const struct wp_run *run,
                        const struct wp_locks *locks, const struct wp_lock_uses *uses);
