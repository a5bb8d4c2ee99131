#include "recording/batch.h"

#include "recording/chunk.h"
#include "recording/event_codec.h"
#include "recording/index.h"
#include "recording/summary.h"

/* Events are many and mostly noise in their low bits. Names are few, and repay a deeper search. */
#define EVENTS_LEVEL 1
#define DEFINITIONS_LEVEL 3

/* A part is so much longer than its summary, which has an event or two for each thread. */
#define PART_EVENTS_PER_THREAD 128

struct wp_encoder {
	ZSTD_CCtx *zstd;
	struct wp_event_codec *codec;
	struct wp_payload payload;
	GArray *values; /* uint64_t: one column */
	uint64_t chunks, offset;
	struct wp_stream_state stream; /* after the events so far */
	struct wp_index index;
	struct wp_summary *summary;
	uint64_t part_events, part_begin; /* the least for a part, and the events before this one */
	bool started, ended;              /* the run: in the first part, and at all */
};

struct wp_batch *wp_batch_new(void)
{
	struct wp_batch *batch = g_new0(struct wp_batch, 1);

	for (enum wp_kind kind = WP_KIND_STRING; kind < WP_KIND_COUNT; kind++)
		batch->rows[kind] = g_array_new(FALSE, FALSE, wp_schemas[kind].row_size);
	batch->text = g_byte_array_new();
	batch->events = g_array_new(FALSE, FALSE, sizeof(struct wp_event));
	return batch;
}

void wp_batch_reset(struct wp_batch *batch)
{
	for (enum wp_kind kind = WP_KIND_STRING; kind < WP_KIND_COUNT; kind++)
		g_array_set_size(batch->rows[kind], 0);
	g_byte_array_set_size(batch->text, 0);
	g_array_set_size(batch->events, 0);
	batch->n_rows = 0;
	batch->last = false;
}

void wp_batch_free(struct wp_batch *batch)
{
	for (enum wp_kind kind = WP_KIND_STRING; kind < WP_KIND_COUNT; kind++)
		g_array_unref(batch->rows[kind]);
	g_byte_array_unref(batch->text);
	g_array_unref(batch->events);
	g_free(batch);
}

struct wp_encoder *wp_encoder_new(uint64_t part_events)
{
	struct wp_encoder *encoder = g_new0(struct wp_encoder, 1);

	encoder->zstd = ZSTD_createCCtx();
	encoder->codec = wp_event_codec_new();
	encoder->values = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	wp_payload_init(&encoder->payload);
	encoder->offset = WP_FORMAT_HEADER_SIZE;
	encoder->summary = wp_summary_new();
	encoder->part_events = part_events;
	return encoder;
}

void wp_encoder_free(struct wp_encoder *encoder)
{
	ZSTD_freeCCtx(encoder->zstd);
	wp_event_codec_free(encoder->codec);
	g_array_unref(encoder->values);
	wp_payload_clear(&encoder->payload);
	wp_index_clear(&encoder->index);
	wp_summary_free(encoder->summary);
	g_free(encoder);
}

static void begin_chunk(struct wp_encoder *encoder, const struct wp_batch *batch)
{
	struct wp_position position = {.chunk = encoder->chunks++, .stream = encoder->stream};

	memcpy(position.last_id, batch->last_id, sizeof(position.last_id));
	wp_payload_reset(&encoder->payload);
	wp_put_position(&encoder->payload, &position);
}

static void put_rows(struct wp_encoder *encoder, const struct wp_batch *batch, enum wp_kind kind)
{
	const struct wp_schema *schema = &wp_schemas[kind];
	const GArray *rows = batch->rows[kind];
	struct wp_payload *payload = &encoder->payload;
	uint64_t *values = (void *)g_array_set_size(encoder->values, rows->len)->data;
	size_t record = wp_begin_record(payload, WP_RECORD_ROWS);

	wp_put_varint(payload, rows->len);
	wp_put_varint(payload, kind);
	wp_put_varint(payload, schema->amendment ? 0 : batch->last_id[kind] + 1 - rows->len);
	for (unsigned i = 0; i < WP_MAX_FIELDS && schema->fields[i].field.size; i++) {
		for (size_t row = 0; row < rows->len; row++)
			values[row] =
				wp_field_get(schema->fields[i].field, rows->data + row * schema->row_size);
		wp_put_column(payload, i + 1, values, rows->len, WP_CODING_BEST);
	}
	wp_end_columns(payload);
	if (kind == WP_KIND_STRING) {
		wp_put_break(payload, batch->text->len);
		g_byte_array_append(payload->bytes, batch->text->data, batch->text->len);
	}
	wp_end_record(payload, record);
	payload->rows += rows->len;
}

static bool end_chunk(struct wp_encoder *encoder, GByteArray *out, int level)
{
	size_t before = out->len;
	bool packed = wp_pack_chunk(out, &encoder->payload, encoder->zstd, level);

	encoder->offset += out->len - before;
	return packed;
}

static bool put_definitions(struct wp_encoder *encoder, const struct wp_batch *batch,
                            GByteArray *out)
{
	begin_chunk(encoder, batch);
	for (enum wp_kind kind = WP_KIND_STRING; kind < WP_KIND_COUNT; kind++) {
		if (batch->rows[kind]->len)
			put_rows(encoder, batch, kind);
	}
	return end_chunk(encoder, out, DEFINITIONS_LEVEL);
}

static void follow_events(struct wp_encoder *encoder, const struct wp_event *events, size_t count)
{
	struct wp_stream_state stream = encoder->stream;

	for (const struct wp_event *event = events; event < events + count; event++) {
		stream.time += event->time;
		wp_stream_follow(&stream, event);
		wp_summary_add(encoder->summary, event, stream.time);
		if (event->type == WP_EV_START && !encoder->started && !encoder->index.parts.n) {
			encoder->index.start = stream.time;
			encoder->started = true;
		} else if (event->type == WP_EV_END && !encoder->ended) {
			encoder->index.end = stream.time;
			encoder->ended = true;
		}
	}
	stream.events += count;
	encoder->stream = stream;
}

static bool put_events(struct wp_encoder *encoder, const struct wp_batch *batch, GByteArray *out)
{
	const struct wp_event *events = (const void *)batch->events->data;
	uint64_t offset = encoder->offset;

	begin_chunk(encoder, batch);
	wp_put_events(encoder->codec, &encoder->payload, events, batch->events->len);
	follow_events(encoder, events, batch->events->len);
	if (!end_chunk(encoder, out, EVENTS_LEVEL))
		return false;
	if (encoder->index.chunks.n <= WP_MOST_INDEXED_CHUNKS)
		wp_extents_add(&encoder->index.chunks,
		               (struct wp_extent){offset, encoder->offset - offset});
	return true;
}

/* A record's first time counts from the clock's zero. */
static bool put_summary(struct wp_encoder *encoder, const struct wp_batch *batch,
                        struct wp_event *events, size_t count, bool last, GByteArray *out)
{
	struct wp_payload *payload = &encoder->payload;

	for (size_t i = count - 1; i > 0; i--)
		events[i].time -= events[i - 1].time;
	begin_chunk(encoder, batch);

	size_t record = wp_begin_optional_record(payload, WP_RECORD_SUMMARY);
	wp_put_varint(payload, last);
	wp_put_events(encoder->codec, payload, events, count);
	wp_end_record(payload, record);
	return end_chunk(encoder, out, EVENTS_LEVEL);
}

static bool end_part(struct wp_encoder *encoder, const struct wp_batch *batch, GByteArray *out)
{
	struct wp_index *index = &encoder->index;
	g_auto(wp_event_list) events = {0};
	bool packed = true;

	wp_parts_add(&index->parts, (struct wp_part){encoder->stream.time, index->chunks.n,
	                                             wp_summary_is_lacking(encoder->summary)});
	encoder->part_begin = encoder->stream.events;
	wp_summary_finish(encoder->summary, encoder->stream.time, &events);
	for (size_t done = 0; packed && done < events.n; done += WP_MAX_RECORD_ROWS) {
		size_t count = MIN(events.n - done, WP_MAX_RECORD_ROWS);

		packed =
			put_summary(encoder, batch, events.at + done, count, done + count == events.n, out);
	}
	return packed;
}

static bool deserves_index(const struct wp_encoder *encoder)
{
	const struct wp_index *index = &encoder->index;

	return encoder->started && encoder->ended && index->end - index->start <= WP_MAX_WALL &&
	       index->parts.n >= WP_FEWEST_INDEXED_PARTS && index->chunks.n <= WP_MOST_INDEXED_CHUNKS;
}

static bool put_end(struct wp_encoder *encoder, const struct wp_batch *batch, GByteArray *out)
{
	struct wp_payload *payload = &encoder->payload;
	uint64_t index_offset = 0;

	if (deserves_index(encoder)) {
		if (encoder->stream.events > encoder->part_begin && !end_part(encoder, batch, out))
			return false;
		index_offset = encoder->offset;
		begin_chunk(encoder, batch);
		wp_put_index(payload, &encoder->index);
		if (!end_chunk(encoder, out, DEFINITIONS_LEVEL))
			return false;
	}
	begin_chunk(encoder, batch);

	size_t record = wp_begin_record(payload, WP_RECORD_END);
	if (index_offset)
		wp_put_varint(payload, index_offset);
	wp_end_record(payload, record);
	return end_chunk(encoder, out, EVENTS_LEVEL);
}

bool wp_encode_batch(struct wp_encoder *encoder, const struct wp_batch *batch, GByteArray *out)
{
	if (!encoder->zstd || (batch->n_rows && !put_definitions(encoder, batch, out)) ||
	    (batch->events->len && !put_events(encoder, batch, out)))
		return false;

	uint64_t events = encoder->stream.events - encoder->part_begin;
	bool ends_part = events >= encoder->part_events &&
	                 events >= PART_EVENTS_PER_THREAD * wp_summary_threads(encoder->summary) *
	                               encoder->part_events / WP_PART_EVENTS;

	return (!ends_part || end_part(encoder, batch, out)) &&
	       (!batch->last || put_end(encoder, batch, out));
}
