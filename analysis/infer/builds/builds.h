/* Finds the builds in a run: see analysis/model/builds.h. */
#pragma once

#include "analysis/model/builds.h"

/* `run` must outlive the result. */
struct wp_builds *wp_builds_new(const struct wp_run *run);
