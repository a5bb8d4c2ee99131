/* The axes of a study's plot of speed-up, which the terminal and the web page share. Both are
 * logarithmic, so perfect scaling is a straight line, and 2 threads get as much room as 256. */
#pragma once

#include "views/content/scale.h"

/* Logarithms to base 2. The speed-ups' are whole, and each `high` is above its `low`. */
struct wp_scale_axes {
	double low_threads, high_threads;
	int low_speedup, high_speedup;
};

struct wp_scale_axes wp_scale_axes_of(const struct wp_scale_view *view);

/* From 0 at the left or the bottom to 1. What lies outside is moved to the edge. */
double wp_scale_axes_x(const struct wp_scale_axes *axes, double threads);
double wp_scale_axes_y(const struct wp_scale_axes *axes, double speedup);
