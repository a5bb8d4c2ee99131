/* Gives the time of GCC's short `single` blocks back to the region.
 *
 *     as reported   |single...............|barrier
 *     as it was     ||-----static loop----|barrier
 *
 * The hooks time a block up to the runtime's next call. Where its code shows that it takes no time
 * (symbols/disasm/single.h), all of that is the region's own work. In a fold, the other members'
 * part of that work went to the barrier that ends the phase, so this one's goes there too. */
#include "analysis/load/openmp/openmp.h"

void wp_openmp_drop_short_singles(struct wp_run *run)
{
	struct wp_openmp *openmp = run->openmp;
	g_autofree uint32_t *barriers = g_new0(uint32_t, openmp->constructs.n); /* by `single` */

	WP_EACH (point, openmp->points) {
		struct wp_omp_construct *single = &openmp->constructs.at[point->construct];
		uint32_t *barrier = &barriers[point->construct];

		if (!single->is_short || point->activity != WP_OMP_WORK || !single->region)
			continue;
		*barrier = openmp->intervals.at[openmp->parts.at[point->part].interval].barrier ?: *barrier;
		if (point->step == WP_OMP_SINGLE_BEGIN) {
			single->calls++;
			point->step = WP_OMP_SWITCH;
		}
		point->construct = point->step == WP_OMP_SUM && *barrier ? *barrier : single->region;
		point->kind = openmp->constructs.at[point->construct].kind;
	}
}
