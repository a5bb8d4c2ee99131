/* The wall time past a study's largest count, from how each part of the lost time grew. */
#pragma once

#include "analysis/scale/study.h"

/* `threads` is above the largest count. */
struct wp_estimate wp_extrapolate_trend(const struct wp_study *study, uint32_t threads);
