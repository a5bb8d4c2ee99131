/* What a thread is doing, in words. */
#pragma once

#include "analysis/summary/path_breakdown.h"

/* "running", "waiting for a CPU", "blocked on a lock". */
const char *wp_activity_phrase(unsigned activity);
