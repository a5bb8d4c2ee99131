/* Where the CPU time went, and the POP efficiencies, for a terminal. */
#pragma once

#include "analysis/summary/cpu_time.h"
#include "views/format/term.h"

void wp_cpu_time_print(const struct wp_term *term, const struct wp_run *run,
                       const struct wp_cpu_time *time);

/* The efficiencies of two runs, side by side. */
void wp_efficiencies_print_change(const struct wp_term *term, const struct wp_efficiencies *old,
                                  const struct wp_efficiencies *new);
