/* The unpacked contents of a chunk: building them, and reading them through a cursor. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "recording/cursor.h"
#include "recording/format.h"

struct wp_payload {
	GByteArray *bytes;
	GArray *breaks; /* guint: offsets where the kind of data changes, for the compressor */
	size_t rows;    /* events and definitions in it */
};

void wp_payload_init(struct wp_payload *payload);
void wp_payload_reset(struct wp_payload *payload);
void wp_payload_clear(struct wp_payload *payload);

/* Appends `size` bytes for the caller to fill. The pointer holds until the next append. */
uint8_t *wp_put_space(struct wp_payload *payload, size_t size);
void wp_put_varint(struct wp_payload *payload, uint64_t value);
/* Says that the next `size` bytes are alike, and unlike their neighbours. */
void wp_put_break(struct wp_payload *payload, size_t size);

/* Returns what wp_end_record() needs to fill in the record's length. */
size_t wp_begin_record(struct wp_payload *payload, enum wp_record_type type);
/* The same for one that a reader may skip. */
size_t wp_begin_optional_record(struct wp_payload *payload, enum wp_record_type type);
void wp_end_record(struct wp_payload *payload, size_t begin);

uint64_t wp_get_varint(struct wp_cursor *cursor);
/* A varint, for which more than `most` is an overrun too. */
uint64_t wp_get_bounded(struct wp_cursor *cursor, uint64_t most);
/* Steps over one record. Returns its tag, and points `body` at its contents. */
uint64_t wp_get_record(struct wp_cursor *cursor, struct wp_cursor *body);

static inline uint32_t wp_load_u32(const uint8_t *bytes)
{
	uint32_t value;

	memcpy(&value, bytes, sizeof(value));
	return GUINT32_FROM_LE(value);
}

static inline void wp_store_u32(uint8_t *bytes, uint32_t value)
{
	value = GUINT32_TO_LE(value);
	memcpy(bytes, &value, sizeof(value));
}
