/* Counted events and page faults as JSON. Members are added to an open object. */
#pragma once

#include "analysis/summary/tally.h"
#include "views/format/counts.h"

void wp_tally_put_totals(struct wp_json *json, const struct wp_tally *tally);
void wp_tally_put_rows(struct wp_json *json, const char *key, const struct wp_run *run,
                       const struct wp_tally *tally);
