/* What `critical-path` shows, as text or as JSON. */
#pragma once

#include "analysis/summary/chain.h"

/* Everything is borrowed. */
struct wp_path_view {
	const struct wp_run *run;
	const struct wp_path *path;
	const struct wp_filter *filter;
	const struct wp_path_breakdown *breakdown;
	const GArray *chain; /* of struct wp_step */
};
