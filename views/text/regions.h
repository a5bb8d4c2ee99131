/* `regions` for a terminal. */
#pragma once

#include "views/content/regions.h"
#include "views/format/term.h"

/* Each list has at most `limit` rows, and at most `paths` regions get the path of their slowest. */
void wp_regions_print(const struct wp_term *term, const struct wp_regions_view *view,
                      uint32_t limit, uint32_t paths);
