/* The latencies of regions, for people and as JSON. */
#pragma once

#include "analysis/profile/profile.h"
#include "analysis/summary/latencies.h"
#include "views/format/json.h"
#include "views/format/term.h"

/* Everything is borrowed. */
struct wp_regions_view {
	const struct wp_run *run;
	const struct wp_profile *profile;
	const GArray *latencies; /* of struct wp_latency */
	const char *input;       /* the recording's path, for the commands that it suggests, or NULL */
};

/* Each list has at most `limit` rows, and at most `paths` regions get the path of their slowest. */
void wp_regions_print(const struct wp_term *term, const struct wp_regions_view *view,
                      uint32_t limit, uint32_t paths);
/* Adds members to an open object. */
void wp_regions_put_json(struct wp_json *json, const struct wp_regions_view *view);
