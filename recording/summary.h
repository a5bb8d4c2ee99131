/* The summary of a part of a recording: the few events that a reader needs if it skips the part.
 *
 * In time order, it has the events with a lasting effect: births, execs, names, affinities, exits,
 * gaps, pauses, readings, and the begins and ends that decide which regions are open afterwards.
 * Then, with the time of the part's end, it has for each thread that did anything:
 *
 *   a WP_EV_STATE with the state that it was left in, and
 *   a WP_EV_WAKE, if following its wake-ups and its birth back through the part leads to another
 *   thread. That is `other`. With these, a reader can tell which thread the run's end depends on at
 *   the instant where it stops reading.
 */
#pragma once

#include "base/array.h"
#include "recording/event.h"

WP_DEFINE_ARRAY(wp_event_list, struct wp_event)

struct wp_summary;

struct wp_summary *wp_summary_new(void);
void wp_summary_free(struct wp_summary *summary);

/* Takes in `event`, which happened at `time`. */
void wp_summary_add(struct wp_summary *summary, const struct wp_event *event, uint64_t time);

/* How many threads the part has met so far. */
size_t wp_summary_threads(const struct wp_summary *summary);
/* Whether the part has an event that is counted on later and that a summary cannot stand for. */
bool wp_summary_is_lacking(const struct wp_summary *summary);

/* Appends the summary of the part that ends at `time` to `events`, and begins the next. */
void wp_summary_finish(struct wp_summary *summary, uint64_t time, struct wp_event_list *events);
