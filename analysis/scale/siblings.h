/* Work that shared its core with another of the program's threads, on a sibling hyperthread. */
#pragma once

#include "analysis/model/run.h"

/* By node: the nanoseconds of such work. All are 0 if the recording has no topology. The caller
 * frees the array. */
double *wp_work_beside_sibling(const struct wp_run *run);
