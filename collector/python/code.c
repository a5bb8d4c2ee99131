/* The three forms of line table are described in CPython's Objects/lnotab_notes.txt (3.9, 3.10) and
 * InternalDocs/code_objects.md (3.11 and later). */
#include "collector/python/code.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

#define TEXT_COMPACT 0x8 /* these two follow the three bits of the character's width */
#define TEXT_ASCII 0x10
#define INSTRUCTION_BYTES 2

char *wp_python_text(const struct wp_python_layout *layout, const uint8_t *object, size_t size)
{
	uint32_t state;
	uint64_t length;

	memcpy(&state, object + layout->text_state, sizeof(state));
	memcpy(&length, object + layout->text_length, sizeof(length));
	state >>= layout->text_kind_shift;

	size_t width = state & 7, start = state & TEXT_ASCII ? layout->ascii_data : layout->other_data;

	if (!(state & TEXT_COMPACT) || (width != 1 && width != 2 && width != 4))
		return NULL;

	GString *text = g_string_new(NULL);

	for (size_t i = 0; i < MIN(length, (size - start) / width); i++) {
		gunichar character = 0;

		memcpy(&character, object + start + i * width, width);
		/* Python keeps a byte of a file's name that is no UTF-8 as a lone surrogate. */
		if (character >> 8 == 0xdc)
			g_string_append_c(text, (char)character);
		else
			g_string_append_unichar(text, character);
	}
	return g_string_free(text, !text->str[0]);
}

/* Pairs of steps, in bytes and in lines. Each leads to the start of a line. */
static int64_t line_in_3_9(const struct wp_python_lines *lines, int64_t offset)
{
	int64_t line = lines->first_line;

	for (size_t i = 0; i + 1 < lines->size && (offset -= lines->table[i]) >= 0; i += 2)
		line += (int8_t)lines->table[i + 1];
	return line;
}

/* Pairs of a length in bytes, and the step to the line that those have. */
static int64_t line_in_3_10(const struct wp_python_lines *lines, int64_t offset)
{
	int64_t line = lines->first_line;

	for (size_t i = 0; i + 1 < lines->size; i += 2) {
		int8_t step = (int8_t)lines->table[i + 1];

		line += step == INT8_MIN ? 0 : step;
		if ((offset -= lines->table[i]) < 0)
			return line;
	}
	return 0;
}

/* Six bits to a byte, lowest first. The lowest of all is the sign. */
static int64_t signed_varint(const struct wp_python_lines *lines, size_t at)
{
	int64_t value = 0;

	for (unsigned shift = 0; at < lines->size && shift < 36; at++, shift += 6) {
		value |= (int64_t)(lines->table[at] & 63) << shift;
		if (!(lines->table[at] & 64))
			break;
	}
	return value & 1 ? -(value >> 1) : value >> 1;
}

/* Only an entry's first byte has its top bit set. It holds a form and a count of instructions. */
static int64_t line_in_3_11(const struct wp_python_lines *lines, int64_t offset)
{
	enum {
		SAME_LINE = 10,
		TWO_LINES_ON = 12,
		NO_COLUMNS,
		LONG_FORM
	};
	int64_t line = lines->first_line;

	for (size_t i = 0; i < lines->size; i++) {
		int form = lines->table[i] >> 3 & 15;

		if (!(lines->table[i] & 128))
			continue;
		if (form == NO_COLUMNS || form == LONG_FORM)
			line += signed_varint(lines, i + 1);
		else if (form >= SAME_LINE && form <= TWO_LINES_ON)
			line += form - SAME_LINE;
		if ((offset -= (int64_t)((lines->table[i] & 7) + 1) * INSTRUCTION_BYTES) < 0)
			return line;
	}
	return 0;
}

uint32_t wp_python_line(const struct wp_python_lines *lines, int32_t position)
{
	int64_t line;

	if (position < -INSTRUCTION_BYTES) /* a free-threaded build runs copies of the bytecode */
		line = 0;
	else if (position < 0) /* the frame has yet to start */
		line = lines->first_line;
	else if (lines->minor_version == 9)
		line = line_in_3_9(lines, position);
	else if (lines->minor_version == 10)
		line = line_in_3_10(lines, (int64_t)position * INSTRUCTION_BYTES);
	else
		line = line_in_3_11(lines, position);
	return CLAMP(line, 0, INT32_MAX);
}
