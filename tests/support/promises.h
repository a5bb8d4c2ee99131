/* Abort unless what analysis/model/run.h and analysis/path/path.h promise for any recording holds.
 */
#pragma once

#include "analysis/path/path.h"

/* Spans tile each thread's life, ids are in range, and edges point into their wakers' lives. */
void wp_check_run(const struct wp_run *run);
/* Pieces tile the path, and its totals add up. */
void wp_check_path(const struct wp_run *run, const struct wp_path *path);
