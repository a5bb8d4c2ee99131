/* perf.data has two forms. A file has a header that points to the events, the records and the
 * features. A pipe has records alone, among which are perf's own for events and features.
 *
 * The compressed records of either are pieces of one zstd stream, which holds more records. One of
 * those may begin in one piece and end in the next. */
#include <zstd.h>

#include "collector/sources/import/perf_features.h"

#define LOST_BY_FILTER (1 << 15) /* PERF_RECORD_MISC_LOST_SAMPLES_BPF */
#define PIPE_HEADER_SIZE 16
#define FEATURE_WORDS 4
#define MAX_EVENTS 65536
#define MAX_RECORD_SIZE 65536
#define INFLATED_SIZE ((size_t)4 * MAX_RECORD_SIZE)

enum perf_own_record {
	RECORD_ATTRIBUTES = 64, /* the first that does not come from the kernel */
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID = 67,
	RECORD_AUXTRACE = 71,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_COMPRESSED_SIZED = 83,
};

struct section {
	uint64_t offset, size;
};

struct reader {
	struct wp_cursor file;
	struct wp_origin *origin;
	struct wp_tracepoints *tracepoints;
	struct wp_records *records;
	wp_fact_visitor *visit;
	void *context;
	GError **error;
	ZSTD_DCtx *inflater;
	uint64_t count; /* of records so far */
	/* Records that full rings dropped, by PERF_RECORD_LOST and by perf's closing totals. */
	uint64_t dropped, dropped_in_all;
	size_t n_inflated;
	uint8_t inflated[INFLATED_SIZE];
	uint64_t aligned[MAX_RECORD_SIZE / sizeof(uint64_t)];
	uint64_t last_times[WP_MAX_CPUS];
};

static bool damaged(const struct reader *reader, const char *what)
{
	return wp_origin_reject(reader->error,
	                        "it is damaged: %s, after %" G_GUINT64_FORMAT
	                        " records.\nCopy it again, or record it anew",
	                        what, reader->count);
}

static struct wp_cursor section_at(const struct reader *reader, struct wp_cursor *place)
{
	struct wp_cursor file = reader->file;
	struct section section;

	wp_cursor_copy(place, &section, sizeof(section));
	file.overrun = place->overrun;
	wp_cursor_take(&file, section.offset, 1);
	return wp_cursor_part(&file, section.size);
}

/* Attributes grow at their end from one version to the next. */
static bool add_event(struct reader *reader, struct wp_cursor stored, struct wp_cursor ids)
{
	struct perf_event_attr attributes = {0};
	uint64_t needed = PERF_SAMPLE_TID | PERF_SAMPLE_TIME;

	if (stored.left < PERF_ATTR_SIZE_VER0 || ids.overrun)
		return damaged(reader, "an event's description is cut");
	if (reader->origin->events->len == MAX_EVENTS)
		return wp_origin_reject(reader->error, "it has more events than the limit of %d",
		                        MAX_EVENTS);
	memcpy(&attributes, stored.at, MIN(stored.left, sizeof(attributes)));
	if ((attributes.sample_type & needed) != needed)
		return wp_origin_reject(
			reader->error,
			"its samples have no times or no threads.\nRecord with 'perf record -T'");

	uint32_t event = wp_records_add_event(reader->records, &attributes);

	while (ids.left >= sizeof(uint64_t))
		wp_records_add_id(reader->records, wp_cursor_u64(&ids), event);
	wp_perf_describe_event(&attributes, reader->origin);
	return true;
}

static bool read_feature(struct reader *reader, uint64_t feature, struct wp_cursor section)
{
	if (feature == WP_FEATURE_DIR_FORMAT)
		return wp_origin_reject(reader->error,
		                        "it is part of a directory from 'perf record --threads'.\n"
		                        "Record without that flag");
	wp_perf_feature_read(feature, section, reader->origin, reader->tracepoints);
	wp_records_set_machine(reader->records, reader->origin->machine);
	return true;
}

/* `perf record --off-cpu` appends its sums as such samples, with a time centuries ahead. */
static bool is_bpf_output(const struct reader *reader, const struct wp_fact *fact)
{
	const struct perf_event_attr *event = wp_records_event(reader->records, fact->counter);

	return fact->kind == WP_FACT_SAMPLE && event->type == PERF_TYPE_SOFTWARE &&
	       event->config == PERF_COUNT_SW_BPF_OUTPUT;
}

/* The kernel writes PERF_RECORD_LOST_SAMPLES, with a time, for samples that the hardware lost.
 * perf writes it, without one, for each event's total of what full rings dropped, and for the
 * samples that the user's own filter left out. */
static void count_losses(struct reader *reader, const struct perf_event_header *header,
                         struct wp_cursor whole, const struct wp_fact *fact)
{
	if (fact->kind == WP_FACT_LOST)
		reader->dropped += fact->value;
	if (header->type != PERF_RECORD_LOST_SAMPLES || header->misc & LOST_BY_FILTER)
		return;
	wp_cursor_take(&whole, 1, sizeof(*header));
	*(fact->time ? &reader->origin->lost_samples : &reader->dropped_in_all) +=
		wp_cursor_u64(&whole);
}

static bool take_kernel_record(struct reader *reader, struct wp_cursor whole)
{
	const struct perf_event_header *record = (uintptr_t)whole.at % sizeof(uint64_t)
	                                             ? memcpy(reader->aligned, whole.at, whole.left)
	                                             : (const void *)whole.at;
	struct wp_fact fact;

	if (!wp_records_decode(reader->records, record, &fact))
		return damaged(reader, "a record does not fit its event");
	if (is_bpf_output(reader, &fact))
		return true;
	count_losses(reader, record, whole, &fact);
	if (record->type == PERF_RECORD_SWITCH_CPU_WIDE)
		reader->origin->whole_machine = true;
	fact.since = reader->last_times[fact.cpu] ?: fact.time;
	reader->last_times[fact.cpu] = fact.time ?: reader->last_times[fact.cpu];
	if (fact.kind != WP_FACT_NONE)
		reader->visit(reader->context, &fact);
	return true;
}

/* Takes the next record off `stream`, if all of it is there. One that is too short has no bytes. */
static bool next_record(struct wp_cursor *stream, struct perf_event_header *header,
                        struct wp_cursor *whole)
{
	struct wp_cursor ahead = *stream;

	wp_cursor_copy(&ahead, header, sizeof(*header));
	if (ahead.overrun || header->size > stream->left)
		return false;
	*whole = wp_cursor_part(stream, header->size < sizeof(*header) ? 0 : header->size);
	return true;
}

static bool take_inflated(struct reader *reader)
{
	struct wp_cursor stream = {reader->inflated, .left = reader->n_inflated}, whole;
	struct perf_event_header header;

	for (; next_record(&stream, &header, &whole); reader->count++) {
		if (!whole.left)
			return damaged(reader, "a record has no size");
		if (header.type < RECORD_ATTRIBUTES && !take_kernel_record(reader, whole))
			return false;
	}
	memmove(reader->inflated, stream.at, stream.left);
	reader->n_inflated = stream.left;
	return true;
}

static bool inflate(struct reader *reader, struct wp_cursor piece)
{
	ZSTD_inBuffer input = {piece.at, piece.left, 0};

	if (piece.overrun)
		return damaged(reader, "a compressed record is cut");
	reader->inflater = reader->inflater ?: ZSTD_createDCtx();
	for (bool more = true; more;) {
		ZSTD_outBuffer output = {reader->inflated, INFLATED_SIZE, reader->n_inflated};

		if (ZSTD_isError(ZSTD_decompressStream(reader->inflater, &output, &input)))
			return damaged(reader, "a compressed record does not unpack");
		more = input.pos < input.size || output.pos == output.size;
		reader->n_inflated = output.pos;
		if (!take_inflated(reader))
			return false;
	}
	return true;
}

/* Two kinds of record are followed in `stream` by data that their size does not count. */
static bool take_own_record(struct reader *reader, uint32_t type, struct wp_cursor whole,
                            struct wp_cursor *stream)
{
	struct wp_cursor body = whole, ahead;
	uint64_t number;

	wp_cursor_take(&body, 1, sizeof(struct perf_event_header));
	switch (type) {
	case RECORD_ATTRIBUTES:
		ahead = body;
		wp_cursor_u32(&ahead); /* the type, before the size */
		ahead = wp_cursor_part(&body, wp_cursor_u32(&ahead));
		return add_event(reader, ahead, body);
	case RECORD_TRACING_DATA:
		return read_feature(reader, WP_FEATURE_TRACING_DATA,
		                    wp_cursor_part(stream, wp_cursor_u32(&body)));
	case RECORD_AUXTRACE:
		wp_cursor_take(stream, wp_cursor_u64(&body), 1);
		return true;
	case RECORD_BUILD_ID:
		return read_feature(reader, WP_FEATURE_BUILD_ID, whole);
	case RECORD_FEATURE:
		number = wp_cursor_u64(&body);
		return read_feature(reader, number, body);
	case RECORD_COMPRESSED:
		return inflate(reader, body);
	case RECORD_COMPRESSED_SIZED:
		return inflate(reader, wp_cursor_part(&body, wp_cursor_u64(&body)));
	default:
		return true;
	}
}

static bool read_records(struct reader *reader, struct wp_cursor stream)
{
	struct perf_event_header header;
	struct wp_cursor whole;

	for (; next_record(&stream, &header, &whole); reader->count++) {
		if (!whole.left)
			return damaged(reader, "a record has no size");
		if (header.type < RECORD_ATTRIBUTES ? !take_kernel_record(reader, whole)
		                                    : !take_own_record(reader, header.type, whole, &stream))
			return false;
	}
	reader->origin->truncated |= stream.left || stream.overrun || reader->n_inflated;
	return true;
}

/* A table after the records has the place of each feature whose bit is set. */
static bool read_features(struct reader *reader, struct wp_cursor bits, struct wp_cursor table)
{
	for (unsigned word = 0; word < FEATURE_WORDS; word++) {
		for (uint64_t set = wp_cursor_u64(&bits); set; set &= set - 1) {
			struct wp_cursor section = section_at(reader, &table);

			reader->origin->truncated |= section.overrun;
			if (!read_feature(reader, 64 * word + __builtin_ctzll(set), section))
				return false;
		}
	}
	return true;
}

static bool read_file_form(struct reader *reader, struct wp_cursor header)
{
	uint64_t entry_size = wp_cursor_u64(&header);
	struct wp_cursor entries = section_at(reader, &header), rest = reader->file;
	struct section data;

	wp_cursor_copy(&header, &data, sizeof(data));
	wp_cursor_take(&header, 1, sizeof(struct section)); /* no longer used */
	wp_cursor_take(&rest, data.offset, 1);
	if (header.overrun || entries.overrun || rest.overrun || entry_size <= sizeof(struct section))
		return damaged(reader, "its header is cut, or points outside it");
	while (entries.left) {
		struct wp_cursor stored = wp_cursor_part(&entries, entry_size - sizeof(struct section));

		if (!add_event(reader, stored, section_at(reader, &entries)))
			return false;
	}
	/* perf writes the size and the features when it ends. */
	if (!data.size || data.size > rest.left) {
		reader->origin->truncated = true;
		return read_records(reader, rest);
	}

	struct wp_cursor records = wp_cursor_part(&rest, data.size);

	return read_features(reader, header, rest) && read_records(reader, records);
}

bool wp_perf_file_read(struct wp_cursor file, struct wp_origin *origin, wp_fact_visitor *visit,
                       void *context, GError **error)
{
	g_autoptr(WpTracepoints) tracepoints = wp_tracepoints_new(G_BYTE_ORDER == G_BIG_ENDIAN);
	g_autoptr(WpRecords) records = wp_records_new(tracepoints);
	g_autofree struct reader *reader = g_new0(struct reader, 1);

	reader->file = file;
	reader->origin = origin;
	reader->tracepoints = tracepoints;
	reader->records = records;
	reader->visit = visit;
	reader->context = context;
	reader->error = error;
	origin->from_perf = true;
	wp_records_set_machine(records, origin->machine);
	wp_cursor_u64(&file); /* the magic */

	bool read = wp_cursor_u64(&file) == PIPE_HEADER_SIZE ? read_records(reader, file)
	                                                     : read_file_form(reader, file);

	origin->lost_samples += reader->dropped_in_all - MIN(reader->dropped, reader->dropped_in_all);
	ZSTD_freeDCtx(reader->inflater);
	return read;
}
