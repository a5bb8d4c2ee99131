#include "recording/event_codec.h"

#include "recording/openmp.h"

#define TYPES 256
#define STRIP 256 /* rows decoded at a time, to stay in the first-level cache */

/* Each is its column's number less one. */
enum column {
	TIME,
	THREAD,
	CPU,
	DETAIL,
	FLAGS,
	OTHER,
	STACK,
	REF,
	CALL,
	VALUE,
	COLUMNS
};

static const struct wp_field fields[COLUMNS] = {
	[TIME] = WP_FIELD(struct wp_event, time),   [THREAD] = WP_FIELD(struct wp_event, thread),
	[CPU] = WP_FIELD(struct wp_event, cpu),     [DETAIL] = WP_FIELD(struct wp_event, detail),
	[FLAGS] = WP_FIELD(struct wp_event, flags), [OTHER] = WP_FIELD(struct wp_event, other),
	[STACK] = WP_FIELD(struct wp_event, stack), [REF] = WP_FIELD(struct wp_event, ref),
	[CALL] = WP_FIELD(struct wp_event, call),   [VALUE] = WP_FIELD(struct wp_event, value),
};

/* What the reader demands of an event. */
struct rule {
	bool needs_thread;
	enum wp_kind ref, other; /* the tables that these index */
	uint8_t details;         /* how many values `detail` has; with none, it reads as 0 */
	uint8_t fallback;        /* what an unknown detail reads as; with none, the event is skipped */
};

static const struct rule rules[WP_EV_TYPE_COUNT] = {
	[WP_EV_SWITCH_IN] = {.needs_thread = true},
	[WP_EV_SWITCH_OUT] = {true, WP_KIND_OBJECT, WP_KIND_NONE, WP_OFF_COUNT, WP_OFF_OTHER},
	[WP_EV_WAKE] = {true, WP_KIND_NONE, WP_KIND_THREAD, WP_WAKE_COUNT, WP_WAKE_UNKNOWN},
	[WP_EV_FORK] = {.needs_thread = true, .other = WP_KIND_THREAD},
	[WP_EV_EXEC] = {.needs_thread = true, .ref = WP_KIND_COMMAND},
	[WP_EV_EXIT] = {.needs_thread = true},
	[WP_EV_RENAME] = {.needs_thread = true, .ref = WP_KIND_STRING},
	[WP_EV_SAMPLE] = {true, WP_KIND_COUNTER, WP_KIND_OBJECT, WP_MEMORY_LEVEL_COUNT,
                      WP_MEMORY_UNKNOWN},
	[WP_EV_SYNC] = {true, WP_KIND_OBJECT, WP_KIND_THREAD, WP_SYNC_COUNT, 0},
	[WP_EV_AFFINITY] = {.needs_thread = true, .ref = WP_KIND_STRING},
	[WP_EV_LOST] = {.details = WP_LOSS_COUNT},
	[WP_EV_MPI] = {.needs_thread = true, .ref = WP_KIND_STRING, .details = WP_MPI_COUNT},
	[WP_EV_OPENMP] = {.needs_thread = true, .details = WP_OMP_STEP_COUNT},
	[WP_EV_CLOCK] = {.details = WP_CLOCK_COUNT},
	[WP_EV_READING] = {.ref = WP_KIND_COUNTER, .details = WP_READING_COUNT},
	[WP_EV_MARK] = {.ref = WP_KIND_STRING},
	[WP_EV_REGION_BEGIN] = {true, WP_KIND_STRING, WP_KIND_NONE, WP_REGION_SCOPE_COUNT, 0},
	[WP_EV_REGION_END] = {.needs_thread = true, .ref = WP_KIND_STRING},
	[WP_EV_STATE] = {true, WP_KIND_OBJECT, WP_KIND_NONE, WP_OFF_COUNT, WP_OFF_OTHER},
};

enum wp_kind wp_event_ref_kind(enum wp_event_type type)
{
	return rules[type].ref;
}

enum wp_kind wp_event_other_kind(enum wp_event_type type)
{
	return rules[type].other;
}

struct wp_event_codec {
	uint32_t first[TYPES + 1];      /* where each type's events start in `order` */
	GArray *order;                  /* uint16_t: the events' places, sorted by type */
	GArray *column;                 /* uint64_t: for encoding */
	uint64_t strip[COLUMNS][STRIP]; /* for decoding */
};

G_STATIC_ASSERT(WP_MAX_RECORD_ROWS - 1 <= UINT16_MAX);

struct wp_event_codec *wp_event_codec_new(void)
{
	struct wp_event_codec *codec = g_new(struct wp_event_codec, 1);

	codec->order = g_array_new(FALSE, FALSE, sizeof(uint16_t));
	codec->column = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	return codec;
}

void wp_event_codec_free(struct wp_event_codec *codec)
{
	g_array_unref(codec->order);
	g_array_unref(codec->column);
	g_free(codec);
}

static void sort_by_type(struct wp_event_codec *codec, const uint8_t *types, size_t count)
{
	uint16_t *order = (void *)g_array_set_size(codec->order, count)->data;
	uint32_t next[TYPES] = {0};

	for (size_t i = 0; i < count; i++)
		next[types[i]]++;
	codec->first[0] = 0;
	for (unsigned type = 0; type < TYPES; type++) {
		codec->first[type + 1] = codec->first[type] + next[type];
		next[type] = codec->first[type];
	}
	for (size_t i = 0; i < count; i++)
		order[next[types[i]]++] = (uint16_t)i;
}

/* Returns an event with those bits set in which the group's events differ. */
static struct wp_event find_changes(const struct wp_event *events, const uint16_t *group,
                                    size_t rows)
{
	union event_words {
		struct wp_event event;
		uint64_t words[sizeof(struct wp_event) / sizeof(uint64_t)];
	} first = {events[group[0]]}, changes = {.words = {0}};

	for (size_t i = 1; i < rows; i++) {
		union event_words other = {events[group[i]]};

#pragma GCC unroll 8
		for (size_t word = 0; word < G_N_ELEMENTS(changes.words); word++)
			changes.words[word] |= first.words[word] ^ other.words[word];
	}
	return changes.event;
}

static void put_group(struct wp_event_codec *codec, struct wp_payload *payload,
                      const struct wp_event *events, const uint16_t *group, size_t rows)
{
	struct wp_event changes = find_changes(events, group, rows);
	uint64_t *values = (void *)g_array_set_size(codec->column, rows)->data;

	for (enum column column = 0; column < COLUMNS; column++) {
		struct wp_field field = fields[column];

		if (!wp_field_get(field, &changes)) {
			wp_put_constant_column(payload, column + 1, wp_field_get(field, &events[group[0]]));
			continue;
		}
		for (size_t i = 0; i < rows; i++)
			values[i] = wp_field_get(field, &events[group[i]]);
		wp_put_column(payload, column + 1, values, rows,
		              column == TIME ? WP_CODING_OFFSET : WP_CODING_BEST);
	}
	wp_end_columns(payload);
}

void wp_put_events(struct wp_event_codec *codec, struct wp_payload *payload,
                   const struct wp_event *events, size_t count)
{
	size_t record = wp_begin_record(payload, WP_RECORD_EVENTS);

	wp_put_varint(payload, count);
	wp_put_break(payload, count);
	uint8_t *types = wp_put_space(payload, count);
	for (size_t i = 0; i < count; i++)
		types[i] = events[i].type;
	sort_by_type(codec, types, count);

	for (unsigned type = 0; type < TYPES; type++) {
		size_t rows = codec->first[type + 1] - codec->first[type];

		if (rows)
			put_group(codec, payload, events,
			          &g_array_index(codec->order, uint16_t, codec->first[type]), rows);
	}
	wp_end_record(payload, record);
	payload->rows += count;
}

static inline uint32_t checked_id(uint64_t id, uint32_t last)
{
	return id <= last ? (uint32_t)id : 0;
}

/* Turns the decoded strip into the events that `group` numbers. */
static void assemble(const struct wp_event_codec *codec, unsigned type, const uint32_t *last_id,
                     struct wp_event *restrict events, const uint16_t *group, size_t rows)
{
	const uint64_t(*strip)[STRIP] = codec->strip;
	const uint8_t known_type = type < WP_EV_TYPE_COUNT ? type : 0;
	const struct rule rule = rules[known_type];
	const uint32_t last_thread = last_id[WP_KIND_THREAD];
	const uint32_t last_stack = last_id[WP_KIND_STACK];
	const uint32_t last_other = last_id[rule.other];
	const uint32_t last_ref = last_id[rule.ref];
	const bool needs_detail = rule.details && !rule.fallback;

	for (size_t i = 0; i < rows; i++) {
		struct wp_event *event = &events[group[i]];
		uint32_t thread = checked_id(strip[THREAD][i], last_thread);
		bool known_detail = strip[DETAIL][i] < rule.details;
		bool possible = thread >= rule.needs_thread && known_detail >= needs_detail &&
		                strip[CPU][i] < WP_MAX_CPUS;

		event->time = strip[TIME][i];
		event->value = strip[VALUE][i];
		event->thread = thread;
		event->other = checked_id(strip[OTHER][i], last_other);
		event->stack = checked_id(strip[STACK][i], last_stack);
		event->ref = checked_id(strip[REF][i], last_ref);
		event->cpu = (uint16_t)strip[CPU][i];
		event->call = (uint16_t)strip[CALL][i];
		event->type = possible ? known_type : 0;
		event->detail = known_detail ? (uint8_t)strip[DETAIL][i] : rule.fallback;
		event->flags = (uint8_t)strip[FLAGS][i];
	}
}

bool wp_get_events(struct wp_event_codec *codec, struct wp_cursor *body,
                   const uint32_t last_id[WP_KIND_COUNT], struct wp_event *events, size_t count)
{
	const uint8_t *types = wp_cursor_take(body, count, 1);

	if (!types)
		return false;
	sort_by_type(codec, types, count);

	for (unsigned type = 0; type < TYPES; type++) {
		size_t rows = codec->first[type + 1] - codec->first[type];
		const uint16_t *group = &g_array_index(codec->order, uint16_t, codec->first[type]);
		struct wp_column columns[COLUMNS];

		if (rows && !wp_get_columns(body, rows, columns, COLUMNS))
			return false;
		for (size_t done = 0; done < rows; done += STRIP) {
			size_t strip_rows = MIN(STRIP, rows - done);

			for (enum column column = 0; column < COLUMNS; column++) {
				/* A constant column's strip stays as it is. */
				if (!done || columns[column].width)
					wp_column_read(&columns[column], codec->strip[column], strip_rows);
			}
			assemble(codec, type, last_id, events, group + done, strip_rows);
		}
	}
	return true;
}
