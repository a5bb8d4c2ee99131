#include "recording/index.h"

#include "recording/chunk.h"

void wp_index_clear(struct wp_index *index)
{
	wp_parts_clear(&index->parts);
	wp_extents_clear(&index->chunks);
}

void wp_put_index(struct wp_payload *payload, const struct wp_index *index)
{
	size_t record = wp_begin_optional_record(payload, WP_RECORD_INDEX), chunk = 0;
	uint64_t time = index->start, offset = 0;

	wp_put_varint(payload, index->start);
	wp_put_varint(payload, index->end - index->start);
	wp_put_varint(payload, index->parts.n);
	WP_EACH (part, index->parts) {
		wp_put_varint(payload, part->end_time - time);
		wp_put_varint(payload, part->needed_later);
		wp_put_varint(payload, part->end_chunk - chunk);
		for (time = part->end_time; chunk < part->end_chunk; chunk++) {
			struct wp_extent extent = index->chunks.at[chunk];

			wp_put_varint(payload, extent.offset - offset);
			wp_put_varint(payload, extent.size);
			offset = extent.offset + extent.size;
		}
	}
	wp_end_record(payload, record);
}

bool wp_get_index(struct wp_cursor *body, struct wp_index *index)
{
	uint64_t time = index->start = wp_get_bounded(body, WP_MAX_TIME), offset = 0;

	index->end = time + wp_get_bounded(body, WP_MAX_WALL);
	for (uint64_t parts = wp_get_bounded(body, WP_MOST_INDEXED_CHUNKS); parts && !body->overrun;
	     parts--) {
		time += wp_get_bounded(body, WP_MAX_TIME - time);

		bool needed_later = wp_get_bounded(body, 1);
		uint64_t chunks = wp_get_bounded(body, WP_MOST_INDEXED_CHUNKS - index->chunks.n);

		for (; chunks && !body->overrun; chunks--) {
			struct wp_extent extent = {.offset = offset +
			                                     wp_get_bounded(body, UINT32_MAX * UINT64_C(256))};

			extent.size = wp_get_bounded(body, WP_CHUNK_HEADER_SIZE + WP_MAX_CHUNK_SIZE);
			offset = extent.offset + extent.size;
			wp_extents_add(&index->chunks, extent);
		}
		wp_parts_add(&index->parts, (struct wp_part){time, index->chunks.n, needed_later});
	}
	return !body->overrun && index->parts.n;
}
