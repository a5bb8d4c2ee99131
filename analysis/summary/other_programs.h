/* The other programs that took CPU time during a run, as far as its recorder could see them. */
#pragma once

#include "analysis/model/run.h"
#include "recording/other_programs.h"

/* One for each name, the busiest first. The caller clears the list. */
struct wp_other_programs wp_other_programs_of(const struct wp_run *run);

/* Whether the recorder looked, and found too few to explain that threads waited for free CPUs
 * until the run was `cost_ns` longer. */
bool wp_other_programs_ruled_out(const struct wp_run *run, uint64_t cost_ns);
