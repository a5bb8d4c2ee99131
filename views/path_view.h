/* The critical path, for people and as JSON. */
#pragma once

#include "analysis/summary/chain.h"
#include "views/format/json.h"
#include "views/format/term.h"

/* Everything is borrowed. */
struct wp_path_view {
	const struct wp_run *run;
	const struct wp_path *path;
	const struct wp_filter *filter;
	const struct wp_digest *digest;
	const GArray *chain; /* of struct wp_step */
};

/* Each list has at most `limit` rows. */
void wp_path_print(const struct wp_term *term, const struct wp_path_view *view, uint32_t limit);
/* Adds members to an open object. */
void wp_path_put_json(struct wp_json *json, const struct wp_path_view *view);

/* "running", "waiting for a CPU", "blocked on a lock". */
const char *wp_activity_phrase(unsigned activity);
