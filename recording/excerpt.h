/* Reading only the parts of a recording that hold a range of time: which chunks to skip, and what
 * to hand out in their place.
 *
 *     first part | skipped | the range, and one part more | skipped
 *
 * Before the range, summaries supply the births, names and exits, and at last each thread's state.
 * After it, they supply the run's end. The thread of that event is replaced by the one that it
 * depends on where the reading stopped, so that a walk back from the end arrives at the right one.
 */
#pragma once

#include "recording/index.h"
#include "recording/summary.h"

struct wp_excerpt;

/* `from` and `to` count from the run's start. Borrows `index`. NULL if it would skip too little to
 * be worth an answer that knows less. */
struct wp_excerpt *wp_excerpt_new(const struct wp_index *index, uint64_t from, uint64_t to);
void wp_excerpt_free(struct wp_excerpt *excerpt);

/* The size of the chunk at `offset` if it is to be skipped, or 0. Offsets must not decrease. */
uint64_t wp_excerpt_skips(struct wp_excerpt *excerpt, uint64_t offset);

/* Whether the latest chunk of events was skipped, so that its part's summary is needed. */
bool wp_excerpt_is_skipping(const struct wp_excerpt *excerpt);

/* Takes a record of a summary, and leaves in `events` those to hand out. Returns their number.
 * `events` must have room for one more than `count`. */
size_t wp_excerpt_take_summary(struct wp_excerpt *excerpt, struct wp_event *events, size_t count,
                               bool ends_part);

/* Appends the threads' states at `time`, for where the reading resumes. */
void wp_excerpt_add_states(struct wp_excerpt *excerpt, uint64_t time, GArray *events);
/* Takes in events that were read before any were skipped, for the states that they leave. */
void wp_excerpt_follow(struct wp_excerpt *excerpt, const struct wp_event *events, size_t count);
