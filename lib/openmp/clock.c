#include "lib/openmp/clock.h"

/* A reading that took more ticks than this was interrupted, so its two parts do not belong
 * together.
 */
#define MAX_READING_TICKS (WP_OMP_CLOCK_WINDOW / 256)

uint64_t wp_omp_clock_read(struct wp_omp_clock *clock)
{
	uint64_t before = wp_omp_clock_ticks(), ns = wp_channel_now(), ticks = wp_omp_clock_ticks();

	if (ticks - before > MAX_READING_TICKS)
		return ns;
	clock->last = (struct wp_omp_reading){ticks, ns};
	if (!clock->first.ns)
		clock->first = clock->last;
	if (ticks - clock->first.ticks > WP_OMP_CLOCK_WINDOW) {
		/* Whole numbers, since a division must not raise the program's floating-point flags. */
		clock->scale = (unsigned __int128)(ns - clock->first.ns) * WP_OMP_CLOCK_WINDOW /
		               (ticks - clock->first.ticks);
		clock->first = clock->last;
	}
	return ns;
}
