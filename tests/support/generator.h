/* Makes up consistent recordings of any size, in constant memory. Equal options give equal events.
 */
#pragma once

#include "recording/writer.h"
#include "tests/support/shapes.h"

extern const char *const wp_shape_names[WP_SHAPE_COUNT];

void wp_generate(struct wp_writer *writer, const struct wp_generator_options *options);
/* The same as a whole recording in memory. */
GBytes *wp_generate_bytes(const struct wp_generator_options *options);
