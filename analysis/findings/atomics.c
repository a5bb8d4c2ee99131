/* Shared memory contention: several threads at once spend their time at atomic instructions, which
 * pass one cache line from CPU to CPU. An atomic that one thread runs alone is no finding. */
#include <math.h>

#include "analysis/findings/waste.h"

#define ATOMIC (1U << WP_OVERHEAD_ATOMIC)

void wp_find_contended_atomics(struct wp_survey *survey)
{
	g_auto(WpWaste) waste = wp_waste_measure(survey, ATOMIC);
	if (waste.wall >= WP_ALONE * waste.work)
		return;
	struct wp_finding *finding = wp_waste_try(survey, WP_FINDING_ATOMICS, &waste, ATOMIC, INFINITY);
	if (!finding)
		return;
	g_autofree char *name = wp_own_name(survey->own, finding->function);
	g_autofree char *shares = wp_own_shares(survey->own, waste.by_node);

	finding->title = g_strdup_printf("Contended atomic updates in %s", name);
	finding->evidence = g_strdup_printf(
		"Atomic instructions take %.0f%% of the wall time, with %.1f threads at work: %s. The "
		"samples do not show whether the threads update the same address.",
		wp_percent(waste.wall, survey->wall), waste.work / waste.wall, shares);
	finding->assumption = g_strdup("if the updates cost nothing");
	finding->advice =
		g_strdup("Use a reduction, or let each thread update a copy of its own, on its "
	             "own cache line, and combine the copies at the end.");
}
