/* Finds the system calls that threads sleep in, for recordings without tracepoints. It sees the
 * sleeps that are under way at the end of a turn, so every long one and a fair share of the rest.
 * The answer for a sleep is sent one turn later, as a WP_FACT_CALL just before its switch. */
#pragma once

#include "collector/sources/perf/fact.h"

struct wp_sleepers;

struct wp_sleepers *wp_sleepers_new(void);
void wp_sleepers_free(struct wp_sleepers *sleepers);

/* Takes each fact of a turn, in any order. */
void wp_sleepers_note(struct wp_sleepers *sleepers, const struct wp_fact *fact);
/* Ends the turn. Returns the earliest time that a later one may send, or UINT64_MAX. */
uint64_t wp_sleepers_probe(struct wp_sleepers *sleepers, struct wp_pipeline *pipeline);
