/* Pools that are inferred, work that is done for a caller, and the scaling table. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "tests/support/scene.h"

#include "analysis/replay/scaling.h"

#define TBB_WORKER "libc.so.6!start_thread;libtbb.so.12!0x100;"
#define TBB_CALLER "main;solve_step;libtbb.so.12!tbb::detail::r1::wait;"

static struct wp_prediction *speed_up(struct wp_forecast *f, const char *function, double factor)
{
	wp_scenario_speed_up_function(f->scenario, wp_forecast_function(f, function), factor);
	return wp_forecast_predict(f, NULL);
}

static double ms_of(const struct wp_prediction *prediction)
{
	return (double)prediction->predicted_ns / MS;
}

/* Thread 2 runs `big` for 72 ms and `small` until 90. Thread 3 runs `small` from `entry`. */
static struct wp_synth *two_workers(const char *entry, double second_ends)
{
	struct wp_synth *synth = wp_forecast_threads(3, 2);
	wp_scene_wait(synth, 1, 0, 90, 2, 0, WP_JOIN_STACK);
	wp_scene_work(synth, 2, 0, 72, "worker;big");
	wp_scene_work(synth, 2, 72, 90, "worker;small");
	wp_scene_work(synth, 3, 0, second_ends, entry);
	wp_scene_exit(synth, 3, second_ends, false);
	wp_scene_exit(synth, 2, 90, false);
	wp_scene_exit(synth, 1, 90, false);
	return synth;
}

static void workers_that_finish_together_share_a_saving(void **state G_GNUC_UNUSED)
{
	g_auto(WpForecast) f = wp_forecast_of(two_workers("worker;small", 90));
	assert_true(wp_explains_by(&f, WP_RULE_SHARED_QUEUE));
	g_autoptr(WpPrediction) big = speed_up(&f, "big", 2);
	assert_within_percent(ms_of(big), 72, 2);
	assert_true(big->high_ns >= 90 * MS); /* each may own a list */
	assert_within_percent(wp_forecast_speedup_ms(&f, "small", 2), 72, 2);

	wp_scenario_settle_pools(f.scenario, false);
	assert_within_percent(wp_forecast_speedup_ms(&f, "big", 2), 90, 1);
	wp_scenario_settle_pools(f.scenario, true);
	g_autoptr(WpPrediction) settled = speed_up(&f, "big", 2);
	assert_true(settled->high_ns < 76 * MS);

	wp_scenario_set_threads(f.scenario, 1);
	assert_within_percent(wp_forecast_ms(&f), 180, 1);
	wp_scenario_set_threads(f.scenario, 64);
	assert_within_percent(wp_forecast_ms(&f), 72, 2);
}

/* 20 samples of `setup`, and then a pool's 2000. */
static void few_samples_blur_only_their_own_part_of_a_gain(void **state G_GNUC_UNUSED)
{
	struct wp_synth *synth = wp_forecast_threads(2, 1);
	wp_scene_work(synth, 1, 0, 2, "main;setup");
	wp_scene_work(synth, 1, 2, 102, TBB_CALLER "item");
	wp_scene_wait(synth, 2, 0, 2, 1, 0, TBB_WORKER "libc.so.6!syscall");
	wp_scene_work(synth, 2, 2, 102, TBB_WORKER "item");
	wp_scene_exit(synth, 1, 102, false);
	g_auto(WpForecast) f = wp_forecast_of(synth);
	wp_scenario_set_threads(f.scenario, 20);
	g_autoptr(WpPrediction) prediction = speed_up(&f, "setup", 2);
	assert_in_range(prediction->predicted_ns, 11 * MS,
	                12 * MS); /* the last piece may be 1 ms late */
	assert_in_range(prediction->low_ns, 10 * MS, prediction->predicted_ns - 1);
}

static void a_worker_that_pauses_has_not_finished(void **state G_GNUC_UNUSED)
{
	struct wp_synth *synth = wp_forecast_threads(3, 2);
	wp_scene_wait(synth, 1, 0, 90, 2, 0, WP_JOIN_STACK);
	wp_scene_work(synth, 2, 0, 30, "worker;first");
	wp_scene_work(synth, 2, 30, 90, "worker;second");
	wp_scene_work(synth, 3, 0, 5, "worker;first");
	wp_scene_work(synth, 3, 5, 60, "worker;second");
	wp_scene_sleep(synth, 3, 60, 61, "worker" WP_SLEEP);
	wp_scene_work(synth, 3, 61, 90, "worker;second");
	wp_scene_exit(synth, 3, 90, false);
	wp_scene_exit(synth, 2, 90, false);
	wp_scene_exit(synth, 1, 90, false);
	g_auto(WpForecast) f = wp_forecast_of(synth);
	assert_within_percent(wp_forecast_speedup_ms(&f, "first", 10), 74.25, 2);
}

static void workers_that_finish_apart_keep_their_work(void **state G_GNUC_UNUSED)
{
	g_auto(WpForecast) f = wp_forecast_of(two_workers("worker;small", 80));
	g_autoptr(WpPrediction) big = speed_up(&f, "big", 4);
	assert_within_percent(ms_of(big), 80, 1);
	assert_true(big->low_ns < 68 * MS); /* but they may share it after all */
}

/* Three threads start in one wrapper. Two compress, and hand the third a block every 5 ms. */
static void a_pools_writer_is_none_of_its_workers(void **state G_GNUC_UNUSED)
{
	struct wp_synth *synth = wp_forecast_threads(4, 3);
	wp_scene_work(synth, 2, 0, 100, "start;compress");
	wp_scene_work(synth, 3, 0, 100, "start;compress");
	for (int at = 0; at < 100; at += 5) {
		wp_scene_wait(synth, 4, at ? at + 0.5 : 0, at + 5, 2, 0, "start;write" WP_COND_WAIT);
		wp_scene_work(synth, 4, at + 5, at + 5.5, "start;write");
	}
	wp_scene_wait(synth, 1, 0, 100.5, 4, 0, WP_JOIN_STACK);
	for (uint32_t thread = 4; thread > 0; thread--)
		wp_scene_exit(synth, thread, thread == 2 || thread == 3 ? 100.1 : 100.5, false);
	g_auto(WpForecast) f = wp_forecast_of(synth);
	assert_int_equal(WP_LAST(wp_model_of(f.analysed.run)->pools).size, 2);
	wp_scenario_set_threads(f.scenario, 8);
	wp_scenario_set_cpus(f.scenario, 9);
	assert_within_percent(wp_forecast_ms(&f), 27, 8);
}

static void threads_with_different_entries_are_no_pool(void **state G_GNUC_UNUSED)
{
	g_auto(WpForecast) f = wp_forecast_of(two_workers("logger;small", 90));
	assert_int_equal(wp_model_of(f.analysed.run)->pools.n, 1);
	assert_false(wp_explains_by(&f, WP_RULE_SHARED_QUEUE));
	assert_false(wp_explains_by(&f, WP_RULE_TASK_SIZE));
	g_autoptr(GError) error = NULL;
	wp_scenario_set_threads(f.scenario, 4);
	assert_null(wp_forecast_predict(&f, &error));
	assert_true(g_error_matches(error, WP_REPLAY_ERROR, WP_REPLAY_REFUSED));
}

/* Five rounds of 18 ms under oneTBB: one task of 12 ms, and 24 ms of short ones. */
static struct wp_synth *rounds(void)
{
	struct wp_synth *synth = wp_forecast_threads(2, 1);
	for (int round = 0; round < 5; round++) {
		wp_scene_work(synth, 2, 18 * round, 18 * round + 12, TBB_WORKER "long_task");
		wp_scene_work(synth, 2, 18 * round + 12, 18 * round + 18, TBB_WORKER "short_task");
	}
	wp_scene_work(synth, 1, 0, 90, TBB_CALLER "short_task");
	wp_scene_exit(synth, 1, 90, false);
	return synth;
}

static void a_known_runtime_shares_within_each_round(void **state G_GNUC_UNUSED)
{
	g_auto(WpForecast) f = wp_forecast_of(rounds());
	g_autoptr(WpPrediction) shorter = speed_up(&f, "long_task", 2);
	assert_within_percent(ms_of(shorter), 75, 3);
	assert_true(shorter->high_ns < 80 * MS);
	g_autoptr(WpPrediction) bound = speed_up(&f, "short_task", 8);
	assert_within_percent(ms_of(bound), 60, 3);
	assert_true(bound->low_ns < 45 * MS); /* there may be no rounds */
	assert_within_percent(wp_forecast_speedup_ms(&f, "solve_step", 2), 45, 2);

	struct wp_scaling scaling;
	assert_true(wp_scaling_compute(f.graph, &scaling, NULL));
	const struct wp_scaling_point *most = &scaling.points[scaling.n_points - 1];
	assert_true(scaling.resized && !most->extrapolated);
	assert_within_percent((double)most->ns / MS, 60, 3);
	assert_int_equal(most->function, wp_forecast_function(&f, "long_task"));
}

static void a_long_task_that_starts_alone_begins_a_round(void **state G_GNUC_UNUSED)
{
	g_auto(WpForecast) in_rounds = wp_forecast_of(rounds());
	assert_true(wp_rule_uses(&in_rounds, WP_RULE_TASK_ORDER) >= 4);

	/* Here no work comes before the long task. */
	g_auto(WpForecast) at_once = wp_forecast_of(two_workers("worker;small", 90));
	assert_int_equal(wp_rule_uses(&at_once, WP_RULE_TASK_ORDER), 0);
}

/* Under oneTBB, thread 2 runs `big` for 60 ms and `other` until 80. In each millisecond, thread 1
 * runs `small` for a fifth, and then `other`. */
static struct wp_synth *beside_big(const char *other)
{
	g_autofree char *in_worker = g_strconcat(TBB_WORKER, other, NULL);
	g_autofree char *in_caller = g_strconcat(TBB_CALLER, other, NULL);
	struct wp_synth *synth = wp_forecast_threads(2, 1);
	wp_scene_work(synth, 2, 0, 60, TBB_WORKER "big");
	wp_scene_work(synth, 2, 60, 80, in_worker);
	for (int at = 0; at < 80; at++) {
		wp_scene_work(synth, 1, at, at + 0.2, TBB_CALLER "small");
		wp_scene_work(synth, 1, at + 0.2, at + 1, in_caller);
	}
	wp_scene_exit(synth, 1, 80, false);
	return synth;
}

static void a_long_call_is_one_task_unless_others_run_it_too(void **state G_GNUC_UNUSED)
{
	g_auto(WpForecast) alone = wp_forecast_of(beside_big("tiny"));
	assert_true(wp_explains_by(&alone, WP_RULE_TASK_SIZE));
	wp_scenario_set_threads(alone.scenario, 16);
	assert_within_percent(wp_forecast_ms(&alone), 60, 3);

	g_auto(WpForecast) beside = wp_forecast_of(beside_big("big"));
	wp_scenario_set_threads(beside.scenario, 16);
	assert_near(wp_forecast_ms(&beside), 160.0 / 16, 1.25); /* the last piece may be that late */
}

/* Rounds of 1 ms are too short to be cut into tasks. In each, the worker runs `left` and sleeps. */
static void short_rounds_widen_the_range_to_sharing(void **state G_GNUC_UNUSED)
{
	struct wp_synth *synth = wp_forecast_threads(2, 1);
	wp_scene_work(synth, 1, 0, 100, TBB_CALLER "right");
	for (int round = 0; round < 100; round++) {
		wp_scene_work(synth, 2, round, round + 0.9, TBB_WORKER "left");
		wp_scene_wait(synth, 2, round + 0.9, round + 1, 1, 0, TBB_WORKER "libc.so.6!syscall");
	}
	wp_scene_exit(synth, 1, 100, false);
	g_auto(WpForecast) f = wp_forecast_of(synth);
	g_autoptr(WpPrediction) prediction = speed_up(&f, "left", 2);
	assert_within_percent(ms_of(prediction), 100, 1);
	assert_in_range(prediction->low_ns, 75 * MS, 82 * MS);
}

/* One long item beside eight short ones, which thread 3 reads from a pipe, or does not. */
static struct wp_synth *long_item(bool reads)
{
	struct wp_synth *synth = wp_forecast_threads(3, 2);
	uint32_t pipe = wp_synth_object(synth, WP_OBJECT_PIPE, 1, NULL);
	wp_scene_wait(synth, 1, 0, 140, 2, 0, WP_JOIN_STACK);
	wp_scene_work(synth, 2, 0, 140, "worker;large");
	wp_scene_work(synth, 3, 0, 80, "worker;little");
	for (uint64_t item = 1; reads && item < 8; item++)
		wp_synth_sync(synth, 3, item * 10 * MS, WP_SYNC_PIPE_READ, pipe, 1);
	wp_scene_exit(synth, 3, 80, false);
	wp_scene_exit(synth, 2, 140, false);
	wp_scene_exit(synth, 1, 140, false);
	return synth;
}

static void items_that_are_seen_to_be_taken_are_shared(void **state G_GNUC_UNUSED)
{
	g_auto(WpForecast) seen = wp_forecast_of(long_item(true));
	assert_within_percent(wp_forecast_speedup_ms(&seen, "large", 7), 50, 2);

	g_auto(WpForecast) unseen = wp_forecast_of(long_item(false));
	g_autoptr(WpPrediction) prediction = speed_up(&unseen, "large", 7);
	assert_within_percent(ms_of(prediction), 80, 1);
	assert_true(prediction->low_ns <= 51 * MS);
}

/* Under oneTBB, thread 2 runs `big` for 50 ms and `small` until 65. Thread 1 runs `small`, but is
 * seen to fetch a task at 20 and at 40 ms. With `naps` it sleeps there for a moment instead. */
static struct wp_synth *fetching(bool naps)
{
	struct wp_synth *synth = wp_forecast_threads(2, 1);
	wp_scene_work(synth, 2, 0, 50, TBB_WORKER "big");
	wp_scene_work(synth, 2, 50, 65, TBB_WORKER "small");
	for (int from = 0; from < 60; from += 20) {
		wp_scene_work(synth, 1, from ? from + 0.05 : 0, from + 19.95, TBB_CALLER "small");
		if (naps)
			wp_scene_sleep(synth, 1, from + 19.96, from + 20.05, TBB_CALLER "small" WP_SLEEP);
		else
			wp_scene_work(synth, 1, from + 19.95, from + 20.05, "main;solve_step");
	}
	wp_scene_work(synth, 1, 60.05, 65, TBB_CALLER "small");
	wp_scene_exit(synth, 1, 65, false);
	return synth;
}

static void a_moment_between_tasks_ends_no_round(void **state G_GNUC_UNUSED)
{
	for (int naps = 0; naps < 2; naps++) {
		g_auto(WpForecast) f = wp_forecast_of(fetching(naps));
		assert_within_percent(wp_forecast_speedup_ms(&f, "big", 5), 45, 3);
		assert_within_percent(wp_forecast_speedup_ms(&f, "small", 4), 50, 3);
	}
}

/* Both threads run `library`'s kernel, whose stacks are cut, while main is in solve_step. */
static double share_of_caller(const char *library)
{
	g_autofree char *call = g_strdup_printf("main;solve_step;%s!dgemm;%s!copy", library, library);
	g_autofree char *own =
		g_strdup_printf("libc.so.6!start_thread;%s!server;%s!copy", library, library);
	g_autofree char *kernel = g_strdup_printf("[cut];%s!kernel", library);
	struct wp_synth *synth = wp_forecast_threads(2, 1);
	for (int step = 0; step < 10; step++)
		for (uint32_t thread = 1; thread <= 2; thread++) {
			wp_scene_work(synth, thread, 10 * step, 10 * step + 1, thread == 1 ? call : own);
			wp_scene_work(synth, thread, 10 * step + 1, 10 * step + 10, kernel);
		}
	wp_scene_exit(synth, 1, 100, false);
	g_auto(WpForecast) f = wp_forecast_of(synth);
	return wp_analysed_cost(&f.analysed, "solve_step").cpu / f.analysed.profile->total[0].cpu;
}

static void a_call_owns_the_work_of_a_known_librarys_threads(void **state G_GNUC_UNUSED)
{
	assert_within_percent(share_of_caller("libopenblas.so.0"), 1, 1);
	assert_within_percent(share_of_caller("libcodec.so.0"), 0.05, 10);
}

/* Two processes spin at a barrier. The first brings 10 ms of `extra` to each, and both 10 of
 * `step`. */
static struct wp_scaling scaling_with(const char *extra)
{
	struct wp_synth *synth = wp_forecast_threads(2, 1);
	for (int round = 0; round < 10; round++) {
		wp_scene_work(synth, 1, 20 * round, 20 * round + 10, extra);
		wp_scene_work(synth, 1, 20 * round + 10, 20 * round + 20, "main;step");
		wp_scene_work(synth, 2, 20 * round, 20 * round + 10, "main;step");
		wp_scene_work(synth, 2, 20 * round + 10, 20 * round + 20, "main;libmpi.so.40!MPI_Barrier");
	}
	wp_scene_work(synth, 1, 200, 201, "main;libmpi.so.40!MPI_Finalize");
	wp_scene_work(synth, 2, 200, 201, "main;libmpi.so.40!MPI_Finalize");
	wp_scene_exit(synth, 1, 201, false);
	g_auto(WpForecast) f = wp_forecast_of(synth);
	struct wp_scaling scaling;
	assert_true(wp_scaling_compute(f.graph, &scaling, NULL));
	return scaling;
}

static void the_scaling_table_leaves_out_spinning_and_knows_serial_code(void **state G_GNUC_UNUSED)
{
	struct wp_scaling serial = scaling_with("main;write_output");
	assert_within_percent((double)serial.points[0].ns / MS, 302, 1);
	assert_within_percent(serial.serial_fraction, 1 / 3.0, 3);
	assert_int_equal(serial.points[serial.n_points - 1].limit, WP_SCALING_SERIAL);

	assert_within_percent(scaling_with("main;write_output;step").serial_fraction, 1 / 3.0, 3);

	assert_true(scaling_with("main;step").serial_fraction < 0.02);
}

static void the_scaling_table_promises_no_more_than_a_lock_allows(void **state G_GNUC_UNUSED)
{
	g_auto(WpForecast) f = wp_forecast_of(wp_forecast_mutex(50));
	struct wp_scaling scaling;
	assert_true(wp_scaling_compute(f.graph, &scaling, NULL));
	assert_true(scaling.points[scaling.n_points - 1].ns >= 495 * MS);
	assert_int_equal(scaling.points[scaling.n_points - 1].limit, WP_SCALING_LOCK);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(workers_that_finish_together_share_a_saving),
		cmocka_unit_test(few_samples_blur_only_their_own_part_of_a_gain),
		cmocka_unit_test(a_worker_that_pauses_has_not_finished),
		cmocka_unit_test(workers_that_finish_apart_keep_their_work),
		cmocka_unit_test(a_pools_writer_is_none_of_its_workers),
		cmocka_unit_test(threads_with_different_entries_are_no_pool),
		cmocka_unit_test(a_known_runtime_shares_within_each_round),
		cmocka_unit_test(a_long_task_that_starts_alone_begins_a_round),
		cmocka_unit_test(a_long_call_is_one_task_unless_others_run_it_too),
		cmocka_unit_test(short_rounds_widen_the_range_to_sharing),
		cmocka_unit_test(items_that_are_seen_to_be_taken_are_shared),
		cmocka_unit_test(a_moment_between_tasks_ends_no_round),
		cmocka_unit_test(a_call_owns_the_work_of_a_known_librarys_threads),
		cmocka_unit_test(the_scaling_table_leaves_out_spinning_and_knows_serial_code),
		cmocka_unit_test(the_scaling_table_promises_no_more_than_a_lock_allows),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
