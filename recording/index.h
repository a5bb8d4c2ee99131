/* The index of a large recording, with which a reader can leave most of its events out.
 *
 * The writer divides the events into parts. After each part it writes a summary (summary.h), which
 * stands in for the part when that is not read. Just before the end mark it writes the index: where
 * each part's chunks of events are, and when it ends. The end mark says where the index is.
 * Readers that know nothing of this skip both records.
 */
#pragma once

#include "base/array.h"
#include "recording/payload.h"

/* A part has at least this many events. A file with fewer parts than this gets no index. */
#define WP_PART_EVENTS (1u << 16)
#define WP_FEWEST_INDEXED_PARTS 8
/* So that the index fits in a chunk. A file with more gets none. */
#define WP_MOST_INDEXED_CHUNKS (1u << 19)

/* A chunk of events, with its header. */
struct wp_extent {
	uint64_t offset, size;
};
WP_DEFINE_ARRAY(wp_extents, struct wp_extent)

struct wp_part {
	uint64_t end_time;  /* of its last event */
	uint64_t end_chunk; /* one past its last in `chunks` */
	/* It has events that the summary cannot stand for, and that later ones count on: the nth MPI
	 * receive belongs to the nth send. */
	bool needed_later;
};
WP_DEFINE_ARRAY(wp_parts, struct wp_part)

/* All zeros is empty. Times are on the recording's clock. */
struct wp_index {
	uint64_t start, end; /* of the run; it starts in the first part */
	struct wp_parts parts;
	struct wp_extents chunks;
};

void wp_index_clear(struct wp_index *index);

void wp_put_index(struct wp_payload *payload, const struct wp_index *index);
/* Fills an empty index from a record's body. Returns false if that is malformed. */
bool wp_get_index(struct wp_cursor *body, struct wp_index *index);
