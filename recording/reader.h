/* Reads a recording once, from start to end, out of a file or a pipe.
 *
 * The file is not trusted. Whatever it holds, the caller sees events in time order, with known
 * types, details within their enums, CPUs below WP_MAX_CPUS, and ids that index the tables (ids in
 * definitions too). A thread is never 0 where the event's type is about one. Events that a
 * damaged chunk took away appear as a gap, from a WP_EV_LOST to a WP_EV_LOST_END.
 * The other limits of recording/format.h hold too.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "recording/event.h"
#include "recording/format.h"
#include "recording/tables.h"

typedef struct wp_reader WpReader;

struct wp_reader_status {
	uint32_t version;
	uint32_t damaged_chunks;
	uint64_t skipped_events; /* of a kind that only a later version knows, or impossible */
	uint64_t bytes_read;
	uint64_t bytes_total; /* 0 for a pipe */
	uint64_t unread_ns;   /* that wp_reader_select() left out; it shows as gaps */
	bool end_unread;      /* the last of those gaps lasts until the run's end */
	bool truncated;       /* the end mark is missing; final once the last events were read */
};

/* `path` may be "-" for standard input. */
struct wp_reader *wp_reader_open(const char *path, GError **error);
/* The same from memory, which must outlive the reader. */
struct wp_reader *wp_reader_open_memory(const void *data, size_t size, GError **error);
void wp_reader_free(struct wp_reader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpReader, wp_reader_free)

/* Before the first events: the run's length, if the file has an index, or else 0. */
uint64_t wp_reader_indexed_length(struct wp_reader *reader);
/* After that: lets the reader leave out events that are far from the range, in nanoseconds from the
 * run's start. See recording/excerpt.h. */
void wp_reader_select(struct wp_reader *reader, uint64_t from, uint64_t to);

/* Gives the next events, valid until the next call, or a `count` of 0 at the end. Fails only if
 * the file cannot be read or passes a limit: a cut or damaged file is no error. */
bool wp_reader_next(struct wp_reader *reader, const struct wp_event **events, size_t *count,
                    GError **error);

/* Both pointers hold for the reader's life, and show what has been read so far. */
const struct wp_tables *wp_reader_tables(const struct wp_reader *reader);
const struct wp_reader_status *wp_reader_status(const struct wp_reader *reader);
