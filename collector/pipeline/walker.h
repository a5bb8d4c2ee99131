/* Unwinds the samples of a batch of events on several threads, ahead of their turn.
 *
 * Events must be translated in order, because a stack means something only under the mappings of
 * its moment. But mappings seldom change. So the workers unwind all of a batch's samples under the
 * mappings of the batch's start, while nothing else touches those or the tree of stacks. The
 * translator then takes the events in order, and only adds the frames that are new. It unwinds a
 * sample again if its process's mappings have changed meanwhile.
 */
#pragma once

#include "collector/pipeline/tasks.h"

#define WP_WALKER_BATCH 2048 /* events, at most */

struct wp_walker;

/* Starts as many threads as that rate of samples needs. NULL if it needs none. `stacks` and `tasks`
 * must outlive the result. */
struct wp_walker *wp_walker_new(struct wp_stacks *stacks, struct wp_tasks *tasks, unsigned cpus,
                                unsigned frequency_hz);
void wp_walker_free(struct wp_walker *walker);

/* Returns a walk for each event, valid until the next call; one that was not made has a `pid` of 0.
 * Returns NULL if there are too few samples to be worth waking the threads. */
const struct wp_walk *wp_walker_run(struct wp_walker *walker, struct wp_raw_event *const *events,
                                    size_t count);
