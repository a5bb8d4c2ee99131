/* Counted events and page faults as JSON. Members are added to an open object. */
#pragma once

#include "analysis/summary/event_counts.h"
#include "views/format/counts.h"

void wp_event_counts_put_totals(struct wp_json *json, const struct wp_event_counts *event_counts);
void wp_event_counts_put_rows(struct wp_json *json, const char *key, const struct wp_run *run,
                              const struct wp_event_counts *event_counts);
