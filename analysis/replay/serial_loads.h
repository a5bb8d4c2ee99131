/* Serial code that looks like imbalance: one rank reads the input while the others wait at the next
 * collective. */
#pragma once

#include "analysis/model/model.h"

/* The time by which threads came late to barriers and joins because of functions that only they
 * run. `threads` worked at once. */
uint64_t wp_serial_part_of_loads(const struct wp_model *model, uint32_t threads);
