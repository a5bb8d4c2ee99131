/* Each function's own cycles and instructions, where the recording counted them. */
#pragma once

#include "analysis/profile/profile.h"

/* NAN where a figure is not known, as is the IPC of a function with few samples. */
struct wp_function_cycles {
	double cycles, instructions, ipc;
};

/* By function, without callees. NULL if the recording has no cycles. `filter` may be NULL. The
 * caller frees it with g_free(). */
struct wp_function_cycles *wp_function_cycles(const struct wp_run *run, const struct wp_path *path,
                                              const struct wp_filter *filter);
