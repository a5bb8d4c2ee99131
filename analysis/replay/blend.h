/* Spreads a change of speed over work whose order the samples do not show.
 *
 *     sampled   A  |fault|work |work |fault|        each column ends in a barrier
 *               B  |work |fault|work |work |
 *
 * Where a team's phases are short, each thread has one sample or a few in a phase, and each is a
 * draw from a mix. If only the samples of faults shrank, no column above would get shorter, and
 * with 64 threads hardly any ever would. In truth every thread faults for a part of every phase.
 * So all such work of a region gets the mean of its scales, by wall weight.
 *
 * That is wrong where the threads really do unlike things side by side, as the program's own
 * functions may. Those are blended only where they run as tasks, which any thread can take.
 */
#pragma once

#include "analysis/model/run.h"

enum wp_blend {
	WP_BLEND_TASKS,        /* work in OpenMP tasks that came too fast to be recorded one by one */
	WP_BLEND_SHORT_PHASES, /* all work in short phases */
	WP_BLEND_COUNT
};

/* `scales` is by node: what the time at each stack is multiplied by. */
void wp_blend_scales(const struct wp_run *run, enum wp_blend blend, double *scales);
