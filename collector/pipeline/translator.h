/* Turns raw events, in time order, into the recording's: it gives threads, processes and objects
 * their ids, has stacks unwound, and marks where the run starts and ends. */
#pragma once

#include "collector/collector.h"
#include "collector/pipeline/known.h"
#include "collector/pipeline/stacks.h"

struct wp_translator;

/* All three must outlive it. `known` is NULL for a source without a table of known stacks. */
struct wp_translator *wp_translator_new(struct wp_writer *writer, struct wp_stacks *stacks,
                                        struct wp_known *known);
void wp_translator_free(struct wp_translator *translator);

/* Events after the exit of the command's process are dropped. */
void wp_translator_take(struct wp_translator *translator, const struct wp_raw_event *raw);
/* Hands the events so far to the writer. */
void wp_translator_flush(struct wp_translator *translator);

/* Writes END: at the exit of the command's process if that was seen, and else at `now`.
 * A `wait_status` of -1 stands for the one that its last EXIT event had. */
void wp_translator_finish(struct wp_translator *translator, uint64_t now, int wait_status,
                          struct wp_collector_statistics *statistics);
