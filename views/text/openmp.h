/* `wallprof openmp` for people. */
#pragma once

#include "analysis/summary/constructs.h"
#include "views/format/term.h"

/* Prints at most `limit` regions, each with at most `limit` of the constructs in it. */
void wp_constructs_print(const struct wp_term *term, const struct wp_run *run,
                         const struct wp_construct_rows *rows, uint32_t limit);
