/* `diff` for a terminal. */
#pragma once

#include "views/content/diff.h"
#include "views/format/term.h"

/* Shows `limit` functions. */
void wp_diff_print(const struct wp_term *term, const struct wp_diff_view *view, uint32_t limit);
