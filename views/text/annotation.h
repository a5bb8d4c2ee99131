/* `annotate` for a terminal. */
#pragma once

#include "views/content/annotation.h"
#include "views/format/term.h"

void wp_annotation_print(const struct wp_term *term, const struct wp_annotation *view);
/* The source lines alone. Shares are of `whole`. */
void wp_listing_print(const struct wp_term *term, const GArray *listing,
                      const struct wp_cost *whole);
