/* The passes by which wp_builds_new() fills in a run's builds, in their order. */
#pragma once

#include "analysis/model/builds.h"

/* Finds the launchers and their jobs. A launcher's `slots` is what its -j says, or 0. */
void wp_find_jobs(struct wp_builds *builds);
/* Groups the jobs into targets, with the needs that the recording's graphs declare.
 * collector/builds/matching.c has already matched the jobs to those graphs. */
void wp_find_targets(struct wp_builds *builds);
/* Counts the slots, and guesses the needs that no graph gives. A job that started after its
 * launcher slept with a slot free needed the jobs before it. One that took a slot as it came free
 * probably needed only the slot. */
void wp_infer_needs(struct wp_builds *builds);

/* Adds a target without jobs or needs to a launcher, and returns its id. Targets may move. */
uint32_t wp_add_target(struct wp_builds *builds, uint32_t launcher);
/* Adds a need, unless the run did not obey it. A target without jobs starts and ends when its
 * last need is met. */
void wp_add_need(struct wp_builds *builds, uint32_t id, struct wp_need need);
/* Puts a launcher's targets in the order of their starts, which has each after its needs. */
void wp_order_targets(struct wp_builds *builds, struct wp_launcher *launcher);
