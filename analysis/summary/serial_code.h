/* Tells serial code from parallel code that happens to run alone.
 *
 * One thread at work among idle ones may be in a serial phase, or it may be the last to finish its
 * part of a parallel loop, or hold a lock. The remedies differ. Code counts as serial if it is in
 * no OpenMP region, one thread does nearly all of it, and no other thread works during most of it.
 * A function is judged apart for each caller, so a helper that parallel code uses too is still
 * serial where serial code calls it.
 */
#pragma once

#include "analysis/profile/profile.h"

/* By node: whether the program's innermost function in that stack is serial code. The path owns
 * the array, which the first call fills. Any thread may call. */
const bool *wp_serial_stacks(const struct wp_run *run, const struct wp_path *path);
