/* The recorder names a frame from its symbol at once, and from debug information when it has time.
 * So a recording that was cut short can have one function twice: with its source file, and without.
 */
#pragma once

#include "recording/tables.h"

/* By function of the recording: the same function with its source file, if the recording has that,
 * or else itself. The caller frees the array. */
uint32_t *wp_described_functions(const struct wp_tables *tables);
