/* Chains, slack and forecasts of small builds whose answers are known. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "analysis/infer/builds/builds.h"
#include "analysis/replay/replay.h"
#include "analysis/summary/slack.h"
#include "tests/support/analysed.h"
#include "tests/support/build.h"
#include "tests/support/near.h"
#include "tests/support/scene.h"

#define assert_ms(ns, expected) assert_near((double)(ns) / MS, expected, 0.01)

typedef struct build {
	struct wp_analysed analysed;
	struct wp_builds *builds;
	struct wp_slack *slack;
} Build;

static struct build build_of(const char *command, const struct wp_planned_job *plan)
{
	g_autoptr(WpSynth) synth = wp_synth_build(command, plan);
	struct build build = {.analysed = wp_analyse(wp_synth_reader(synth))};

	build.builds = wp_builds_new(build.analysed.run);
	build.slack = wp_slack_new(build.builds);
	return build;
}

static void build_clear(struct build *build)
{
	wp_slack_free(build->slack);
	wp_builds_free(build->builds);
	wp_analysed_clear(&build->analysed);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Build, build_clear)

static char *command_of(const struct build *build, const struct wp_target_slack *row)
{
	return wp_run_command_line(
		build->analysed.run,
		wp_target_command(build->builds, &build->builds->targets.at[row->target]));
}

static void assert_chain(const struct build *build, const char *commands, double ms)
{
	g_autoptr(GString) found = g_string_new(NULL);

	WP_EACH (row, build->slack->chain) {
		g_autofree char *command = command_of(build, row);

		g_string_append_printf(found, "%s%s", found->len ? " " : "", command + strlen("cc "));
	}
	assert_string_equal(found->str, commands);
	assert_ms(build->slack->chain_ns, ms);
}

static struct wp_target_slack row_of(const struct build *build, const char *command)
{
	WP_EACH (row, build->slack->targets) {
		g_autofree char *own = command_of(build, row);

		if (g_str_equal(own, command))
			return *row;
	}
	g_error("no target ran %s", command);
}

/* With two slots, the chain gen, table, app hides among the parts. */
static const struct wp_planned_job hidden_chain[] = {{"gen", 0, 100, "", NULL, 0},
                                                     {"p1", 0, 60, "", NULL, 0},
                                                     {"p2", 60, 130, "", NULL, 0},
                                                     {"table", 100, 200, "gen", NULL, 0},
                                                     {"p3", 130, 180, "", NULL, 0},
                                                     {"app", 200, 210, "table p1 p2 p3", NULL, 0},
                                                     {0}};
static const struct wp_planned_job no_graph[] = {{"gen", 0, 100, NULL, NULL, 0},
                                                 {"p1", 0, 60, NULL, NULL, 0},
                                                 {"p2", 60, 130, NULL, NULL, 0},
                                                 {"table", 100, 200, NULL, NULL, 0},
                                                 {"p3", 130, 180, NULL, NULL, 0},
                                                 {"app", 200, 210, NULL, NULL, 0},
                                                 {0}};
static const struct wp_planned_job library[] = {{"l1", 0, 50, "", NULL, 0},
                                                {"l2", 50, 90, "", NULL, 0},
                                                {"ar", 90, 100, "l1 l2", NULL, 0},
                                                {0}};
static const struct wp_planned_job tool[] = {
	{"t1", 0, 70, "", NULL, 0}, {"t2", 70, 110, "", NULL, 0}, {0}};
static const struct wp_planned_job recursive[] = {{"lib", 0, 100, "", library, 0},
                                                  {"tool", 0, 110, "", tool, 0},
                                                  {"app", 100, 130, "lib", NULL, 0},
                                                  {0}};

static void the_graph_gives_the_chain_and_the_slack(void **state G_GNUC_UNUSED)
{
	g_auto(Build) build = build_of("ninja", hidden_chain);

	assert_chain(&build, "gen table app", 210);
	assert_ms(build.slack->work_ns, 390);
	assert_int_equal(build.slack->slots, 2);
	assert_int_equal(build.slack->slots_needed, 4);
	assert_int_equal(build.slack->declared, 6);
	assert_ms(row_of(&build, "cc table").slack_ns, 0);
	assert_ms(row_of(&build, "cc p3").slack_ns, 150);
	assert_ms(row_of(&build, "cc p3").queued_ns, 130);
}

static void without_a_graph_only_a_stall_shows_a_need(void **state G_GNUC_UNUSED)
{
	g_auto(Build) build = build_of("make -j 2", no_graph);

	assert_chain(&build, "gen app", 110);
	assert_int_equal(build.slack->declared, 0);
}

static void a_slot_that_was_never_used_makes_every_wait_a_stall(void **state G_GNUC_UNUSED)
{
	g_auto(Build) build = build_of("make --jobs=3", no_graph);

	assert_chain(&build, "gen table app", 210);
}

static void a_chain_goes_through_sub_makes(void **state G_GNUC_UNUSED)
{
	g_auto(Build) build = build_of("make", recursive);

	assert_chain(&build, "l1 ar app", 90);
	assert_int_equal(build.slack->slots, 2);
	assert_int_equal(build.slack->targets.n, 6);
	assert_ms(row_of(&build, "cc l2").slack_ns, 10);
	assert_ms(row_of(&build, "cc t2").slack_ns, 20 + 30);
}

static void a_pool_holds_its_targets_back(void **state G_GNUC_UNUSED)
{
	g_auto(Build) build = build_of(
		"ninja -j8",
		(struct wp_planned_job[]){
			{"a", 0, 50, "", NULL, 2}, {"b", 0, 30, "", NULL, 2}, {"c", 30, 70, "", NULL, 2}, {0}});

	assert_chain(&build, "b c", 70);
}

static void a_need_that_the_run_broke_is_dropped(void **state G_GNUC_UNUSED)
{
	g_auto(Build) build = build_of(
		"ninja",
		(struct wp_planned_job[]){{"a", 0, 50, "", NULL, 0}, {"b", 0, 30, "a", NULL, 0}, {0}});

	assert_chain(&build, "a", 50);
}

static void another_program_is_no_build(void **state G_GNUC_UNUSED)
{
	g_auto(Build) build = build_of("xargs", hidden_chain);

	assert_int_equal(build.slack->targets.n, 0);
}

static struct wp_prediction *with_jobs(const char *command, const struct wp_planned_job *plan,
                                       uint32_t jobs)
{
	g_auto(Build) build = build_of(command, plan);
	g_autoptr(WpGraph) graph = wp_graph_new(build.analysed.run);
	g_autoptr(WpScenario) scenario = wp_scenario_new(build.analysed.run);

	wp_scenario_set_jobs(scenario, jobs);
	struct wp_prediction *prediction = wp_predict(graph, scenario, NULL);
	assert_non_null(prediction);
	assert_ms(prediction->replayed_ns, (double)prediction->wall_ns / MS);
	return prediction;
}

static void assert_forecast(const char *command, const struct wp_planned_job *plan, uint32_t jobs,
                            double ms)
{
	g_autoptr(WpPrediction) prediction = with_jobs(command, plan, jobs);

	assert_ms(prediction->predicted_ns, ms);
}

static void forecasts_follow_the_graph(void **state G_GNUC_UNUSED)
{
	static const struct wp_planned_job serial[] = {
		{"a", 0, 50, "", NULL, 0}, {"b", 50, 80, "", NULL, 0}, {"c", 80, 90, "a b", NULL, 0}, {0}};

	assert_forecast("ninja", hidden_chain, 1, 390);
	assert_forecast("ninja", hidden_chain, 16, 210);
	assert_forecast("make -j1", serial, 2, 60);
}

static void without_a_graph_the_range_holds_the_hidden_chain(void **state G_GNUC_UNUSED)
{
	g_autoptr(WpPrediction) prediction = with_jobs("ninja", no_graph, 16);

	assert_ms(prediction->predicted_ns, 110);
	assert_true(prediction->high_ns >= 210 * MS);
	assert_forecast("ninja", no_graph, 1, 390);
}

static bool guesses_at_stalls(const char *command, const struct wp_planned_job *plan)
{
	g_auto(WpForecast) forecast = wp_forecast_of(wp_synth_build(command, plan));

	return wp_explains_by(&forecast, WP_RULE_BUILD_STALL);
}

static void a_stall_is_a_guess_only_without_a_graph(void **state G_GNUC_UNUSED)
{
	assert_true(guesses_at_stalls("make -j2", no_graph));
	assert_false(guesses_at_stalls("make -j2", hidden_chain));
}

static void a_limit_on_the_load_puts_stalls_in_doubt(void **state G_GNUC_UNUSED)
{
	g_autoptr(WpPrediction) unlimited = with_jobs("make -j", no_graph, 16);
	g_autoptr(WpPrediction) limited = with_jobs("make -j -l 2", no_graph, 16);

	assert_ms(unlimited->low_ns, 210);
	assert_ms(limited->predicted_ns, 210);
	assert_ms(limited->low_ns, 100);
}

static void the_threads_of_cargo_are_jobs_in_slots(void **state G_GNUC_UNUSED)
{
	g_autoptr(WpPrediction) prediction = with_jobs("cargo build -j2", no_graph, 16);

	assert_ms(prediction->predicted_ns, 110);
	assert_true(prediction->high_ns >= 210 * MS);
	assert_forecast("cargo build -j2", no_graph, 1, 390);
}

static void sub_makes_share_their_slots(void **state G_GNUC_UNUSED)
{
	static const struct wp_planned_job plan[] = {{"lib", 0, 100, "", library, 0},
	                                             {"tool", 0, 110, "", tool, 0},
	                                             {"app", 110, 140, "lib tool", NULL, 0},
	                                             {0}};

	assert_forecast("make", plan, 1, 240);
	assert_forecast("make", plan, 16, 100);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_graph_gives_the_chain_and_the_slack),
		cmocka_unit_test(without_a_graph_only_a_stall_shows_a_need),
		cmocka_unit_test(a_slot_that_was_never_used_makes_every_wait_a_stall),
		cmocka_unit_test(a_chain_goes_through_sub_makes),
		cmocka_unit_test(a_pool_holds_its_targets_back),
		cmocka_unit_test(a_need_that_the_run_broke_is_dropped),
		cmocka_unit_test(another_program_is_no_build),
		cmocka_unit_test(forecasts_follow_the_graph),
		cmocka_unit_test(without_a_graph_the_range_holds_the_hidden_chain),
		cmocka_unit_test(a_stall_is_a_guess_only_without_a_graph),
		cmocka_unit_test(a_limit_on_the_load_puts_stalls_in_doubt),
		cmocka_unit_test(the_threads_of_cargo_are_jobs_in_slots),
		cmocka_unit_test(sub_makes_share_their_slots),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
