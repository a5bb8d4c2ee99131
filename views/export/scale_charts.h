/* The two charts of a study's web page, as SVG with a legend. They hold no text of the recorded
 * program, and take their colours from views/web/scale.css. */
#pragma once

#include <stdio.h>

#include "views/content/scale.h"

void wp_scale_write_speedup_chart(FILE *out, const struct wp_scale_view *view);
/* A bar for each count: the shares of its wall time that are ideal, and lost to each part. */
void wp_scale_write_loss_chart(FILE *out, const struct wp_scale_view *view);
