#include "recording/payload.h"

/* Less than this does not pay for a code table of its own. */
#define SMALLEST_BLOCK 400

void wp_payload_init(struct wp_payload *payload)
{
	*payload = (struct wp_payload){
		.bytes = g_byte_array_new(),
		.breaks = g_array_new(FALSE, FALSE, sizeof(guint)),
	};
}

void wp_payload_reset(struct wp_payload *payload)
{
	g_byte_array_set_size(payload->bytes, 0);
	g_array_set_size(payload->breaks, 0);
	payload->rows = 0;
}

void wp_payload_clear(struct wp_payload *payload)
{
	g_clear_pointer(&payload->bytes, g_byte_array_unref);
	g_clear_pointer(&payload->breaks, g_array_unref);
}

uint8_t *wp_put_space(struct wp_payload *payload, size_t size)
{
	guint used = payload->bytes->len;

	g_byte_array_set_size(payload->bytes, used + size);
	return payload->bytes->data + used;
}

void wp_put_varint(struct wp_payload *payload, uint64_t value)
{
	uint8_t bytes[10];
	guint size = 0;

	for (; value >= 0x80; value >>= 7)
		bytes[size++] = (uint8_t)(value | 0x80);
	bytes[size++] = (uint8_t)value;
	g_byte_array_append(payload->bytes, bytes, size);
}

void wp_put_break(struct wp_payload *payload, size_t size)
{
	GArray *breaks = payload->breaks;
	guint previous = breaks->len ? g_array_index(breaks, guint, breaks->len - 1) : 0;
	guint begin = payload->bytes->len;
	guint end = begin + size;

	if (size < SMALLEST_BLOCK)
		return;
	if (begin - previous >= SMALLEST_BLOCK)
		g_array_append_val(breaks, begin);
	g_array_append_val(breaks, end);
}

static size_t begin_record(struct wp_payload *payload, uint64_t tag)
{
	wp_put_varint(payload, tag);
	wp_put_space(payload, sizeof(uint32_t));
	return payload->bytes->len;
}

size_t wp_begin_record(struct wp_payload *payload, enum wp_record_type type)
{
	return begin_record(payload, (uint64_t)type << 1 | WP_RECORD_REQUIRED);
}

size_t wp_begin_optional_record(struct wp_payload *payload, enum wp_record_type type)
{
	return begin_record(payload, (uint64_t)type << 1);
}

void wp_end_record(struct wp_payload *payload, size_t begin)
{
	wp_store_u32(payload->bytes->data + begin - sizeof(uint32_t), payload->bytes->len - begin);
}

uint64_t wp_get_varint(struct wp_cursor *cursor)
{
	uint64_t value = 0;

	for (unsigned shift = 0; shift < 64 && cursor->left; shift += 7) {
		uint8_t byte = *(const uint8_t *)wp_cursor_take(cursor, 1, 1);

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return value;
	}
	wp_cursor_spoil(cursor);
	return 0;
}

uint64_t wp_get_bounded(struct wp_cursor *cursor, uint64_t most)
{
	uint64_t value = wp_get_varint(cursor);

	if (value <= most)
		return value;
	wp_cursor_spoil(cursor);
	return 0;
}

uint64_t wp_get_record(struct wp_cursor *cursor, struct wp_cursor *body)
{
	uint64_t tag = wp_get_varint(cursor);
	const uint8_t *size = wp_cursor_take(cursor, 1, sizeof(uint32_t));

	*body = wp_cursor_part(cursor, size ? wp_load_u32(size) : 0);
	return tag;
}
