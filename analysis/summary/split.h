/* A selection's costs as one call tree for each thread, process or module. */
#pragma once

#include "analysis/profile/tree.h"

enum wp_split {
	WP_SPLIT_THREAD,
	WP_SPLIT_PROCESS,
	WP_SPLIT_MODULE,
	WP_SPLIT_COUNT
};

/* "thread", "process", "module" and NULL. */
extern const char *const wp_split_names[WP_SPLIT_COUNT + 1];

struct wp_group {
	char *name;        /* the thread's, the process's command line, or the module's base name */
	uint32_t pid, tid; /* 0 where the group is wider than that */
	uint32_t command;  /* of a process, or 0 */
	struct wp_tree *tree;
};

/* The groups (struct wp_group *) that cost anything, dearest first. A stack belongs to the module
 * of its innermost frame. The array owns them, and they borrow the filter's fold. */
GPtrArray *wp_split_costs(const struct wp_run *run, const struct wp_path *path,
                          const struct wp_filter *filter, enum wp_split split,
                          enum wp_weight weight);
