/* Facts about a recording that several views show. */
#pragma once

#include "analysis/model/run.h"

/* The command line that was recorded, or "". The caller frees it. */
char *wp_info_command(const struct wp_run *run);
/* The name of the host that a thread ran on, or "". */
const char *wp_info_host(const struct wp_run *run, uint32_t thread);
/* The event that drove the samples, such as "cpu-clock", or NULL if there are none. */
const char *wp_info_clock_name(const struct wp_run *run);
/* Whether all CPUs were sampled at the same instants. */
bool wp_info_is_aligned(const struct wp_run *run);
