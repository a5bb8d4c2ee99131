/* What changed between two runs, as text and as JSON. */
#pragma once

#include "analysis/summary/diff.h"
#include "views/format/json.h"
#include "views/format/term.h"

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

/* Shows `limit` functions. */
void wp_diff_print(const struct wp_term *term, const struct wp_diff_view *view, uint32_t limit);
void wp_diff_put_json(struct wp_json *json, const struct wp_diff_view *view);
