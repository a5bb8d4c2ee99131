/* The files that the critical path waited for: on a disk, or in a page fault. */
#pragma once

#include "analysis/summary/path_breakdown.h"

/* Parts (struct wp_part) whose ids are the strings that name the files, largest first. Waits for no
 * known file are left out. `filter` may be NULL, and `only` WP_REASON_NONE for both kinds. The
 * caller unrefs the array. */
GArray *wp_files_on_path(const struct wp_run *run, const struct wp_path *path,
                         const struct wp_filter *filter, enum wp_reason only);
