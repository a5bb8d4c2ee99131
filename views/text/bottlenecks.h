/* `bottlenecks` for a terminal. */
#pragma once

#include "views/content/bottlenecks.h"
#include "views/format/term.h"

/* `limit` and `input` are as for wp_findings_print(). */
void wp_bottlenecks_print(const struct wp_term *term, const struct wp_bottlenecks_view *view,
                          uint32_t limit, const char *input);
