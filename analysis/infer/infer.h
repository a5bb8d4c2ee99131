/* The way to a run's model.
 *
 * Everything that wallprof concludes without having seen it is a rule in this folder, one to a
 * file. A rule that says who ended a wait goes in timeline/, and runs while the run loads. A rule
 * that adds edges, resources, tasks or pools goes in dependencies/, and runs here.
 */
#pragma once

#include "analysis/model/model.h"

/* The run owns its model. The first call fills it, in time and memory in proportion to the run, so
 * that commands which read only timelines do not pay for it. Any thread may call. */
const struct wp_model *wp_model_of(const struct wp_run *run);
