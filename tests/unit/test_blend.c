/* Which changes of speed are spread over work that the samples cannot put in order. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "analysis/replay/blend.h"
#include "tests/support/analysed.h"
#include "tests/support/near.h"
#include "tests/support/openmp.h"

#define STEPS 5000
#define STEP_NS (130 * US)

/* Two threads each run `fast` or `other`, or spin, by chance. The hooks sum it all up as the work
 * of constructs of one kind. */
static struct wp_analysed mixed_work(enum wp_omp_construct_kind kind)
{
	struct wp_synth_team team = wp_team_new(2, MS);
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	wp_team_fork(&team);
	for (unsigned i = 0; i < 2; i++) {
		wp_team_step(&team, i, WP_OMP_FOLD, wp_omp_pack_member(team.member), WP_OMP_WORK,
		             WP_OMP_NOTHING);
		for (int step = 0; step < STEPS; step++) {
			int draw = g_rand_int_range(random, 0, 3);

			if (draw)
				wp_team_work(&team, i, STEP_NS, draw == 1 ? "fast" : "other");
			else
				wp_team_spin(&team, i, team.now[i] + STEP_NS);
		}
		wp_team_step(&team, i, WP_OMP_SUM, STEPS * STEP_NS * 2 / 3, WP_OMP_WORK, kind);
		wp_team_step(&team, i, WP_OMP_UNFOLD, 0, WP_OMP_WORK, WP_OMP_PARALLEL);
	}
	wp_team_join(&team);
	g_autoptr(WpSynth) synth = wp_team_finish(&team);
	return wp_analyse(wp_synth_reader(synth));
}

/* What becomes of the scale of `other`, if `fast` takes no time. */
static double scale_of_other(const struct wp_run *run, enum wp_blend blend)
{
	g_autofree double *scales = g_new(double, run->calls.n_nodes);
	double least = 1;

	for (uint32_t id = 0; id < run->calls.n_nodes; id++)
		scales[id] = !g_str_equal(wp_calls_function(&run->calls, id)->name, "fast");
	wp_blend_scales(run, blend, scales);
	for (uint32_t id = 0; id < run->calls.n_nodes; id++)
		if (g_str_equal(wp_calls_function(&run->calls, id)->name, "other"))
			least = MIN(least, scales[id]);
	return least;
}

static void functions_are_blended_only_in_tasks(void **state G_GNUC_UNUSED)
{
	g_auto(WpAnalysed) tasks = mixed_work(WP_OMP_TASK);
	g_auto(WpAnalysed) loop = mixed_work(WP_OMP_FOR);

	assert_near(scale_of_other(tasks.run, WP_BLEND_TASKS), 0.5, 0.1);
	assert_near(scale_of_other(loop.run, WP_BLEND_TASKS), 1, 1e-9);
	assert_near(scale_of_other(loop.run, WP_BLEND_SHORT_PHASES), 0.5, 0.1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(functions_are_blended_only_in_tasks),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
