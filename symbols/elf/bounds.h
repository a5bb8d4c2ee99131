/* Where a stripped file's functions begin and end: .eh_frame has an entry (FDE) for each. */
#pragma once

#include "symbols/elf/image.h"

/* Returns them as ranges (symbols/elf/ranges.h) without items. */
GArray *wp_function_bounds(const struct wp_image *image);
