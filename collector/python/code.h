/* Decodes what is read of a Python code object: its strings, and its table of lines. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "bpf/protocol.h"

/* The text, in UTF-8, of a copy of the first `size` bytes of a str object. NULL if it is none, or
 * empty. Free the result with g_free(). */
char *wp_python_text(const struct wp_python_layout *layout, const uint8_t *object, size_t size);

struct wp_python_lines {
	const uint8_t *table;
	size_t size;
	uint32_t first_line;
	unsigned minor_version;
};

/* The line of a frame's `position`. An instruction that has none gets the last line before it, and
 * a position past the table gets 0. */
uint32_t wp_python_line(const struct wp_python_lines *lines, int32_t position);
