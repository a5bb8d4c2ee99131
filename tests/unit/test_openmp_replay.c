/* Forecasts from the steps of the OpenMP hooks, against answers on paper. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "analysis/model/openmp.h"
#include "analysis/replay/scaling.h"
#include "analysis/replay/twins.h"
#include "tests/support/forecast.h"
#include "tests/support/openmp.h"
#include "tests/support/scene.h"

#define assert_ms(actual, expected) \
	assert_in_range((uint64_t)((actual)*100 + 0.5), (expected)*100 - 2, (expected)*100 + 2)

static double with_threads(struct wp_forecast *forecast, uint32_t threads)
{
	wp_scenario_set_threads(forecast->scenario, threads);
	return wp_forecast_ms(forecast);
}

/* 10 ms of serial code, and then a loop of `first` ms and `count` - 1 times `other`. */
static struct wp_forecast loop_of(unsigned size, unsigned count, uint64_t first, uint64_t other,
                                  uint64_t critical)
{
	struct wp_synth_team team = wp_team_new(size, 10 * MS);
	g_autofree uint64_t *items = g_new(uint64_t, count);

	for (unsigned i = 0; i < count; i++)
		items[i] = (i ? other : first) * MS;
	wp_team_fork(&team);
	wp_team_dynamic_loop(&team, items, count, critical * MS);
	wp_team_join(&team);
	return wp_forecast_of(wp_team_finish(&team));
}

static void
a_dynamic_loop_shares_a_saving_and_ends_with_its_longest_chunk(void **state G_GNUC_UNUSED)
{
	for (unsigned size = 1; size <= 2; size++) {
		g_auto(WpForecast) forecast = loop_of(size, 31, 40, 2, 0);

		assert_ms(with_threads(&forecast, 1), 110);
		assert_ms(with_threads(&forecast, 2), 60);
		assert_ms(with_threads(&forecast, 64), 50);
		wp_scenario_set_threads(forecast.scenario, 2);
		assert_ms(wp_forecast_speedup_ms(&forecast, "first_item", 2), 50);
	}
}

static void another_schedule_cuts_the_loop_anew(void **state G_GNUC_UNUSED)
{
	g_auto(WpForecast) forecast = loop_of(2, 30, 40, 2, 0);
	g_autofree bool *nodes = wp_forecast_nodes(&forecast, "solve");

	wp_scenario_set_schedule(forecast.scenario, nodes, WP_SCHEDULE_STATIC, 0, "static");
	assert_ms(wp_forecast_ms(&forecast), 10 + 40 + 14 * 2);
	wp_scenario_set_schedule(forecast.scenario, nodes, WP_SCHEDULE_DYNAMIC, 10, "dynamic,10");
	assert_ms(wp_forecast_ms(&forecast), 10 + 40 + 9 * 2);
}

static void a_lock_that_nobody_waited_for_limits_many_threads(void **state G_GNUC_UNUSED)
{
	g_auto(WpForecast) forecast = loop_of(1, 40, 4, 4, 1);

	assert_ms(with_threads(&forecast, 64), 10 + 4 + 40);
}

static void a_lock_has_its_constructs_name_and_can_be_uncontended(void **state G_GNUC_UNUSED)
{
	g_auto(WpForecast) alone = loop_of(1, 40, 4, 4, 1), pair = loop_of(2, 10, 1, 1, 4);
	g_autoptr(WpLocks) none = wp_locks_new(alone.analysed.run, alone.analysed.path, NULL);
	g_autoptr(WpLocks) locks = wp_locks_new(pair.analysed.run, pair.analysed.path, NULL);

	wp_scenario_set_threads(alone.scenario, 64);
	g_autoptr(WpPrediction) many = wp_forecast_predict(&alone, NULL);
	g_autofree char *name = wp_lock_name(alone.analysed.run, many->limits[0].object);

	assert_string_equal(name, "critical solve (app.c:19)");
	assert_int_equal(none->n_locks, 0);
	assert_int_equal(locks->n_locks, 1);
	wp_scenario_uncontend(pair.scenario, &locks->locks[0]);
	assert_ms(wp_forecast_ms(&pair), 10 + 25);
}

static void tasks_keep_to_their_depend_clauses(void **state G_GNUC_UNUSED)
{
	for (unsigned size = 1; size <= 2; size++) {
		struct wp_synth_team team = wp_team_new(size, 10 * MS);

		wp_team_fork(&team);
		wp_team_wavefront(&team, 3, 10 * MS);
		g_auto(WpForecast) forecast = wp_forecast_of(wp_team_finish(&team));

		assert_ms(with_threads(&forecast, 1), 100);
		assert_ms(with_threads(&forecast, 64), 60);
	}
}

static struct wp_forecast region_of(uint64_t master_ms, uint64_t worker_ms, bool fixed,
                                    uint64_t cost_ms)
{
	struct wp_synth_team team = wp_team_new(2, 10 * MS);

	team.cost_ns = cost_ms * MS;
	wp_team_fork(&team);
	wp_team_join(&team);
	team.member.fixed = fixed;
	wp_team_fork(&team);
	wp_team_work(&team, 0, master_ms * MS, "item");
	wp_team_work(&team, 1, worker_ms * MS, "item");
	wp_team_join(&team);
	return wp_forecast_of(wp_team_finish(&team));
}

/* Each region forks for 1 ms, and joins for 1 ms. Eight threads make the join cost twice that. */
static void hidden_loops_divide_but_master_blocks_and_fixed_teams_do_not(void **state G_GNUC_UNUSED)
{
	g_auto(WpForecast) even = region_of(40, 40, false, 1), lone = region_of(40, 0, false, 1);
	g_auto(WpForecast) fixed = region_of(40, 40, true, 1);

	assert_ms(with_threads(&even, 8), 10 + 3 + 3 + 10);
	assert_ms(with_threads(&lone, 8), 10 + 3 + 3 + 40);
	assert_ms(with_threads(&fixed, 8), 10 + 3 + 2 + 40);
}

/* How much longer the replay takes if a team's costs grow faster than the rule says. */
static double team_costs_doubt_ms(uint32_t threads)
{
	g_auto(WpForecast) forecast = region_of(40, 40, false, 1);
	const struct wp_variant doubted = {.pessimistic = WP_RULE_BIT(WP_RULE_TEAM_COSTS)};

	assert_false(wp_explains_by(&forecast, WP_RULE_TEAM_COSTS));
	wp_scenario_set_threads(forecast.scenario, threads);
	assert_true(wp_explains_by(&forecast, WP_RULE_TEAM_COSTS));
	g_autoptr(WpOutcome) usual = wp_simulate(forecast.graph, forecast.scenario, NULL);
	g_autoptr(WpOutcome) slow = wp_simulate(forecast.graph, forecast.scenario, &doubted);

	assert_true(slow->ns == usual->ns || (usual->doubts.pessimistic & doubted.pessimistic));
	return ((double)slow->ns - (double)usual->ns) / MS;
}

static void team_costs_are_doubted_only_for_another_team(void **state G_GNUC_UNUSED)
{
	assert_true(team_costs_doubt_ms(8) >= 1);
	assert_true(team_costs_doubt_ms(2) == 0);
}

static struct wp_forecast fold_of(unsigned size, uint64_t held_ns)
{
	struct wp_synth_team team = wp_team_new(size, 10 * MS);

	wp_team_fork(&team);
	wp_team_join(&team);
	wp_team_fold(&team, 4, 32 * MS / size, 3 * MS, held_ns / size);
	return wp_forecast_of(wp_team_finish(&team));
}

static double fold_ms(unsigned size, uint64_t held_ns, uint32_t threads)
{
	g_auto(WpForecast) forecast = fold_of(size, held_ns);

	return with_threads(&forecast, threads);
}

static void sums_are_enough_for_another_team(void **state G_GNUC_UNUSED)
{
	for (unsigned size = 1; size <= 2; size++) {
		assert_ms(fold_ms(size, 0, 3 - size), 10 + 4 * (3 + 32 / (3 - size)));
		assert_ms(fold_ms(size, 0, 16), 10 + 4 * (3 + 2));
		assert_ms(fold_ms(size, 8 * MS, 16), 10 + 4 * (3 + 8));
	}
}

/* The master has `block_ms` in a `single`. After that the members share 40 ms. */
static struct wp_forecast single_of(unsigned size, const char *options, uint64_t block_ms)
{
	struct wp_synth_team team = wp_team_new(size, 10 * MS);

	team.single_options = options;
	wp_team_fork(&team);
	wp_team_step(&team, 0, WP_OMP_SINGLE_BEGIN, 0, WP_OMP_WORK, WP_OMP_SINGLE);
	wp_team_work(&team, 0, block_ms * MS, "print");
	for (unsigned i = 0; i < size; i++)
		wp_team_work(&team, i, 40 * MS / size, "item");
	wp_team_join(&team);
	return wp_forecast_of(wp_team_finish(&team));
}

static struct wp_prediction *predict_threads(struct wp_forecast *forecast, uint32_t threads)
{
	wp_scenario_set_threads(forecast->scenario, threads);
	return wp_forecast_predict(forecast, NULL);
}

static void the_loop_behind_a_single_nowait_is_not_serial(void **state G_GNUC_UNUSED)
{
	for (unsigned size = 1; size <= 2; size++) {
		g_auto(WpForecast) brief = single_of(size, "{short}", 0);

		assert_ms(with_threads(&brief, 8), 10 + 5);
	}
	g_auto(WpForecast) pair = single_of(2, "{open}", 16), closed = single_of(1, "", 0);
	g_auto(WpForecast) alone = single_of(1, "{open}", 0);
	g_autoptr(WpPrediction) doubted = predict_threads(&alone, 8);

	assert_ms(with_threads(&pair, 8), 10 + 16);
	assert_ms(with_threads(&closed, 8), 10 + 40);
	assert_ms((double)doubted->predicted_ns / MS, 10 + 5);
	assert_true(doubted->high_ns >= 50 * MS);
}

static double four_tasks_ms(enum wp_omp_step creation)
{
	struct wp_synth_team team = wp_team_new(1, 10 * MS);

	wp_team_fork(&team);
	wp_team_step(&team, 0, WP_OMP_SINGLE_BEGIN, 0, WP_OMP_WORK, WP_OMP_SINGLE);
	for (int i = 0; i < 4; i++)
		wp_team_task(&team, creation, 10 * MS);
	wp_team_join(&team);
	g_auto(WpForecast) forecast = wp_forecast_of(wp_team_finish(&team));

	return with_threads(&forecast, 8);
}

static void an_undeferred_task_holds_up_its_creator(void **state G_GNUC_UNUSED)
{
	assert_ms(four_tasks_ms(WP_OMP_CREATE), 10 + 10);
	assert_ms(four_tasks_ms(WP_OMP_CREATE_UNDEFERRED), 10 + 40);
}

/* Of the region's 60 ms, another program takes 12, and the hooks 8. */
static void another_team_has_its_own_cpus_and_no_hooks(void **state G_GNUC_UNUSED)
{
	struct wp_synth_team team = wp_team_new(1, 10 * MS);

	wp_team_fork(&team);
	wp_team_work(&team, 0, 20 * MS, "item");
	wp_synth_block(team.synth, team.threads[0], team.now[0], WP_OFF_PREEMPTED, 0, "main;item");
	team.now[0] += 12 * MS;
	wp_team_work(&team, 0, 8 * MS, "libwallprof-hooks.so!tick");
	wp_team_work(&team, 0, 20 * MS, "item");
	wp_team_join(&team);
	g_auto(WpForecast) forecast = wp_forecast_of(wp_team_finish(&team));
	g_autoptr(WpPrediction) prediction = predict_threads(&forecast, 4);
	g_autofree char *notes = g_strjoinv(" ", prediction->notes);

	assert_in_range(prediction->predicted_ns, 20 * MS, 25 * MS + 10 * US);
	assert_non_null(strstr(notes, "to other programs"));
	assert_non_null(strstr(notes, "hooks took"));
	assert_ms(with_threads(&forecast, 1), 70);
}

static void sums_leave_out_the_time_of_another_program(void **state G_GNUC_UNUSED)
{
	struct wp_synth_team team = wp_team_new(1, 10 * MS);

	wp_team_fork(&team);
	wp_team_join(&team);
	team.member.region++;
	wp_team_step(&team, 0, WP_OMP_FOLD, wp_omp_pack_member(team.member), WP_OMP_WORK,
	             WP_OMP_PARALLEL);
	wp_team_work(&team, 0, 20 * MS, "item");
	wp_synth_block(team.synth, team.threads[0], team.now[0], WP_OFF_PREEMPTED, 0,
	               "main;libgomp.so.1!GOMP_parallel;solve._omp_fn.0;item");
	team.now[0] += 12 * MS;
	wp_team_work(&team, 0, 20 * MS, "item");
	wp_team_step(&team, 0, WP_OMP_SUM, 52 * MS, WP_OMP_WORK, WP_OMP_PARALLEL);
	wp_team_step(&team, 0, WP_OMP_UNFOLD, 0, WP_OMP_OUTSIDE, WP_OMP_PARALLEL);
	g_auto(WpForecast) forecast = wp_forecast_of(wp_team_finish(&team));

	assert_ms(with_threads(&forecast, 4), 10 + 10);
}

static void a_range_allows_for_work_that_slows_beside_other_work(void **state G_GNUC_UNUSED)
{
	g_auto(WpForecast) forecast = loop_of(2, 50, 2, 2, 0);
	g_autoptr(WpPrediction) fewer = predict_threads(&forecast, 1),
							same = predict_threads(&forecast, 2);

	assert_ms((double)fewer->low_ns / MS, 0.9 * 110);
	assert_ms((double)fewer->high_ns / MS, 1.1 * 110);
	assert_int_equal(same->low_ns, same->high_ns);

	/* Eight threads that took 22 ms may have been slowed by a tenth of what they gained. */
	g_auto(WpForecast) eight = loop_of(8, 48, 2, 2, 0);
	g_autoptr(WpPrediction) one = predict_threads(&eight, 1);

	assert_ms((double)one->low_ns / MS, 22 / (22 / 106.0 + 0.1 * 84 / 106));
}

static struct wp_forecast doacross(void)
{
	struct wp_synth_team team = wp_team_new(2, 10 * MS);

	wp_team_fork(&team);
	wp_team_dynamic_loop(&team, (uint64_t[]){MS, MS}, 2, 0);
	wp_team_join(&team);
	wp_team_fork(&team);
	wp_team_step(&team, 0, WP_OMP_DOACROSS, 0, WP_OMP_WORK, WP_OMP_PARALLEL);
	for (unsigned i = 0; i < team.size; i++)
		wp_team_work(&team, i, 40 * MS, "item");
	wp_team_join(&team);
	return wp_forecast_of(wp_team_finish(&team));
}

static void a_region_that_keeps_its_threads_widens_the_range(void **state G_GNUC_UNUSED)
{
	g_auto(WpForecast) forecast = doacross();
	g_autoptr(WpPrediction) prediction = predict_threads(&forecast, 8);

	assert_ms((double)prediction->predicted_ns / MS, 10 + 1 + 40);
	assert_ms((double)prediction->low_ns / MS, 10 + 1 + 10);
}

static enum wp_scaling_limit limit_at_most_cpus(struct wp_forecast forecast)
{
	struct wp_scaling scaling;

	assert_true(wp_scaling_compute(forecast.graph, &scaling, NULL));
	wp_forecast_clear(&forecast);
	return scaling.points[scaling.n_points - 1].limit;
}

static void the_scaling_table_names_each_limit(void **state G_GNUC_UNUSED)
{
	assert_int_equal(limit_at_most_cpus(loop_of(2, 31, 40, 2, 0)), WP_SCALING_LONGEST_TASK);
	assert_int_equal(limit_at_most_cpus(loop_of(2, 6, 20, 20, 0)), WP_SCALING_FEW_CHUNKS);
	assert_int_equal(limit_at_most_cpus(loop_of(1, 40, 4, 4, 1)), WP_SCALING_LOCK);
	assert_int_equal(limit_at_most_cpus(single_of(1, "", 0)), WP_SCALING_SERIAL);
	assert_int_equal(limit_at_most_cpus(fold_of(2, 8 * MS)), WP_SCALING_LOCK);
	assert_int_equal(limit_at_most_cpus(region_of(4, 4, false, 4)), WP_SCALING_OVERHEAD);
	assert_int_equal(limit_at_most_cpus(doacross()), WP_SCALING_KEPT_THREADS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_dynamic_loop_shares_a_saving_and_ends_with_its_longest_chunk),
		cmocka_unit_test(another_schedule_cuts_the_loop_anew),
		cmocka_unit_test(a_lock_that_nobody_waited_for_limits_many_threads),
		cmocka_unit_test(a_lock_has_its_constructs_name_and_can_be_uncontended),
		cmocka_unit_test(tasks_keep_to_their_depend_clauses),
		cmocka_unit_test(hidden_loops_divide_but_master_blocks_and_fixed_teams_do_not),
		cmocka_unit_test(team_costs_are_doubted_only_for_another_team),
		cmocka_unit_test(sums_are_enough_for_another_team),
		cmocka_unit_test(the_loop_behind_a_single_nowait_is_not_serial),
		cmocka_unit_test(an_undeferred_task_holds_up_its_creator),
		cmocka_unit_test(another_team_has_its_own_cpus_and_no_hooks),
		cmocka_unit_test(sums_leave_out_the_time_of_another_program),
		cmocka_unit_test(a_range_allows_for_work_that_slows_beside_other_work),
		cmocka_unit_test(a_region_that_keeps_its_threads_widens_the_range),
		cmocka_unit_test(the_scaling_table_names_each_limit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
