/* The reader's lower half: checks a file's header, and then finds and unpacks its sound chunks. */
#pragma once

#include "recording/payload.h"

struct wp_input;

struct wp_input_chunk {
	struct wp_cursor records; /* valid until the next call; `at` is NULL at the file's end */
	size_t most_rows;         /* that a chunk of its size may hold */
	uint32_t damaged_before;  /* chunks, or stretches of other bytes, skipped on the way to it */
};

/* `path` may be "-" for standard input. */
struct wp_input *wp_input_open(const char *path, GError **error);
/* `data` must outlive the input. */
struct wp_input *wp_input_open_memory(const void *data, size_t size, GError **error);
void wp_input_free(struct wp_input *input);

bool wp_input_next(struct wp_input *input, struct wp_input_chunk *chunk, GError **error);

/* Goes on from `offset`, and from now on reads no more than it needs. Fails for a pipe, for
 * standard input, and past the end. */
bool wp_input_seek(struct wp_input *input, uint64_t offset);

/* What to call the input in a message. */
const char *wp_input_name(const struct wp_input *input);
uint32_t wp_input_version(const struct wp_input *input);
uint64_t wp_input_position(const struct wp_input *input);
/* 0 for a pipe. */
uint64_t wp_input_size(const struct wp_input *input);
