/* Keeps the resident memory of an analysis within a limit, however long the run was. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* From now on the limit holds: WALLPROF_MEMORY, or 4 GB. Fails if that is not a size. Call it
 * before other threads allocate. A child that is forked later shares the large blocks, so it may
 * do nothing but exec. */
bool wp_limit_memory(GError **error);
