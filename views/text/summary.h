/* The few lines that follow a new recording. */
#pragma once

#include "analysis/summary/path_breakdown.h"
#include "views/format/term.h"

/* `input` is the recording's path, for the command that it suggests, or NULL if that needs none. */
void wp_summary_print(const struct wp_term *term, const struct wp_run *run,
                      const struct wp_path_breakdown *breakdown, const char *input);
