/* Predictions for small runs, each with one kind of dependency, whose answers are known. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "analysis/replay/graph.h"
#include "analysis/replay/scaling.h"
#include "tests/support/forecast.h"
#include "tests/support/generator.h"
#include "tests/support/near.h"

#define COND_WAIT ";libc.so.6!pthread_cond_wait"
/* Where one function ends and the next begins is only known to the sampling period. */
#define assert_about(ms, expected) assert_near(ms, expected, (expected) / 100.0)

static void a_runner_up_limits_the_gain(void **state G_GNUC_UNUSED)
{
	struct wp_synth *synth = wp_forecast_threads(2, 1);
	wp_synth_run(synth, 1, 0, 0, 90 * MS, "main;shorter");
	wp_synth_block(synth, 1, 90 * MS, WP_OFF_FUTEX, 0, WP_JOIN_STACK);
	wp_synth_run(synth, 2, 1, 0, 100 * MS, "work;longer");
	wp_synth_wake(synth, 100 * MS, 2, 1);
	wp_synth_exit(synth, 2, 100 * MS);
	wp_synth_run(synth, 1, 0, 100 * MS, 110 * MS, "main;print");
	wp_synth_exit(synth, 1, 110 * MS);
	g_auto(WpForecast) f = wp_forecast_of(synth);

	assert_about(wp_forecast_speedup_ms(&f, "shorter", 2), 110);
	assert_about(wp_forecast_speedup_ms(&f, "shorter", 0.5), 190);
	wp_scenario_set_cpus(f.scenario, 1);
	assert_about(wp_forecast_ms(&f), 200);
	wp_scenario_speed_up_function(f.scenario, wp_forecast_function(&f, "longer"), INFINITY);
	g_autoptr(WpPrediction) prediction = wp_forecast_predict(&f, NULL);
	assert_int_equal(prediction->predicted_ns, 100 * MS);
	assert_int_equal(prediction->limits[0].function, wp_forecast_function(&f, "shorter"));
	assert_int_equal(prediction->limits[0].ns, 90 * MS);
}

static void faster_code_may_gain_more_than_its_replay(void **state G_GNUC_UNUSED)
{
	struct wp_synth *synth = wp_forecast_threads(1, 0);
	wp_synth_run(synth, 1, 0, 0, 1000 * MS, "main;solve");
	wp_synth_exit(synth, 1, 1000 * MS);
	g_auto(WpForecast) f = wp_forecast_of(synth);

	/* The samples alone leave 10 ms of doubt each way. */
	wp_scenario_speed_up_function(f.scenario, wp_forecast_function(&f, "solve"), 2);
	g_autoptr(WpPrediction) faster = wp_forecast_predict(&f, NULL);
	assert_about((double)faster->low_ns / MS, 440);
	assert_about((double)faster->high_ns / MS, 510);
	wp_scenario_speed_up_function(f.scenario, wp_forecast_function(&f, "solve"), 2.0 / 3);
	g_autoptr(WpPrediction) slower = wp_forecast_predict(&f, NULL);
	assert_about((double)slower->low_ns / MS, 1490);
}

static void a_finished_thread_is_joined_where_its_creator_moves_on(void **state G_GNUC_UNUSED)
{
	struct wp_synth *synth = wp_forecast_threads(2, 1);
	wp_synth_run(synth, 2, 1, 0, 60 * MS, "work;shorter");
	wp_synth_exit(synth, 2, 60 * MS);
	wp_synth_run(synth, 1, 0, 0, 100 * MS, "main;longer");
	wp_synth_run(synth, 1, 0, 100 * MS, 130 * MS, "main;merge");
	wp_synth_exit(synth, 1, 130 * MS);
	g_auto(WpForecast) f = wp_forecast_of(synth);

	wp_scenario_speed_up_function(f.scenario, wp_forecast_function(&f, "longer"), 4);
	g_autoptr(WpPrediction) prediction = wp_forecast_predict(&f, NULL);
	assert_about((double)prediction->predicted_ns / MS, 90);
	assert_true(prediction->low_ns <= 55 * MS); /* it might have been detached */
}

static void the_last_thread_at_a_barrier_needs_the_others(void **state G_GNUC_UNUSED)
{
	const char *const kinds[][2] = {
		{"body@a.c:5;libc.so.6!pthread_barrier_wait", NULL},
		{"body@a.c:5;meet" COND_WAIT, "body@a.c:5;meet;libc.so.6!pthread_cond_broadcast"},
	};
	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
		g_auto(WpForecast) f = wp_forecast_of(wp_forecast_barriers(kinds[i][0], kinds[i][1]));
		assert_about(wp_forecast_speedup_ms(&f, "heavy", 4), 150);
		assert_about(wp_forecast_speedup_ms(&f, "light", 2), 250);
		g_autofree bool *body = wp_forecast_nodes(&f, "body");
		wp_scenario_balance(f.scenario, body, "balanced");
		assert_about(wp_forecast_ms(&f), 200);
	}
}

/* The worker spins from the end of its part to the next region, so no edge leads to the master. */
static void a_master_needs_its_workers_where_it_leaves_a_region(void **state G_GNUC_UNUSED)
{
	struct wp_synth *synth = wp_forecast_threads(2, 1);
	for (uint64_t at = 0; at < 400 * MS; at += 40 * MS) {
		wp_synth_run(synth, 1, 0, at, at + 20 * MS,
		             "main@a.c:9{callee=GOMP_parallel};libgomp.so.1!GOMP_parallel;body;heavy");
		wp_synth_run(synth, 1, 0, at + 20 * MS, at + 40 * MS, "main@a.c:12;setup");
		wp_synth_run(synth, 2, 1, at, at + 10 * MS,
		             "libc.so.6!start_thread;libgomp.so.1!0x100;body;light");
		wp_synth_run(synth, 2, 1, at + 10 * MS, at + 40 * MS,
		             "libc.so.6!start_thread;libgomp.so.1!0x100;libgomp.so.1!0x200{pause}");
	}
	wp_synth_exit(synth, 1, 400 * MS);
	g_auto(WpForecast) f = wp_forecast_of(synth);

	/* The last region has no edge after it to show that anyone waited. */
	assert_near(wp_forecast_speedup_ms(&f, "heavy", 10), 300, 10);
	assert_about(wp_forecast_speedup_ms(&f, "setup", 2), 300);
	g_autofree bool *setup = wp_forecast_nodes(&f, "setup");
	wp_scenario_parallelize(f.scenario, setup, 8, "parallel");
	assert_about(wp_forecast_ms(&f), 300);
}

static void a_pool_is_gathered_whole(void **state G_GNUC_UNUSED)
{
	struct wp_synth *synth = wp_forecast_threads(3, 2);
	for (uint64_t at = 0; at < 300 * MS; at += 30 * MS) {
		wp_synth_run(synth, 1, 0, at, at + 10 * MS, "main;plan");
		for (uint32_t worker = 2; worker <= 3; worker++) {
			uint64_t end = at + (worker == 2 ? 30 : 25) * MS;
			if (at == 0) {
				wp_synth_run(synth, worker, worker - 1, 0, 0, "work");
				wp_synth_block(synth, worker, 0, WP_OFF_FUTEX, 0, "work;take" COND_WAIT);
			}
			wp_synth_wake(synth, at + 10 * MS, 1, worker);
			wp_synth_run(synth, worker, worker - 1, at + 10 * MS, end,
			             worker == 2 ? "work;heavy" : "work;light");
			if (worker == 2)
				wp_synth_wake(synth, end, 2, 1);
			wp_synth_block(synth, worker, end + 1, WP_OFF_FUTEX, 0, "work;take" COND_WAIT);
		}
		wp_synth_block(synth, 1, at + 10 * MS, WP_OFF_FUTEX, 0, "main;collect" COND_WAIT);
	}
	wp_synth_run(synth, 1, 0, 300 * MS, 302 * MS, "main;print");
	wp_synth_wake(synth, 301 * MS, 1, 3);
	wp_synth_run(synth, 3, 2, 301 * MS, 301 * MS, "work");
	wp_synth_exit(synth, 3, 301 * MS);
	wp_synth_exit(synth, 1, 302 * MS);
	g_auto(WpForecast) f = wp_forecast_of(synth);

	assert_about(wp_forecast_speedup_ms(&f, "heavy", 4), 252);
}

static void a_mutex_is_a_resource(void **state G_GNUC_UNUSED)
{
	g_auto(WpForecast) f = wp_forecast_of(wp_forecast_mutex(50));

	assert_about(wp_forecast_speedup_ms(&f, "update", 2), 50 * 5.5 + 2.5);
	wp_scenario_speed_up_function(f.scenario, wp_forecast_function(&f, "prepare"), 2);
	g_autoptr(WpPrediction) prediction = wp_forecast_predict(&f, NULL);
	assert_about((double)prediction->predicted_ns / MS, 501.5);
	assert_int_equal(prediction->limits[0].kind, WP_LIMIT_LOCK);

	/* In the recorded order the fast thread would have to wait for each turn of the slow one. */
	bool threads[] = {false, true, false};
	wp_scenario_speed_up_threads(f.scenario, threads, 0.25, "slower");
	assert_true(wp_forecast_ms(&f) < 50 * 32 + 100);

	g_autoptr(WpLocks) locks = wp_locks_new(f.analysed.run, f.analysed.path, NULL);
	wp_scenario_uncontend(f.scenario, &locks->locks[0]);
	assert_about(wp_forecast_ms(&f), 400);
}

/* The pipe holds two items. The reader takes each as soon as it is written, and never waits. */
static void a_pipe_binds_by_its_bytes_and_its_capacity(void **state G_GNUC_UNUSED)
{
	struct wp_synth *synth = wp_forecast_threads(2, 0);
	uint32_t reader = wp_synth_process(synth, 0, 1, "reader");
	uint32_t pipe = wp_synth_object(synth, WP_OBJECT_PIPE, 1, NULL);
	wp_synth_run(synth, reader, 1, 0, 11 * MS, "main;warm_up");
	for (uint64_t at = 0; at < 200 * MS; at += 10 * MS) {
		wp_synth_run(synth, 1, 0, at, at + 10 * MS, "main;parse");
		wp_synth_sync(synth, 1, at + 10 * MS, WP_SYNC_PIPE_WRITE, pipe, 32768);
		wp_synth_sync(synth, reader, at + 11 * MS, WP_SYNC_PIPE_READ, pipe, 32768);
		wp_synth_run(synth, reader, 1, at + 11 * MS, at + 21 * MS, "main;store");
	}
	wp_synth_exit(synth, reader, 211 * MS);
	wp_synth_run(synth, 1, 0, 200 * MS, 300 * MS, "main;report");
	wp_synth_event(synth, (struct wp_event){.time = 299 * MS,
	                                        .type = WP_EV_SYNC,
	                                        .detail = WP_SYNC_REAP,
	                                        .thread = 1,
	                                        .other = reader});
	wp_synth_exit(synth, 1, 300 * MS);
	g_auto(WpForecast) f = wp_forecast_of(synth);

	/* The last write needs the 18th read. */
	assert_about(wp_forecast_speedup_ms(&f, "parse", 10), 11 + 170 + 100);
	/* The last read needs the last write, and the child is reaped though nobody slept for it. */
	wp_scenario_speed_up_function(f.scenario, wp_forecast_function(&f, "report"), INFINITY);
	assert_about(wp_forecast_speedup_ms(&f, "store", 2), 205);
}

static void reap(struct wp_synth *synth, uint32_t job, uint64_t time)
{
	wp_synth_wake(synth, time, job, 1);
	wp_synth_exit(synth, job, time);
	wp_synth_run(synth, 1, 4, time, time + US, "main");
	wp_synth_event(synth, (struct wp_event){.time = time + 1,
	                                        .type = WP_EV_SYNC,
	                                        .detail = WP_SYNC_REAP,
	                                        .thread = 1,
	                                        .other = job});
}

/* With two slots: a job of 105 ms, ten of 10 ms beside it, and then a link of 20 ms. */
static struct wp_synth *build(void)
{
	struct wp_synth *synth = wp_forecast_threads(5, 0);
	wp_synth_run(synth, 1, 4, 0, US, "main");
	uint32_t big = wp_synth_process(synth, 2, 1, "cc big.c");
	wp_synth_run(synth, big, 0, 2, 105 * MS, "main;big");
	for (uint64_t at = 0; at < 100 * MS; at += 10 * MS) {
		uint32_t job = wp_synth_process(synth, at + US, 1, "cc small.c");
		wp_synth_block(synth, 1, at + US, WP_OFF_CHILD, 0, "main;libc.so.6!wait4");
		wp_synth_run(synth, job, 1, at + US, at + 10 * MS, "main;small");
		reap(synth, job, at + 10 * MS);
	}
	wp_synth_block(synth, 1, 100 * MS + US, WP_OFF_CHILD, 0, "main;libc.so.6!wait4");
	reap(synth, big, 105 * MS);
	uint32_t link = wp_synth_process(synth, 105 * MS + US, 1, "ld");
	wp_synth_block(synth, 1, 105 * MS + US, WP_OFF_CHILD, 0, "main;libc.so.6!wait4");
	wp_synth_run(synth, link, 0, 105 * MS + US, 125 * MS, "main;link");
	reap(synth, link, 125 * MS);
	wp_synth_exit(synth, 1, 125 * MS + US);
	return synth;
}

static void job_slots_are_a_resource(void **state G_GNUC_UNUSED)
{
	g_auto(WpForecast) f = wp_forecast_of(build());

	assert_about(wp_forecast_speedup_ms(&f, "big", 10.5), 60 + 20);
	wp_scenario_set_jobs(f.scenario, 1);
	assert_about(wp_forecast_ms(&f), 225);
	wp_scenario_set_jobs(f.scenario, 4);
	assert_about(wp_forecast_ms(&f), 125);
	wp_scenario_set_jobs(f.scenario, 4);
	assert_about(wp_forecast_speedup_ms(&f, "big", 10.5), 30 + 20);
}

static void a_retried_timed_wait_is_no_sleep(void **state G_GNUC_UNUSED)
{
	struct wp_synth *synth = wp_forecast_threads(2, 1);
	for (uint64_t at = 0; at < 100 * MS; at += 20 * MS) {
		wp_synth_run(synth, 1, 0, at, at + US, "main");
		wp_synth_block(synth, 1, at + US, WP_OFF_FUTEX, 0, "main;libc.so.6!sem_timedwait")->flags =
			WP_EVF_TIMED;
		wp_synth_wake(synth, at + 20 * MS, at == 80 * MS ? 2 : 0, 1);
	}
	wp_synth_run(synth, 2, 1, 0, 100 * MS, "work;compress");
	wp_synth_exit(synth, 2, 100 * MS);
	wp_synth_run(synth, 1, 0, 100 * MS, 110 * MS, "main;print");
	wp_synth_exit(synth, 1, 110 * MS);
	g_auto(WpForecast) f = wp_forecast_of(synth);

	assert_about(wp_forecast_speedup_ms(&f, "compress", 4), 35);
}

/* Two threads take turns of 5 ms on CPU 0, for 100 ms in all. */
static struct wp_synth *take_turns(struct wp_synth *synth)
{
	for (uint64_t at = 0; at < 90 * MS; at += 5 * MS) {
		uint32_t thread = 1 + at / (5 * MS) % 2;
		wp_synth_run(synth, thread, 0, at, at + 5 * MS, "work;solve");
		wp_synth_block(synth, thread, at + 5 * MS, WP_OFF_PREEMPTED, 0, "work;solve");
	}
	wp_synth_run(synth, 1, 0, 90 * MS, 95 * MS, "work;solve");
	wp_synth_block(synth, 1, 95 * MS, WP_OFF_FUTEX, 0, WP_JOIN_STACK);
	wp_synth_run(synth, 2, 0, 95 * MS, 100 * MS, "work;solve");
	wp_synth_wake(synth, 100 * MS, 2, 1);
	wp_synth_exit(synth, 2, 100 * MS);
	wp_synth_run(synth, 1, 0, 100 * MS, 100 * MS, "main");
	wp_synth_exit(synth, 1, 100 * MS);
	return synth;
}

static void queueing_for_a_cpu_vanishes_on_more(void **state G_GNUC_UNUSED)
{
	g_auto(WpForecast) f = wp_forecast_of(take_turns(wp_forecast_threads(1, 1)));

	assert_about(wp_forecast_speedup_ms(&f, "solve", 2), 50);
	wp_scenario_set_cpus(f.scenario, 2);
	assert_about(wp_forecast_ms(&f), 50);
}

static void pinned_threads_gain_nothing_from_more_cpus(void **state G_GNUC_UNUSED)
{
	struct wp_synth *synth = wp_forecast_threads(2, 1);
	uint32_t list = wp_writer_string(wp_synth_writer(synth), "0");
	for (uint32_t thread = 1; thread <= 2; thread++)
		wp_synth_event(synth,
		               (struct wp_event){.type = WP_EV_AFFINITY, .thread = thread, .ref = list});
	g_auto(WpForecast) f = wp_forecast_of(take_turns(synth));

	wp_scenario_set_cpus(f.scenario, 8);
	assert_about(wp_forecast_ms(&f), 100);
	wp_scenario_unpin(f.scenario);
	assert_about(wp_forecast_ms(&f), 50);
}

static void outsiders_keep_their_share(void **state G_GNUC_UNUSED)
{
	struct wp_synth *synth = wp_forecast_threads(1, 0);
	for (uint64_t at = 0; at < 100 * MS; at += 10 * MS) {
		wp_synth_run(synth, 1, 0, at, at + 6 * MS, "main;solve");
		wp_synth_block(synth, 1, at + 6 * MS, WP_OFF_PREEMPTED, 0, "main;solve");
	}
	wp_synth_run(synth, 1, 0, 100 * MS, 100 * MS, "main");
	wp_synth_exit(synth, 1, 100 * MS);
	g_auto(WpForecast) f = wp_forecast_of(synth);

	assert_about(wp_forecast_speedup_ms(&f, "solve", 2), 50);
	wp_scenario_idle_machine(f.scenario);
	assert_about(wp_forecast_ms(&f), 60);
}

/* One thread works for 100 ms, of which `lost_ms` in the middle are not known. */
static struct wp_synth *with_gap(uint64_t lost_ms)
{
	struct wp_synth *synth = wp_forecast_threads(1, 0);
	wp_synth_run(synth, 1, 0, 0, 40 * MS, "main;solve");
	if (lost_ms) {
		wp_synth_event(synth, (struct wp_event){.time = 40 * MS, .type = WP_EV_LOST, .value = 1});
		wp_synth_event(synth,
		               (struct wp_event){.time = (40 + lost_ms) * MS, .type = WP_EV_LOST_END});
	}
	wp_synth_run(synth, 1, 0, (40 + lost_ms) * MS, 100 * MS, "main;solve");
	wp_synth_exit(synth, 1, 100 * MS);
	return synth;
}

static void lost_events_widen_the_range_and_then_refuse(void **state G_GNUC_UNUSED)
{
	uint64_t width = 0;
	for (uint64_t lost_ms = 0; lost_ms <= 30; lost_ms += 15) {
		g_auto(WpForecast) f = wp_forecast_of(with_gap(lost_ms));
		g_autoptr(GError) error = NULL;
		wp_scenario_speed_up_function(f.scenario, wp_forecast_function(&f, "solve"), 2);
		g_autoptr(WpPrediction) prediction = wp_forecast_predict(&f, &error);
		if (lost_ms == 30) {
			assert_true(g_error_matches(error, WP_REPLAY_ERROR, WP_REPLAY_REFUSED));
		} else {
			assert_true(prediction->high_ns - prediction->low_ns > 2 * width);
			width = prediction->high_ns - prediction->low_ns;
		}
	}
}

/* For every shape, with and without a CPU for each thread, and with phases too short to sample. */
static void generated_runs_replay_and_keep_to_their_bounds(void **state G_GNUC_UNUSED)
{
	for (uint32_t seed = 0; seed < 4 * WP_SHAPE_COUNT; seed++) {
		const struct wp_generator_options options = {
			.shape = seed % WP_SHAPE_COUNT,
			.events = 6000,
			.cpus = seed / WP_SHAPE_COUNT % 2 ? 2 : 6,
			.threads = 6,
			.phase_ns = seed >= 2 * WP_SHAPE_COUNT ? 100 * US : 0,
			.seed = seed,
		};
		g_autoptr(GBytes) bytes = wp_generate_bytes(&options);
		g_auto(WpForecast) f = {.analysed = wp_analyse(wp_reader_open_memory(
									g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), NULL))};
		f.graph = wp_graph_new(f.analysed.run);
		f.scenario = wp_scenario_new(f.analysed.run);
		const struct wp_cost *all = &f.analysed.profile->total[0];
		double wall = (double)f.analysed.run->wall / MS, work = (all->cpu - all->spin) / MS;

		assert_about(wp_forecast_ms(&f), wall);
		wp_scenario_set_cpus(f.scenario, 1);
		assert_true(wp_forecast_ms(&f) >= 0.97 * work);
		wp_scenario_set_cpus(f.scenario, 64);
		double unlimited = wp_forecast_ms(&f);
		assert_true(unlimited >= work / 64);
		/* A hand-off to an idle CPU takes longer than one on a busy CPU. */
		assert_true(unlimited <= 1.02 * wall || options.shape == WP_SHAPE_HANDOFFS);
	}
}

/* A run is large by its counts of events and CPU time, so a small one can be made to pass for it.
 */
static void a_large_runs_short_cuts_change_its_answers_little(void **state G_GNUC_UNUSED)
{
	unsigned changed_points = 0;
	for (enum wp_shape shape = 0; shape < WP_SHAPE_COUNT; shape++) {
		struct wp_generator_options options = {
			.shape = shape, .seed = 1, .events = 20000, .cpus = 16, .threads = 16};
		g_autoptr(GBytes) bytes = wp_generate_bytes(&options);
		g_auto(WpForecast) f = {.analysed = wp_analyse(wp_reader_open_memory(
									g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), NULL))};
		f.graph = wp_graph_new(f.analysed.run);
		f.scenario = wp_scenario_new(f.analysed.run);
		const char *function = shape == WP_SHAPE_BUILD ? "main" : "solve";
		double exact_ms = wp_forecast_speedup_ms(&f, function, 2);
		struct wp_scaling exact, quick;
		assert_true(wp_scaling_compute(f.graph, &exact, NULL));

		f.analysed.run->quality.events = WP_MANY_EVENTS;
		f.graph->cpu_ns = UINT64_C(4000000) * MS;
		assert_about(wp_forecast_speedup_ms(&f, function, 2), exact_ms);
		assert_true(wp_scaling_compute(f.graph, &quick, NULL));
		for (uint32_t i = 0; i < exact.n_points; i++) {
			assert_near(quick.points[i].ns, exact.points[i].ns, 0.02 * (double)exact.points[i].ns);
			assert_int_equal(quick.points[i].limit, exact.points[i].limit);
			changed_points += quick.points[i].ns != exact.points[i].ns;
		}
	}
	assert_true(changed_points > 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_runner_up_limits_the_gain),
		cmocka_unit_test(faster_code_may_gain_more_than_its_replay),
		cmocka_unit_test(a_finished_thread_is_joined_where_its_creator_moves_on),
		cmocka_unit_test(the_last_thread_at_a_barrier_needs_the_others),
		cmocka_unit_test(a_master_needs_its_workers_where_it_leaves_a_region),
		cmocka_unit_test(a_pool_is_gathered_whole),
		cmocka_unit_test(a_mutex_is_a_resource),
		cmocka_unit_test(a_pipe_binds_by_its_bytes_and_its_capacity),
		cmocka_unit_test(job_slots_are_a_resource),
		cmocka_unit_test(a_retried_timed_wait_is_no_sleep),
		cmocka_unit_test(queueing_for_a_cpu_vanishes_on_more),
		cmocka_unit_test(pinned_threads_gain_nothing_from_more_cpus),
		cmocka_unit_test(outsiders_keep_their_share),
		cmocka_unit_test(lost_events_widen_the_range_and_then_refuse),
		cmocka_unit_test(generated_runs_replay_and_keep_to_their_bounds),
		cmocka_unit_test(a_large_runs_short_cuts_change_its_answers_little),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
