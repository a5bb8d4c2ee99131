/* The middle of the collector, which every source feeds: raw events go in, in any order, and the
 * recording's events come out, in time order, on a thread of the pipeline's own.
 *
 * The merge rule: a source adds events, then advances a horizon, and so promises that it has added
 * every event before that time. Events before the horizon are sorted, equal times staying in the
 * order of adding, and passed on. An event that breaks the promise is passed on late, with the
 * time of the one before it.
 *
 * No call waits for the pipeline's thread. A source watches the backlog and sheds load itself.
 * One thread at a time may call these functions.
 */
#pragma once

#include "collector/pipeline/translator.h"

/* The backlogs at which a live source gives up stacks, and stops reading. */
#define WP_BACKLOG_WITHOUT_STACKS (48 << 20)
#define WP_BACKLOG_FULL (80 << 20)

#define WP_PIPELINE_MAX_DATA (512 << 10) /* for one event, in all */

struct wp_pipeline;

/* `translator` belongs to the pipeline's thread until wp_pipeline_finish(). */
struct wp_pipeline *wp_pipeline_new(struct wp_translator *translator);

/* As wp_translator_expect(). Call it before the first add. */
void wp_pipeline_expect(struct wp_pipeline *pipeline, unsigned cpus, unsigned frequency_hz);

/* For a source that can make sense of its events only once they are in order: each goes to `take`
 * instead of the translator, on the pipeline's thread. Call it before the first add. */
typedef void wp_pipeline_filter(void *context, struct wp_translator *translator,
                                const struct wp_raw_event *event);
void wp_pipeline_intercept(struct wp_pipeline *pipeline, wp_pipeline_filter *take, void *context);

/* Returns a zeroed event for the caller to fill in before its next add or advance. `data_size`
 * bytes, aligned for any field, live as long as the event; `data` receives their address. */
struct wp_raw_event *wp_pipeline_add(struct wp_pipeline *pipeline, size_t data_size, void **data);

/* Adds an event whose `data` is a copy of `text`, cut to the limit. */
struct wp_raw_event *wp_pipeline_add_text(struct wp_pipeline *pipeline, const char *text);

/* Adds an event that happens now. */
struct wp_raw_event *wp_pipeline_add_now(struct wp_pipeline *pipeline, uint8_t type);

/* Adds events of its own before each advance, and before the finish. */
struct wp_feeder {
	bool (*feed)(struct wp_pipeline *pipeline, void *context); /* returns whether it is busy */
	void *context;
	int fd; /* while it is not busy, it has nothing urgent until this is readable */
};

void wp_pipeline_set_feeder(struct wp_pipeline *pipeline, struct wp_feeder feeder);
/* -1 without a feeder. */
int wp_pipeline_feeder_fd(const struct wp_pipeline *pipeline);
bool wp_pipeline_feeder_is_busy(const struct wp_pipeline *pipeline);

void wp_pipeline_advance(struct wp_pipeline *pipeline, uint64_t horizon);

/* The latest horizon, and the one before which the pipeline's thread is done with every event. */
uint64_t wp_pipeline_horizon(const struct wp_pipeline *pipeline);
uint64_t wp_pipeline_passed(const struct wp_pipeline *pipeline);

/* Bytes that wait for the pipeline's thread. */
size_t wp_pipeline_backlog(struct wp_pipeline *pipeline);

/* Passes on every event, and frees the pipeline. Accepts NULL. */
void wp_pipeline_finish(struct wp_pipeline *pipeline);
