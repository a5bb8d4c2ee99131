/* The tracker's part for switches and wake-ups. */
#pragma once

#include "collector/sources/perf/followed.h"

/* The last argument is the thread on the CPU, or NULL if that is not followed. */
void wp_track_switch(struct wp_tracker *tracker, const struct wp_fact *fact,
                     struct wp_followed *thread);
void wp_track_wake(struct wp_tracker *tracker, const struct wp_fact *fact,
                   struct wp_followed *waker);

/* Says what every thread is doing after a pause, or forgets it after a loss. */
void wp_track_snapshot(struct wp_tracker *tracker, uint64_t time, bool lost);
