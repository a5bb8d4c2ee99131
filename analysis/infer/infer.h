/* Builds a run's dependency model.
 *
 * What wallprof concludes without having seen it is a rule: analysis/model/rules.h lists them with
 * their files. A rule that says who ended a wait goes in timeline/, and runs while the run loads. A
 * rule that adds edges, resources, tasks or pools goes in dependencies/, and runs here. openmp/ and
 * builds/ make tasks from what the hooks and the build tools reported. collector/builds/ reads the
 * build graphs.
 */
#pragma once

#include "analysis/model/model.h"

/* The run owns its model. The first call fills it, in time and memory in proportion to the run, so
 * that commands which read only timelines do not pay for it. Any thread may call. */
const struct wp_model *wp_model_of(const struct wp_run *run);
