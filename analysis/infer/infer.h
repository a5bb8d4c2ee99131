/* Builds a run's dependency model.
 *
 * What wallprof concludes without having seen it is a rule. analysis/model/rules.h lists them all,
 * with what each assumes and is wrong for. Where a new one goes:
 *
 *   timeline/      if it changes the critical path. These run while the run loads.
 *   openmp/        if it changes only forecasts, and reads what the OpenMP hooks reported
 *   builds/        if it changes only forecasts, and is about the jobs of a build tool
 *   dependencies/  any other that changes only forecasts: it adds edges, resources, tasks or pools
 *
 * Add it to WP_RULES. Then declare it and call it: timeline/rules.h and analysis/load/load.c,
 * openmp/openmp.h and phases.c, builds/passes.h and builds.c, or dependencies/rules.h and infer.c.
 * A new kind of constraint also needs analysis/model/model.h and analysis/replay/, and a fact that
 * no event records needs a new event. docs/architecture.md has those steps, and the tests.
 *
 * Two things are not decided here. Whether time on a CPU is work or spinning is told by function
 * names in analysis/load/calls/runtimes.conf, and by machine code in symbols/disasm/spin.c. A build
 * tool's own graph is read while recording, in collector/builds/.
 */
#pragma once

#include "analysis/model/model.h"

/* The run owns its model. The first call fills it, in time and memory in proportion to the run, so
 * that commands which read only timelines do not pay for it. Any thread may call. */
const struct wp_model *wp_model_of(const struct wp_run *run);
