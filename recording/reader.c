#include "recording/reader.h"

#include "recording/definitions.h"
#include "recording/event_codec.h"
#include "recording/excerpt.h"
#include "recording/input.h"
#include "recording/position.h"

/* Ids may run ahead of the file's size by this many, as when a stretch of it is missing. */
#define SPARE_IDS 8192
/* Most gaps that may have opened in damaged chunks and still be open. */
#define MOST_REOPENED_GAPS 64

/* The chunk with the end mark is no larger. */
#define END_CHUNK_SIZE 256

struct wp_reader {
	struct wp_input *input;
	struct wp_definitions *definitions;
	struct wp_event_codec *codec;
	struct wp_reader_status status;
	struct wp_input_chunk chunk;
	struct wp_position position; /* the current chunk's */
	uint64_t next_chunk;
	struct wp_stream_state stream; /* as far as it was handed out */
	GArray *events;                /* to hand out */
	bool ended;
	struct wp_index index;
	struct wp_excerpt *excerpt; /* or NULL */
	bool in_unread;             /* a gap is open for chunks that the excerpt skips */
	uint64_t unread_since;
};

static struct wp_reader *start(struct wp_input *input)
{
	if (!input)
		return NULL;

	struct wp_reader *reader = g_new0(struct wp_reader, 1);
	reader->input = input;
	reader->definitions = wp_definitions_new();
	reader->codec = wp_event_codec_new();
	reader->events = g_array_sized_new(FALSE, FALSE, sizeof(struct wp_event), 1);
	reader->status.version = wp_input_version(input);
	reader->status.bytes_read = wp_input_position(input);
	reader->status.bytes_total = wp_input_size(input);
	reader->status.truncated = true;
	return reader;
}

struct wp_reader *wp_reader_open(const char *path, GError **error)
{
	return start(wp_input_open(path, error));
}

struct wp_reader *wp_reader_open_memory(const void *data, size_t size, GError **error)
{
	return start(wp_input_open_memory(data, size, error));
}

void wp_reader_free(struct wp_reader *reader)
{
	if (!reader)
		return;
	wp_input_free(reader->input);
	wp_definitions_free(reader->definitions);
	wp_event_codec_free(reader->codec);
	g_array_unref(reader->events);
	wp_excerpt_free(reader->excerpt);
	wp_index_clear(&reader->index);
	g_free(reader);
}

/* Finds a record that follows its chunk's position: in the first chunk from `offset` on, or for the
 * end mark in any. */
static bool find_record(struct wp_input *input, uint64_t offset, enum wp_record_type type,
                        struct wp_cursor *body)
{
	struct wp_input_chunk chunk;

	if (!wp_input_seek(input, offset))
		return false;
	do {
		if (!wp_input_next(input, &chunk, NULL) || !chunk.records.at)
			return false;
		wp_get_record(&chunk.records, body);
		if (wp_get_record(&chunk.records, body) >> 1 == type)
			return true;
	} while (type == WP_RECORD_END);
	return false;
}

uint64_t wp_reader_indexed_length(struct wp_reader *reader)
{
	struct wp_input *input = reader->input;
	uint64_t size = wp_input_size(input);
	struct wp_cursor body;

	if (size < END_CHUNK_SIZE || !wp_input_seek(input, WP_FORMAT_HEADER_SIZE))
		return 0;

	bool found = find_record(input, size - END_CHUNK_SIZE, WP_RECORD_END, &body) && body.left &&
	             find_record(input, wp_get_varint(&body), WP_RECORD_INDEX, &body) &&
	             wp_get_index(&body, &reader->index);

	wp_input_seek(input, WP_FORMAT_HEADER_SIZE);
	if (!found)
		wp_index_clear(&reader->index);
	return found ? reader->index.end - reader->index.start : 0;
}

void wp_reader_select(struct wp_reader *reader, uint64_t from, uint64_t to)
{
	if (reader->index.parts.n)
		reader->excerpt = wp_excerpt_new(&reader->index, from, to);
}

static void invent_event(struct wp_reader *reader, enum wp_event_type type, uint64_t value)
{
	struct wp_event event = {.time = reader->stream.time, .type = type, .value = value};

	wp_stream_follow(&reader->stream, &event);
	g_array_append_val(reader->events, event);
}

/* Stands a gap in for the events that are missing before `found`, and makes up for the gaps and
 * pauses that began or ended among them. */
static void bridge(struct wp_reader *reader, const struct wp_stream_state *found)
{
	struct wp_stream_state *stream = &reader->stream;
	uint32_t open_gaps = MIN(found->open_gaps, stream->open_gaps + MOST_REOPENED_GAPS);

	/* With no event read yet, there is no time at which the gap could start but its end. */
	if (!stream->events)
		stream->time = found->time;
	invent_event(reader, WP_EV_LOST, found->events - stream->events);
	stream->time = found->time;
	stream->events = found->events;
	if (stream->paused != found->paused)
		invent_event(reader, found->paused ? WP_EV_PAUSE : WP_EV_RESUME, 0);
	while (stream->open_gaps < open_gaps)
		invent_event(reader, WP_EV_LOST, 0);
	while (stream->open_gaps > open_gaps)
		invent_event(reader, WP_EV_LOST_END, 0);
}

/* Steps over the chunks that the excerpt leaves out, and opens a gap for them. */
static void skip_unread(struct wp_reader *reader)
{
	for (uint64_t size;
	     (size = wp_excerpt_skips(reader->excerpt, wp_input_position(reader->input))) &&
	     wp_input_seek(reader->input, wp_input_position(reader->input) + size);
	     reader->next_chunk++) {
		if (reader->in_unread)
			continue;
		reader->in_unread = true;
		reader->unread_since = reader->stream.time;
		invent_event(reader, WP_EV_LOST, 0);
	}
}

/* Closes that gap, if the chunk at `found` is one whose events are read. */
static void resume_reading(struct wp_reader *reader, const struct wp_stream_state *found)
{
	reader->stream.events = found->events;
	if (wp_excerpt_is_skipping(reader->excerpt))
		return;
	reader->in_unread = false;
	reader->status.unread_ns += found->time - reader->unread_since;
	bridge(reader, found);
	wp_excerpt_add_states(reader->excerpt, found->time, reader->events);
}

static bool ids_are_plausible(const struct wp_reader *reader, const struct wp_position *position)
{
	uint64_t ids = 0;

	for (enum wp_kind kind = WP_KIND_STRING; kind < WP_KIND_COUNT; kind++) {
		if (position->last_id[kind] >= WP_MAX_IDS)
			return false;
		ids += position->last_id[kind];
	}
	return ids <= SPARE_IDS + reader->status.bytes_read * WP_MAX_ROWS_PER_BYTE;
}

/* Reads a chunk's first record. Returns false if the chunk does not fit here in the file. */
static bool take_position(struct wp_reader *reader)
{
	struct wp_cursor body;
	struct wp_position position;

	if (wp_get_record(&reader->chunk.records, &body) >> 1 != WP_RECORD_POSITION ||
	    !wp_get_position(&body, &position) || position.chunk < reader->next_chunk ||
	    position.stream.events < reader->stream.events ||
	    position.stream.time < reader->stream.time || !ids_are_plausible(reader, &position) ||
	    !wp_definitions_extend(reader->definitions, position.last_id))
		return false;
	reader->position = position;
	if (reader->in_unread)
		resume_reading(reader, &position.stream);
	else if (position.stream.events > reader->stream.events)
		bridge(reader, &position.stream);
	return true;
}

static void count_damage(struct wp_reader *reader, uint64_t chunks)
{
	reader->status.damaged_chunks = MIN(reader->status.damaged_chunks + chunks, UINT32_MAX);
}

static bool next_chunk(struct wp_reader *reader, GError **error)
{
	uint64_t damaged = 0;

	for (;; damaged++) {
		if (reader->excerpt)
			skip_unread(reader);
		if (!wp_input_next(reader->input, &reader->chunk, error))
			return false;
		reader->status.bytes_read = wp_input_position(reader->input);
		damaged += reader->chunk.damaged_before;
		if (!reader->chunk.records.at) {
			reader->ended = true;
			break;
		}
		if (take_position(reader)) {
			damaged = MAX(damaged, reader->position.chunk - reader->next_chunk);
			reader->next_chunk = reader->position.chunk + 1;
			break;
		}
	}
	count_damage(reader, damaged);
	return true;
}

static bool read_events(struct wp_reader *reader, struct wp_cursor *body, size_t count)
{
	struct wp_event *events = (void *)g_array_set_size(reader->events, count)->data;
	struct wp_stream_state stream = reader->stream;
	size_t kept = 0;

	if (!wp_get_events(reader->codec, body, reader->position.last_id, events, count))
		return false;
	for (size_t i = 0; i < count; i++) {
		if (events[i].time > WP_MAX_TIME - stream.time)
			return false;
		stream.time += events[i].time;
		if (!events[i].type)
			continue;
		if (kept != i)
			events[kept] = events[i];
		events[kept].time = stream.time;
		wp_stream_follow(&stream, &events[kept++]);
	}
	stream.events += count;
	reader->stream = stream;
	reader->status.skipped_events += count - kept;
	g_array_set_size(reader->events, kept);
	if (reader->excerpt)
		wp_excerpt_follow(reader->excerpt, events, kept);
	return true;
}

/* A malformed summary gives no events. Its events lie between the last that was handed out and the
 * position of its own chunk. */
static void read_summary(struct wp_reader *reader, struct wp_cursor *body)
{
	bool ends_part = wp_get_varint(body);
	struct wp_cursor record;

	wp_get_record(body, &record);

	size_t count = wp_get_bounded(&record, MIN(reader->chunk.most_rows, WP_MAX_RECORD_ROWS)),
		   known = 0;
	struct wp_event *events = (void *)g_array_set_size(reader->events, count + 1)->data;
	uint64_t time = 0;

	reader->chunk.most_rows -= count;
	if (!count || !wp_get_events(reader->codec, &record, reader->position.last_id, events, count))
		count = 0;
	for (size_t i = 0; i < count; i++) {
		events[i].time = time += events[i].time;
		if (events[i].type)
			events[known++] = events[i];
	}
	count = wp_excerpt_take_summary(reader->excerpt, events, known, ends_part);
	for (size_t i = 0; i < count; i++) {
		reader->stream.time = events[i].time =
			CLAMP(events[i].time, reader->stream.time, reader->position.stream.time);
		if (events[i].type == WP_EV_END && !reader->status.end_unread) {
			reader->status.end_unread = true;
			reader->status.unread_ns += events[i].time - reader->unread_since;
		}
	}
	g_array_set_size(reader->events, count);
}

/* Reads a record of events or definitions. Returns false if it is malformed or passes a limit. */
static bool read_rows(struct wp_reader *reader, enum wp_record_type type, struct wp_cursor *body,
                      GError **error)
{
	uint64_t rows = wp_get_varint(body);
	size_t most = MIN(reader->chunk.most_rows, WP_MAX_RECORD_ROWS);

	if (rows > most) {
		g_set_error(error, WP_RECORDING_ERROR, WP_RECORDING_ERROR_LIMIT,
		            "a record with too many rows (the limit there is %zu)", most);
		return false;
	}
	if (!rows)
		return false;
	reader->chunk.most_rows -= rows;
	return type == WP_RECORD_EVENTS ? read_events(reader, body, rows)
	                                : wp_definitions_read(reader->definitions, body, rows, error);
}

static bool next_record(struct wp_reader *reader, GError **error)
{
	const char *name = wp_input_name(reader->input);
	g_autoptr(GError) limit = NULL;
	struct wp_cursor body;
	uint64_t tag = wp_get_record(&reader->chunk.records, &body);
	uint64_t type = tag >> 1;
	bool sound = !body.overrun && type != WP_RECORD_POSITION;

	if (sound && (type == WP_RECORD_EVENTS || type == WP_RECORD_ROWS)) {
		sound = read_rows(reader, type, &body, &limit);
	} else if (sound && type == WP_RECORD_SUMMARY && reader->in_unread) {
		read_summary(reader, &body);
	} else if (sound && type == WP_RECORD_END) {
		reader->status.truncated = false;
		reader->ended = true;
	} else if (sound && (tag & WP_RECORD_REQUIRED)) {
		g_set_error(error, WP_RECORDING_ERROR, WP_RECORDING_ERROR_VERSION,
		            "%s has a record of type %" G_GUINT64_FORMAT ", which this wallprof does not "
		            "know.\nUse a wallprof as new as the one that recorded it",
		            name, type);
		return false;
	}
	if (limit) {
		g_set_error(error, limit->domain, limit->code,
		            "%s has %s.\nwallprof writes no such file: record again", name, limit->message);
		return false;
	}
	if (!sound) {
		count_damage(reader, 1);
		g_array_set_size(reader->events, 0);
		reader->chunk.records.left = 0;
	}
	return true;
}

bool wp_reader_next(struct wp_reader *reader, const struct wp_event **events, size_t *count,
                    GError **error)
{
	const struct wp_cursor *records = &reader->chunk.records;

	*events = NULL;
	*count = 0;
	g_array_set_size(reader->events, 0);
	while (!reader->events->len && !reader->ended) {
		if (!(records->left ? next_record(reader, error) : next_chunk(reader, error))) {
			reader->ended = true;
			return false;
		}
	}
	*events = (const void *)reader->events->data;
	*count = reader->events->len;
	return true;
}

const struct wp_tables *wp_reader_tables(const struct wp_reader *reader)
{
	return wp_definitions_tables(reader->definitions);
}

const struct wp_reader_status *wp_reader_status(const struct wp_reader *reader)
{
	return &reader->status;
}
