/* The tracker's part for births, execs and exits. */
#pragma once

#include "collector/sources/perf/followed.h"

/* Follows the fact's thread, whose state is an enum wp_off_cpu, or WP_OFF_COUNT if unknown. */
struct wp_followed *wp_track_present(struct wp_tracker *tracker, const struct wp_fact *fact,
                                     uint8_t state);
/* `creator` is NULL if it is not followed. */
void wp_track_fork(struct wp_tracker *tracker, const struct wp_fact *fact,
                   const struct wp_followed *creator);
void wp_track_exec(struct wp_tracker *tracker, const struct wp_fact *fact);
/* Emits the thread's exec, if that was waiting for its path. */
void wp_track_program_path(struct wp_tracker *tracker, const struct wp_fact *fact,
                           struct wp_followed *thread, const char *path);
void wp_track_exit(struct wp_tracker *tracker, const struct wp_fact *fact,
                   struct wp_followed *thread);
