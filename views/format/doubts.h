/* How much of a critical path is a guess, in words. */
#pragma once

#include "analysis/path/path.h"

#define WP_MAX_DOUBTS 4

/* "SHARE of the path", then `claim`, then `detail`, make a sentence. The strings are static. */
struct wp_doubt {
	uint64_t ns; /* above 0 */
	const char *claim, *detail;
	const char *mark; /* that the chain of threads gives such steps, in brackets; or "" */
};

/* Returns how many it filled in. */
size_t wp_path_doubts(const struct wp_path *path, struct wp_doubt doubts[WP_MAX_DOUBTS]);
