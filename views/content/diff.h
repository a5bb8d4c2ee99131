/* What `diff` shows, as text or as JSON. */
#pragma once

#include "analysis/summary/diff.h"

struct wp_diff_view {
	const struct wp_diff *diff;
	const struct wp_run *runs[WP_SIDES];
	const char *files[WP_SIDES];
	const char *selection; /* the filters as they were given, or NULL */
};

static inline const char *wp_side_name(enum wp_side side)
{
	return side == WP_OLD ? "old" : "new";
}
