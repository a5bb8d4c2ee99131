/* What `counters` and `faults` share: their options, and the order of their output. */
#pragma once

#include "cli/options.h"

/* Runs either command. `usage` has its description and examples. Returns the exit status. */
int wp_cli_event_counts(struct wp_cli_usage usage, bool faults, int argc, char **argv);
