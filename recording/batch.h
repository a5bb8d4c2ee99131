/* What the writer has been given between two flushes, and its encoding.
 *
 * A batch becomes a chunk of definitions and then a chunk of events, so that damage to events
 * takes away no names, and damage to names no events.
 */
#pragma once

#include "recording/position.h"

struct wp_batch {
	uint32_t last_id[WP_KIND_COUNT]; /* its own definitions included */
	GArray *rows[WP_KIND_COUNT];
	GByteArray *text; /* the strings' bytes */
	GArray *events;   /* each `time` is that since the event before */
	size_t n_rows;
	bool last; /* the end mark follows it */
};

struct wp_batch *wp_batch_new(void);
void wp_batch_reset(struct wp_batch *batch);
void wp_batch_free(struct wp_batch *batch);

struct wp_encoder;

/* `part_events`: the least for a part of the index, normally WP_PART_EVENTS. */
struct wp_encoder *wp_encoder_new(uint64_t part_events);
void wp_encoder_free(struct wp_encoder *encoder);

/* Appends the batch's chunks to `out`. Batches must come in order, and their chunks must follow
 * the file's header without a break. Fails for lack of memory. */
bool wp_encode_batch(struct wp_encoder *encoder, const struct wp_batch *batch, GByteArray *out);
