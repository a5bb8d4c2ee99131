/* Forecasts from the steps of the OpenMP hooks, against answers on paper. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "analysis/model/openmp.h"
#include "tests/support/forecast.h"
#include "tests/support/openmp.h"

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

static struct wp_forecast region_of(uint64_t master_ms, uint64_t worker_ms, bool fixed)
{
	struct wp_synth_team team = wp_team_new(2, 10 * MS);

	team.cost_ns = MS;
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
	g_auto(WpForecast) even = region_of(40, 40, false), lone = region_of(40, 0, false);
	g_auto(WpForecast) fixed = region_of(40, 40, true);

	assert_ms(with_threads(&even, 8), 10 + 3 + 3 + 10);
	assert_ms(with_threads(&lone, 8), 10 + 3 + 3 + 40);
	assert_ms(with_threads(&fixed, 8), 10 + 3 + 2 + 40);
}

static double fold_ms(unsigned size, uint64_t held_ns, uint32_t threads)
{
	struct wp_synth_team team = wp_team_new(size, 10 * MS);

	wp_team_fork(&team);
	wp_team_join(&team);
	wp_team_fold(&team, 4, 32 * MS / size, 3 * MS, held_ns / size);
	g_auto(WpForecast) forecast = wp_forecast_of(wp_team_finish(&team));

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

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_dynamic_loop_shares_a_saving_and_ends_with_its_longest_chunk),
		cmocka_unit_test(another_schedule_cuts_the_loop_anew),
		cmocka_unit_test(a_lock_that_nobody_waited_for_limits_many_threads),
		cmocka_unit_test(tasks_keep_to_their_depend_clauses),
		cmocka_unit_test(hidden_loops_divide_but_master_blocks_and_fixed_teams_do_not),
		cmocka_unit_test(sums_are_enough_for_another_team),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
