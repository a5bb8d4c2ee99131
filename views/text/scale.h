/* A scaling study as text. */
#pragma once

#include "views/content/scale.h"
#include "views/format/term.h"

/* The answer, a plot, and the details. */
void wp_scale_print(const struct wp_term *term, const struct wp_scale_view *view);

/* The caveats, the count to use, and each count's time. */
void wp_scale_print_answer(const struct wp_term *term, const struct wp_scale_view *view);
/* The lost time, the functions' work, and the findings. */
void wp_scale_print_details(const struct wp_term *term, const struct wp_scale_view *view);
