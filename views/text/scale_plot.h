/* The speed-up of a study, plotted in characters. */
#pragma once

#include "views/content/scale.h"
#include "views/format/term.h"

void wp_scale_plot_print(const struct wp_term *term, const struct wp_scale_view *view);
