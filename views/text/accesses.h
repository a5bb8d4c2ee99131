/* A run's sampled memory accesses, for a terminal. */
#pragma once

#include "analysis/summary/accesses.h"
#include "views/format/term.h"

void wp_accesses_print(const struct wp_term *term, const struct wp_run *run,
                       const struct wp_memory *memory, uint32_t limit);
