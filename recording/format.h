/* The numbers of the file format, which docs/format.md describes, and its errors.
 *
 * A file is a header and then chunks (chunk.h). A chunk holds records, and most records hold rows
 * stored as columns (columns.h): definitions (schema.h) or events (event_codec.h).
 */
#pragma once

#include <glib.h>

#define WP_FORMAT_MAGIC "WALLPROF"
#define WP_FORMAT_MAGIC_SIZE 8
#define WP_FORMAT_HEADER_SIZE 12 /* the magic, then the version */
#define WP_FORMAT_VERSION 1

/* Limits. The writer keeps within them, and the reader checks them before it takes memory. */
#define WP_MAX_CPUS 8192
#define WP_MAX_STACK_DEPTH 1024
#define WP_MAX_INLINE_DEPTH 64
#define WP_MAX_TIME ((UINT64_C(1) << 62) - 1)
#define WP_MAX_STRING_SIZE (1u << 20)
#define WP_MAX_IDS (1u << 26) /* in one table */
#define WP_MAX_RECORD_ROWS (1u << 16)
#define WP_MAX_CHUNK_SIZE (1u << 24) /* both as stored and unpacked */

/* The longest run that is imported or analysed, in ns: 13 days. A file may hold a longer one. */
#define WP_MAX_WALL ((UINT64_C(1) << 50) - 1)

/* The lowest sampling rate at which the collector aligns the CPUs' samples. */
#define WP_LOWEST_ALIGNED_HZ 50

/* What each stored byte of a chunk may unpack to. The writer pads a chunk that compresses better,
 * so the memory and time that a file costs are always in proportion to its size. */
#define WP_MAX_BYTES_PER_BYTE 128
#define WP_MAX_ROWS_PER_BYTE 4

enum wp_record_type {
	WP_RECORD_POSITION = 1,
	WP_RECORD_END = 2,
	WP_RECORD_EVENTS = 3,
	WP_RECORD_ROWS = 4,
	WP_RECORD_SUMMARY = 5,
	WP_RECORD_INDEX = 6,
};

/* A record's tag is its type times two, plus this if a reader must not skip it. */
#define WP_RECORD_REQUIRED 1

#define WP_RECORDING_ERROR (wp_recording_error_quark())
GQuark wp_recording_error_quark(void);

enum wp_recording_error {
	WP_RECORDING_ERROR_IO,
	WP_RECORDING_ERROR_FORMAT, /* not a recording */
	WP_RECORDING_ERROR_VERSION,
	WP_RECORDING_ERROR_LIMIT,
};
