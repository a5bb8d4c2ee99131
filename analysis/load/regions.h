/* Turns region events into run->regions, and those into frames. Private to the loading of a run.
 * Except for wp_regions_take(), each function does nothing for a run without regions. */
#pragma once

#include "analysis/load/calls/call_builder.h"
#include "analysis/model/regions.h"

/* Takes a region's begin or end, at `now`. `recording` is false before the run and in a pause. */
void wp_regions_take(struct wp_run *run, const struct wp_event *event, uint64_t now,
                     bool recording);
/* Ends a thread's open regions as partial; those of every thread, for thread 0. */
void wp_regions_abandon(struct wp_run *run, uint32_t thread, uint64_t now);
/* The region stack that a thread is in, after the events so far. */
uint32_t wp_regions_present(const struct wp_run *run, uint32_t thread);

/* Hangs each stack under the frames of its regions. A second call mends the stacks that have been
 * moved between spans since, except for statistical ones, whose place in time means little. */
void wp_regions_frame(struct wp_run *run, struct wp_call_builder *calls);
/* Last of all: ends the visits that are open, and gives each its frame. */
void wp_regions_finish(struct wp_run *run, struct wp_call_builder *calls);

void wp_regions_free(struct wp_regions *regions);
