/* The stretches of time that something in a report is about, for a timeline to light up.
 *
 * A reader who is told of a lock or a serial phase wants to see it happen. There may be millions of
 * such stretches, so a highlight keeps only the longest, and counts the rest.
 */
#pragma once

#include "analysis/findings/findings.h"
#include "base/array.h"

struct wp_lit {
	uint64_t start, end;
	uint32_t thread; /* 0 for all threads */
};
WP_DEFINE_ARRAY(wp_lits, struct wp_lit)

struct wp_highlight {
	struct wp_lits longest; /* the longest first */
	uint64_t count;         /* of all stretches, kept or not */
	uint32_t function;      /* of a finding: the one to edit, or 0 */
};

static inline void wp_highlight_clear(struct wp_highlight *highlight)
{
	wp_lits_clear(&highlight->longest);
	highlight->count = 0;
}
typedef struct wp_highlight WpHighlight;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WpHighlight, wp_highlight_clear)

/* Where to look. Only the filter's time range and threads count; it may be NULL. */
struct wp_highlight_scope {
	const struct wp_run *run;
	const struct wp_path *path;
	const struct wp_filter *filter;
	size_t most; /* stretches to keep */
};

/* Where threads wait for each other, the stretches are those waits, and the function to edit is the
 * one that the awaited threads ran meanwhile. Other findings light the time in their own function.
 */
struct wp_highlight wp_highlight_finding(const struct wp_highlight_scope *scope,
                                         const struct wp_finding *finding);

/* The next two fill `count` highlights in one pass. */

/* The sleeps on each of the locks, which are objects of the recording. */
void wp_highlight_locks(const struct wp_highlight_scope *scope, const uint32_t *objects,
                        size_t count, struct wp_highlight *highlights);
/* Where the critical path is in each of the commands. */
void wp_highlight_commands(const struct wp_highlight_scope *scope, const uint32_t *commands,
                           size_t count, struct wp_highlight *highlights);
