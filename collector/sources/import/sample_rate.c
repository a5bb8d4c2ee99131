#include "collector/sources/import/sample_rate.h"

#include <string.h>

/* Real cores run between these rates, from power saving to the highest boost. */
#define SLOWEST_GHZ 0.4
#define FASTEST_GHZ 6.5
/* Server cores run within a factor of 1.5 of this. */
#define TYPICAL_GHZ 2.5
/* A quartile of fewer values is one value's accident. */
#define MIN_INTERVALS 4

static gboolean is_plausible(double ghz)
{
	return ghz >= SLOWEST_GHZ && ghz <= FASTEST_GHZ;
}

static int fastest_first(const void *left, const void *right)
{
	double a = *(const double *)left, b = *(const double *)right;

	return (a < b) - (a > b);
}

/* Intel's names end in "@ 2.40GHz". Returns 0 for any other. */
static double nominal_ghz(const char *cpu_model)
{
	const char *at = cpu_model ? strrchr(cpu_model, '@') : NULL;

	return at && g_str_has_suffix(at, "GHz") ? g_ascii_strtod(at + 1, NULL) : 0;
}

struct wp_cycle_rate wp_estimate_cycle_rate(const GArray *intervals, uint64_t period,
                                            const char *cpu_model)
{
	g_autoptr(GArray) rates = g_array_new(FALSE, FALSE, sizeof(double));
	double nominal = nominal_ghz(cpu_model);

	for (guint i = 0; i < intervals->len; i++) {
		double ghz = (double)period / (double)g_array_index(intervals, uint64_t, i);

		if (is_plausible(ghz))
			g_array_append_val(rates, ghz);
	}
	g_array_sort(rates, fastest_first);
	/* A short sleep can only lower a rate, so the upper quartile is nearer than the median. */
	if (rates->len >= MIN_INTERVALS)
		return (struct wp_cycle_rate){g_array_index(rates, double, rates->len / 4),
		                              WP_RATE_MEASURED};
	if (is_plausible(nominal))
		return (struct wp_cycle_rate){nominal, WP_RATE_NOMINAL};
	return (struct wp_cycle_rate){TYPICAL_GHZ, WP_RATE_ASSUMED};
}
