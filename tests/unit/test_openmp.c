/* What the steps of the OpenMP hooks become: constructs, edges and slices. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "analysis/model/openmp.h"
#include "tests/support/analysed.h"
#include "tests/support/near.h"
#include "tests/support/openmp.h"

static struct wp_analysed analyse(struct wp_synth_team *team)
{
	g_autoptr(WpSynth) synth = wp_team_finish(team);

	return wp_analyse(wp_synth_reader(synth));
}

static const struct wp_omp_construct *construct_of(const struct wp_run *run,
                                                   enum wp_omp_construct_kind kind)
{
	WP_EACH (construct, run->openmp->constructs)
		if (construct->kind == kind)
			return construct;
	fail_msg("no %s", wp_omp_kind_name(kind));
	return NULL;
}

/*     master:  first_item 11  update 2  item 1  wait 1  update 2
 *     worker:  item 12     wait 1       update 2        idle 2 */
static void a_loop_has_its_work_its_lock_wait_and_its_imbalance(void **state G_GNUC_UNUSED)
{
	struct wp_synth_team team = wp_team_new(2, 10 * MS);

	team.cost_ns = 5 * US;
	wp_team_fork(&team);
	wp_team_dynamic_loop(&team, (uint64_t[]){11 * MS, 12 * MS, MS}, 3, 2 * MS);
	wp_team_join(&team);
	g_auto(WpAnalysed) analysed = analyse(&team);
	const struct wp_omp_construct *region = construct_of(analysed.run, WP_OMP_PARALLEL);
	const struct wp_omp_construct *loop = construct_of(analysed.run, WP_OMP_FOR);
	const struct wp_omp_construct *critical = construct_of(analysed.run, WP_OMP_CRITICAL);

	assert_string_equal(region->function, "solve");
	assert_int_equal(region->line, 10);
	assert_int_equal(region->length_ns, 17 * MS + 10 * US);
	assert_int_equal(region->work_ns, 30 * MS);
	assert_int_equal(region->lock_wait_ns, 2 * MS);
	assert_int_equal(region->imbalance_ns, 2 * MS);
	assert_int_equal(region->overhead_ns, 20 * US);
	assert_int_equal(loop->calls, 1);
	assert_int_equal(loop->chunks, 3);
	assert_int_equal(loop->imbalance_ns, 2 * MS);
	assert_int_equal(critical->calls, 3);
	assert_int_equal(critical->length_ns, 6 * MS);
	assert_int_equal(critical->lock_wait_ns, 2 * MS);
	assert_int_equal(analysed.run->quality.inferred_edges, 0);
}

static void the_path_follows_the_late_thread_exactly(void **state G_GNUC_UNUSED)
{
	struct wp_synth_team team = wp_team_new(2, 10 * MS);

	wp_team_fork(&team);
	for (unsigned step = 0; step < 4; step++) {
		wp_team_work(&team, step % 2, 2500 * US, "heavy");
		wp_team_work(&team, 1 - step % 2, 1500 * US, "light");
		wp_team_barrier(&team);
	}
	wp_team_join(&team);
	g_auto(WpAnalysed) analysed = analyse(&team);

	assert_near(wp_analysed_cost(&analysed, "heavy").path, 10 * MS, 1);
	assert_near(wp_analysed_cost(&analysed, "light").path, 0, 1);
	assert_int_equal(analysed.run->quality.observed_edges, 1 + 4); /* the fork too */
	assert_int_equal(analysed.run->quality.inferred_edges, 0);
	assert_int_equal(construct_of(analysed.run, WP_OMP_BARRIER)->calls, 4);
	assert_int_equal(construct_of(analysed.run, WP_OMP_BARRIER)->imbalance_ns, 4 * MS);
}

static void the_span_of_tasks_is_the_same_in_any_team(void **state G_GNUC_UNUSED)
{
	for (unsigned size = 1; size <= 3; size++) {
		struct wp_synth_team team = wp_team_new(size, MS);

		wp_team_fork(&team);
		wp_team_wavefront(&team, 4, 10 * MS);
		g_auto(WpAnalysed) analysed = analyse(&team);

		assert_int_equal(construct_of(analysed.run, WP_OMP_TASK)->calls, 16);
		assert_int_equal(construct_of(analysed.run, WP_OMP_TASK)->work_ns, 160 * MS);
		assert_int_equal(construct_of(analysed.run, WP_OMP_PARALLEL)->span_ns, 70 * MS + US);
	}
}

static void a_fold_adds_to_the_exact_calls(void **state G_GNUC_UNUSED)
{
	struct wp_synth_team team = wp_team_new(2, MS);

	team.cost_ns = 2 * US;
	wp_team_fork(&team);
	wp_team_work(&team, 0, 20 * US, "item");
	wp_team_work(&team, 1, 20 * US, "item");
	wp_team_join(&team);
	wp_team_fold(&team, 999, 20 * US, 7 * US, 0);
	g_auto(WpAnalysed) analysed = analyse(&team);
	const struct wp_omp_construct *region = construct_of(analysed.run, WP_OMP_PARALLEL);

	assert_int_equal(region->calls, 1000);
	assert_int_equal(region->length_ns, 24 * MS);
	assert_int_equal(region->work_ns, 40 * MS);
	assert_int_equal(region->summed_ns, 40 * MS - 40 * US);
	assert_int_equal(region->overhead_ns, 8 * MS);
	assert_int_equal(region->imbalance_ns, 0);
}

static void a_phase_that_lacks_a_member_is_left_to_sampling(void **state G_GNUC_UNUSED)
{
	struct wp_synth_team team = wp_team_new(2, MS);

	team.member.size = 3;
	wp_team_fork(&team);
	wp_team_work(&team, 1, 20 * MS, "item");
	wp_team_join(&team);
	wp_team_work(&team, 0, 2 * MS, "after");
	g_auto(WpAnalysed) analysed = analyse(&team);

	assert_int_equal(construct_of(analysed.run, WP_OMP_PARALLEL)->calls, 0);
	assert_int_equal(analysed.run->quality.observed_edges, 1); /* the fork */
	assert_int_equal(analysed.run->quality.inferred_edges, 1);
}

static void slices_nest(void **state G_GNUC_UNUSED)
{
	struct wp_synth_team team = wp_team_new(1, MS);
	g_auto(wp_omp_slices) slices = {0};
	g_autoptr(GString) text = g_string_new(NULL);

	wp_team_fork(&team);
	wp_team_dynamic_loop(&team, (uint64_t[]){2 * MS, 3 * MS}, 2, MS);
	wp_team_join(&team);
	wp_team_fold(&team, 10, 100 * US, 0, 0);
	g_auto(WpAnalysed) analysed = analyse(&team);

	wp_omp_list_slices(analysed.run, 1, &slices);
	WP_EACH (slice, slices) {
		g_autofree char *label = wp_omp_label(analysed.run->openmp, slice->construct);

		g_string_append_printf(text, "%u %s %d-%d\n", slice->depth, label, (int)(slice->start / MS),
		                       (int)(slice->end / MS));
	}
	assert_string_equal(text->str, "0 parallel solve (app.c:10) 1-8\n"
	                               "1 for solve (app.c:13) 1-4\n"
	                               "2 critical solve (app.c:19) 3-4\n"
	                               "1 for solve (app.c:13) 4-8\n"
	                               "2 critical solve (app.c:19) 7-8\n"
	                               "0 short regions or tasks 8-9\n");
}

static const char *name_at(const struct wp_run *run, uint64_t time, unsigned up)
{
	uint32_t node = wp_span_at(run, 1, time)->stack;

	while (up--)
		node = run->calls.nodes[node].parent;
	return wp_calls_function(&run->calls, node)->name;
}

static void frames_are_named_by_what_they_do(void **state G_GNUC_UNUSED)
{
	g_autoptr(WpSynth) synth = wp_synth_new(1);
	uint32_t main = wp_synth_process(synth, 0, 0, "app");

	wp_synth_run(synth, main, 0, 0, 5 * MS,
	             "main{callee=GOMP_critical_start};libwallprof-hooks.so!GOMP_critical_start;"
	             "libgomp.so.1!0x400{pause}");
	wp_synth_run(synth, main, 0, 5 * MS, 10 * MS,
	             "main{callee=GOMP_barrier};libgomp.so.1!0x200{pause}");
	/* `assemble` jumped to the runtime. */
	wp_synth_run(synth, main, 0, 10 * MS, 15 * MS,
	             "main;libwallprof-hooks.so!GOMP_parallel;libgomp.so.1!GOMP_parallel;"
	             "libwallprof-hooks.so!run_member;assemble._omp_fn.0");
	/* A task that another function created. */
	wp_synth_run(synth, main, 0, 15 * MS, 20 * MS,
	             "main{callee=GOMP_parallel};libgomp.so.1!GOMP_parallel;spawn._omp_fn.0");
	wp_synth_exit(synth, main, 20 * MS);
	g_auto(WpAnalysed) analysed = wp_analyse(wp_synth_reader(synth));

	assert_string_equal(name_at(analysed.run, 2 * MS, 0), "lock spin");
	assert_string_equal(name_at(analysed.run, 2 * MS, 1), "GOMP_critical_start");
	assert_string_equal(name_at(analysed.run, 2 * MS, 2), "main");
	assert_string_equal(name_at(analysed.run, 7 * MS, 0), "barrier spin");
	assert_string_equal(name_at(analysed.run, 12 * MS, 1), "GOMP_parallel");
	assert_string_equal(name_at(analysed.run, 12 * MS, 2), "assemble");
	assert_string_equal(name_at(analysed.run, 12 * MS, 3), "main");
	assert_string_equal(name_at(analysed.run, 17 * MS, 2), "main");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_loop_has_its_work_its_lock_wait_and_its_imbalance),
		cmocka_unit_test(the_path_follows_the_late_thread_exactly),
		cmocka_unit_test(the_span_of_tasks_is_the_same_in_any_team),
		cmocka_unit_test(a_fold_adds_to_the_exact_calls),
		cmocka_unit_test(a_phase_that_lacks_a_member_is_left_to_sampling),
		cmocka_unit_test(slices_nest),
		cmocka_unit_test(frames_are_named_by_what_they_do),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
