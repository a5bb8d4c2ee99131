/* Lays a loop's steps out along its iterations, so that the simulator can cut it into any chunks.
 * The iterations of one stretch share its time evenly. */
#include "analysis/replay/builder.h"

static double length_of(const struct wp_step *step)
{
	return wp_step_takes_time(step) && !(step->flags & WP_STEP_FILLER) ? (double)step->ns : 0;
}

void wp_find_positions(struct wp_program *program, const struct wp_model *model,
                       const uint32_t *stretches)
{
	const struct wp_step *steps = program->steps;
	double *positions = program->positions = g_new0(double, program->n_steps);
	double done = 0, section_start = 0;
	uint32_t first = 0, held = 0;
	while (steps[first++].kind != WP_STEP_BEGIN)
		;
	for (uint32_t end; steps[first].kind != WP_STEP_END; first = end) {
		double total = 0, spent = 0;
		for (end = first; steps[end].kind != WP_STEP_END && stretches[end] == stretches[first];
		     end++)
			total += length_of(&steps[end]);
		double iterations = (double)MAX(model->stretches.at[stretches[first]].iterations, 1);
		for (uint32_t i = first; i < end; i++) {
			if (!held)
				section_start = done + (total > 0 ? iterations * (spent / total) : 0);
			positions[i] = section_start;
			spent += length_of(&steps[i]);
			held += steps[i].kind == WP_STEP_ACQUIRE;
			held -= held && steps[i].kind == WP_STEP_RELEASE;
		}
		done += iterations;
	}
	for (; first < program->n_steps; first++)
		positions[first] = done;
}
