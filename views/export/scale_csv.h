/* A scaling study as CSV: a row for each count, measured or extrapolated. Times are in seconds, as
 * a spreadsheet wants them, and a figure that is not known is empty. */
#pragma once

#include <stdio.h>

#include "views/content/scale.h"

void wp_scale_write_csv(FILE *out, const struct wp_scale_view *view);
