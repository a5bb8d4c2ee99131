/* A description of a recording and its quality. */
#pragma once

#include "analysis/summary/census.h"
#include "views/format/json.h"
#include "views/format/term.h"

void wp_info_print(const struct wp_term *term, const char *file, const struct wp_run *run,
                   const struct wp_census *census);
void wp_info_json(struct wp_json *json, const struct wp_run *run, const struct wp_census *census);

/* The command line that was recorded, or "". The caller frees it. */
char *wp_info_command(const struct wp_run *run);
