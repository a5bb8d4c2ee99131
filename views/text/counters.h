/* Counted events and page faults, for a terminal. */
#pragma once

#include "analysis/summary/event_counts.h"
#include "views/format/counts.h"

/* Each event overall and on the critical path, with what the reader must know of it. */
void wp_event_counts_print_totals(const struct wp_term *term, const struct wp_run *run,
                                  const struct wp_event_counts *event_counts);
/* At most `limit` rows, in the scope that sorts them. */
void wp_event_counts_print_rows(const struct wp_term *term, const struct wp_run *run,
                                const struct wp_event_counts *event_counts, unsigned limit);
