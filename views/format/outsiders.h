/* What kept a run's ready threads off CPUs that it left free, in words. */
#pragma once

#include "analysis/model/run.h"

/* Sentences about a loss of `cost_ns` of wall time. The caller frees them. */
char *wp_outsiders_text(const struct wp_run *run, uint64_t cost_ns);
