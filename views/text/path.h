/* `critical-path` for a terminal. */
#pragma once

#include "views/content/path.h"
#include "views/format/term.h"

/* Each list has at most `limit` rows. */
void wp_path_print(const struct wp_term *term, const struct wp_path_view *view, uint32_t limit);
