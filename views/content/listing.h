/* Source lines with their costs, and the text around them as it is on disk now. */
#pragma once

#include "analysis/summary/lines.h"

enum wp_entry_kind {
	WP_ENTRY_FILE, /* `text` is its path, or "" for code with no line information */
	WP_ENTRY_NOTE, /* `text` is a sentence about that file */
	WP_ENTRY_LINE, /* `text` is the source with tabs expanded, or NULL */
	WP_ENTRY_GAP,  /* lines were skipped */
};

struct wp_entry {
	enum wp_entry_kind kind;
	uint32_t line;
	char *text;
	const struct wp_line *cost; /* or NULL */
};

struct wp_listing_options {
	/* NULL, or NULL-ended: each ending of a file's path is tried under each of these, and under the
	 * current directory if the recorded path fails too. */
	char **source_dirs;
	unsigned context; /* lines around each that has a cost */
};

/* Entries (struct wp_entry), which borrow from the `lines` of wp_lines_of(). */
GArray *wp_listing_new(const struct wp_run *run, const GArray *lines,
                       const struct wp_listing_options *options);
