/* Turns raw events, in time order, into the recording's: it gives threads, processes and objects
 * their ids, has stacks unwound, and marks where the run starts and ends. */
#pragma once

#include "collector/builds/watch.h"
#include "collector/pipeline/known.h"
#include "collector/pipeline/statistics.h"
#include "collector/pipeline/walker.h"
#include "recording/writer.h"

struct wp_translator;

/* All three must outlive it. `known` is NULL for a source without a table of known stacks. */
struct wp_translator *wp_translator_new(struct wp_writer *writer, struct wp_stacks *stacks,
                                        struct wp_known *known);
void wp_translator_free(struct wp_translator *translator);

/* Tells `builds`, which must outlive it, of forks, execs and exits from now on. */
void wp_translator_watch_builds(struct wp_translator *translator, struct wp_build_watch *builds);

/* Starts threads to unwind samples, if that many CPUs at that rate need them. Call it before the
 * first event. */
void wp_translator_expect(struct wp_translator *translator, unsigned cpus, unsigned frequency_hz);

/* From now on, a running process that gives itself a title is renamed to that. */
void wp_translator_watch_titles(struct wp_translator *translator);

/* Events after the exit of the command's process are dropped. */
void wp_translator_take(struct wp_translator *translator, const struct wp_raw_event *raw);
/* The same for up to WP_WALKER_BATCH of them. */
void wp_translator_take_batch(struct wp_translator *translator, struct wp_raw_event *const *events,
                              size_t count);
/* Hands the events so far to the writer. */
void wp_translator_flush(struct wp_translator *translator);

/* Writes END: at the exit of the command's process if that was seen, and else at `now`.
 * A `wait_status` of -1 stands for the one that its last EXIT event had. */
void wp_translator_finish(struct wp_translator *translator, uint64_t now, int wait_status,
                          struct wp_collector_statistics *statistics);
