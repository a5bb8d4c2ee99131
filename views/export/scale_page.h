/* A scaling study as a web page in one file. It has no script, and its content security policy
 * forbids every request. */
#pragma once

#include <stdio.h>

#include "views/content/scale.h"

/* Write errors stay on the stream. */
void wp_scale_write_page(FILE *out, const struct wp_scale_view *view);
