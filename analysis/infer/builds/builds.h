/* Finds the builds in a run: see analysis/model/builds.h. ../dependencies/build_tasks.c makes tasks
 * of their jobs.
 *
 * A new tool needs an enum wp_build_tool and its names in jobs.c. For its needs to be observed, it
 * also needs a reader that collector/builds/watch.c calls. */
#pragma once

#include "analysis/model/builds.h"

/* `run` must outlive the result. */
struct wp_builds *wp_builds_new(const struct wp_run *run);
