#include "views/content/scale_axes.h"

#include <math.h>

struct wp_scale_axes wp_scale_axes_of(const struct wp_scale_view *view)
{
	double low = 1, high = 1;

	WP_EACH (count, view->counts) {
		low = fmin(low, count->speedup.low);
		high = fmax(high, fmax(count->speedup.high, count->forecast_speedup.value));
	}
	return (struct wp_scale_axes){log2(view->counts.at->threads),
	                              log2(WP_LAST(view->counts).threads), (int)floor(log2(low)),
	                              (int)floor(log2(high)) + 1};
}

double wp_scale_axes_x(const struct wp_scale_axes *axes, double threads)
{
	return (log2(threads) - axes->low_threads) / (axes->high_threads - axes->low_threads);
}

double wp_scale_axes_y(const struct wp_scale_axes *axes, double speedup)
{
	double y = (log2(speedup) - axes->low_speedup) / (axes->high_speedup - axes->low_speedup);

	return fmin(fmax(y, 0), 1);
}
