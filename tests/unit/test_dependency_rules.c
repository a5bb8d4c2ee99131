/* The rules of analysis/infer/dependencies/, but for pools. Each has a run in which it must fire,
 * and a near miss in which it must not. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "tests/support/scene.h"

/* The main thread sleeps for 100 ms. Thread 2 works from 0, and exits at `ends`. */
static struct wp_synth *beside_a_sleep(double ends)
{
	struct wp_synth *synth = wp_forecast_threads(2, 1);
	wp_scene_sleep(synth, 1, 0, 100, "main" WP_SLEEP);
	wp_scene_work(synth, 2, 0, ends, "load;hammer");
	wp_scene_wait(synth, 1, 100, ends, 2, 0, WP_JOIN_STACK);
	wp_scene_exit(synth, 2, ends, false);
	wp_scene_exit(synth, 1, ends, false);
	return synth;
}

static void a_thread_that_is_told_to_stop_only_fills_the_time(void **state G_GNUC_UNUSED)
{
	g_auto(WpForecast) told = wp_forecast_of(beside_a_sleep(101));
	assert_within_percent(wp_forecast_speedup_ms(&told, "hammer", 0.5), 102, 1);

	g_auto(WpForecast) done = wp_forecast_of(beside_a_sleep(110));
	assert_int_equal(wp_rule_uses(&done, WP_RULE_STOP_FLAG), 0);
	assert_within_percent(wp_forecast_speedup_ms(&done, "hammer", 0.5), 220, 1);
}

/* Six jobs of 10 ms that start `apart` ms after each other, and are reaped as they end. */
static struct wp_synth *jobs(double apart)
{
	struct wp_synth *synth = wp_forecast_threads(7, 0);
	uint32_t started = 0, reaped = 0;
	for (double now = 0; reaped < 6;) {
		if (started < 6 && started * apart <= now + 0.001) {
			uint32_t job = wp_synth_process(synth, wp_ns(now) + 2, 1, "cc");
			wp_scene_work(synth, job, now + 2e-6, started++ * apart + 10, "main;compile");
			continue;
		}
		double end = reaped * apart + 10;
		if (started < 6 && started * apart < end) {
			wp_scene_work(synth, 1, now, started * apart, "main;plan");
			now = started * apart;
			continue;
		}
		uint32_t job = 2 + reaped++;
		wp_scene_wait(synth, 1, now + 0.001, end, job, 0, "main;libc.so.6!wait4");
		wp_scene_exit(synth, job, end, false);
		wp_scene_work(synth, 1, end, end, "main");
		wp_synth_event(synth, (struct wp_event){.time = wp_ns(end) + 1,
		                                        .type = WP_EV_SYNC,
		                                        .detail = WP_SYNC_REAP,
		                                        .thread = 1,
		                                        .other = job});
		now = end;
	}
	wp_scene_exit(synth, 1, 5 * apart + 10.001, false);
	return synth;
}

static void jobs_that_overlap_have_slots_and_a_range_up_to_no_gain(void **state G_GNUC_UNUSED)
{
	g_auto(WpForecast) parallel = wp_forecast_of(jobs(5));
	const struct wp_pools *pools = &wp_model_of(parallel.analysed.run)->pools;
	assert_int_equal(pools->n, 2);
	assert_int_equal(pools->at[1].size, 2);
	wp_scenario_set_jobs(parallel.scenario, 6);
	g_autoptr(WpPrediction) prediction = wp_forecast_predict(&parallel, NULL);
	assert_within_percent((double)prediction->predicted_ns / MS, 15, 1);
	assert_true(prediction->high_ns >= 35 * MS);

	g_auto(WpForecast) serial = wp_forecast_of(jobs(10));
	assert_int_equal(wp_rule_uses(&serial, WP_RULE_JOB_SLOTS), 0);
}

enum noticed {
	BY_OLDER,
	BY_YOUNGER,
	WHILE_BUSY
};

/* Three rounds of two jobs of 10 ms, which end together and are reaped in the order of their
 * starts. In each round, one of them wakes the launcher, or that does not sleep. */
static struct wp_synth *pairs_of_jobs(const char *command, const enum noticed noticed[3])
{
	struct wp_synth *synth = wp_synth_new(3);
	uint32_t launcher = wp_synth_process(synth, 0, 0, command);
	wp_scene_work(synth, launcher, 0, 0.01, "main");
	for (int round = 0; round < 3; round++) {
		double start = 10 * round, end = start + 10;
		uint32_t pair[2];
		for (unsigned i = 0; i < 2; i++) {
			uint64_t forked = wp_ns(start) + (1 + i) * US;
			pair[i] = wp_synth_process(synth, forked, launcher, "cc");
			wp_synth_run(synth, pair[i], 1 + i, forked, wp_ns(end), "main;compile");
		}
		if (noticed[round] == WHILE_BUSY)
			wp_scene_work(synth, launcher, start + 0.01, end, "main;plan");
		else
			wp_scene_wait(synth, launcher, start + 0.01, end, pair[noticed[round]], 0,
			              "main;libc.so.6!wait4");
		wp_scene_work(synth, launcher, end, end + 0.01, "main");
		for (unsigned i = 0; i < 2; i++) {
			wp_synth_exit(synth, pair[i], wp_ns(end));
			wp_synth_sync(synth, launcher, wp_ns(end), WP_SYNC_REAP, 0, 0)->other = pair[i];
		}
	}
	wp_scene_exit(synth, launcher, 30.01, false);
	return synth;
}

static void a_launcher_may_first_reap_another_job_than_woke_it(void **state G_GNUC_UNUSED)
{
	for (unsigned bits = 0; bits < 16; bits++) {
		enum noticed noticed[] = {bits & 1, bits >> 1 & 1, bits >> 2 & 1};
		g_auto(WpForecast) f = wp_forecast_of(pairs_of_jobs(bits & 8 ? "xargs" : "sh", noticed));
		assert_within_percent(wp_forecast_speedup_ms(&f, "compile", 2), 15, 2);
		wp_scenario_set_jobs(f.scenario, 1);
		assert_within_percent(wp_forecast_ms(&f), 60, 1);
	}
}

static void xargs_needs_its_last_jobs_though_it_did_not_sleep_for_them(void **state G_GNUC_UNUSED)
{
	g_auto(WpForecast) f =
		wp_forecast_of(pairs_of_jobs("xargs", (enum noticed[]){BY_OLDER, BY_OLDER, WHILE_BUSY}));
	assert_within_percent(wp_forecast_speedup_ms(&f, "plan", 10), 30, 1);
}

/* The two threads contend eight times for a lock under which they run `update`. Then each runs it
 * once more with no wait, the second `later` ms after the first. */
static struct wp_synth *updates(double later)
{
	struct wp_synth *synth = wp_forecast_threads(2, 1);
	uint32_t lock = wp_synth_object(synth, WP_OBJECT_FUTEX, 1, "lock");
	for (int turn = 0; turn < 8; turn++) {
		uint32_t thread = 1 + turn % 2;
		double start = 5 * turn, asks = turn ? start - 3 : 0;
		wp_scene_work(synth, thread, turn ? start - 5 : 0, asks, "work;prepare");
		if (turn)
			wp_scene_wait(synth, thread, asks, start, 3 - thread, lock, "work" WP_LOCK);
		wp_scene_work(synth, thread, start, start + 5, "work;update");
		wp_synth_sync(synth, thread, wp_ns(start + 5), WP_SYNC_FUTEX_WAKE, lock, 1);
	}
	for (uint32_t thread = 1; thread <= 2; thread++) {
		double start = thread == 1 ? 50 : 50 + later;
		wp_scene_work(synth, thread, 30 + 5 * thread, start, "work;prepare");
		wp_scene_work(synth, thread, start, start + 20, "work;update");
		wp_scene_work(synth, thread, start + 20, 100, "work;prepare");
	}
	wp_scene_exit(synth, 1, 100, false);
	return synth;
}

static void a_function_holds_the_lock_unless_it_runs_twice_at_once(void **state G_GNUC_UNUSED)
{
	g_auto(WpForecast) exclusive = wp_forecast_of(updates(25));
	assert_int_equal(wp_rule_uses(&exclusive, WP_RULE_UNCONTENDED_SECTION), 2);
	assert_true(wp_forecast_speedup_ms(&exclusive, "prepare", INFINITY) >= 59);

	g_auto(WpForecast) concurrent = wp_forecast_of(updates(0));
	assert_int_equal(wp_rule_uses(&concurrent, WP_RULE_UNCONTENDED_SECTION), 0);
}

static struct wp_synth *one_wait(const char *stack)
{
	struct wp_synth *synth = wp_forecast_threads(2, 1);
	uint32_t futex = wp_synth_object(synth, WP_OBJECT_FUTEX, 1, NULL);
	wp_scene_work(synth, 2, 0, 30, "work;update");
	wp_scene_work(synth, 1, 0, 20, "main;prepare");
	wp_scene_wait(synth, 1, 20, 30, 2, futex, stack);
	wp_scene_work(synth, 1, 30, 40, "main;finish");
	wp_scene_exit(synth, 1, 40, false);
	return synth;
}

static void a_mutex_is_held_from_before_the_wait_and_a_condition_is_not(void **state G_GNUC_UNUSED)
{
	g_auto(WpForecast) mutex = wp_forecast_of(one_wait("main" WP_LOCK));
	const struct wp_section *holder = wp_model_of(mutex.analysed.run)->sections.at;
	assert_int_equal(holder->rule, WP_RULE_CONTENDED_SECTION);
	assert_int_equal(holder->thread, 2);
	assert_in_range(holder->start, 18 * MS, 20 * MS - 1);
	assert_within_percent(wp_forecast_speedup_ms(&mutex, "prepare", 4), 15, 1);

	g_auto(WpForecast) condition = wp_forecast_of(one_wait("main" WP_COND_WAIT));
	assert_int_equal(wp_model_of(condition.analysed.run)->sections.n, 0);
	assert_within_percent(wp_forecast_speedup_ms(&condition, "prepare", 4), 40, 1);
}

static void
a_barrier_needs_its_own_call_or_one_function_that_waits_and_wakes(void **state G_GNUC_UNUSED)
{
	g_auto(WpForecast) library =
		wp_forecast_of(wp_forecast_barriers("body;libc.so.6!pthread_barrier_wait", NULL));
	assert_int_equal(wp_rule_uses(&library, WP_RULE_BARRIER), 10);

	g_auto(WpForecast) own = wp_forecast_of(wp_forecast_barriers(
		"body;meet" WP_COND_WAIT, "body;meet;libc.so.6!pthread_cond_broadcast"));
	assert_int_equal(wp_rule_uses(&own, WP_RULE_CONDITION_BARRIER), 10);
	assert_int_equal(wp_rule_uses(&own, WP_RULE_BOUNDED_QUEUE), 0);

	g_auto(WpForecast) queue = wp_forecast_of(wp_forecast_barriers(
		"body;take" WP_COND_WAIT, "body;put;libc.so.6!pthread_cond_broadcast"));
	assert_int_equal(wp_rule_uses(&queue, WP_RULE_CONDITION_BARRIER), 0);
	assert_int_equal(wp_rule_uses(&queue, WP_RULE_BARRIER), 0);
}

static void a_queue_binds_from_the_second_hand_off_and_is_doubted(void **state G_GNUC_UNUSED)
{
	g_auto(WpForecast) f =
		wp_forecast_of(wp_forecast_barriers("body;take" WP_COND_WAIT, "body;put"));
	assert_int_equal(wp_rule_uses(&f, WP_RULE_BOUNDED_QUEUE), 9);
	wp_scenario_speed_up_function(f.scenario, wp_forecast_function(&f, "heavy"), 25);
	g_auto(wp_reliances) reliances = {0};
	g_autoptr(WpPrediction) prediction =
		wp_predict_once(f.analysed.path, NULL, f.scenario, &reliances, NULL);
	assert_within_percent((double)prediction->predicted_ns / MS, 135, 2);
	assert_true(prediction->low_ns <= 10 * MS);
	assert_int_equal(reliances.at->rule, WP_RULE_BOUNDED_QUEUE);
	assert_int_equal(reliances.at->uses, 9);
	assert_within_percent((double)reliances.at->low_ns / MS, 10, 2);

	g_auto(WpForecast) once = wp_forecast_of(one_wait("main" WP_COND_WAIT));
	assert_int_equal(wp_rule_uses(&once, WP_RULE_BOUNDED_QUEUE), 0);
}

/* Main waits for thread 2, and later wakes thread 3, which went idle before that at `idle`. */
static struct wp_synth *gathered(const char *idle)
{
	struct wp_synth *synth = wp_forecast_threads(3, 2);
	wp_scene_wait(synth, 1, 0, 30, 2, 0, "main;collect" WP_COND_WAIT);
	wp_scene_work(synth, 2, 0, 30.1, "first;heavy");
	wp_synth_block(synth, 2, wp_ns(30.1), WP_OFF_FUTEX, 0, "first;take" WP_COND_WAIT);
	wp_scene_work(synth, 3, 0, 20, "second;light");
	wp_scene_work(synth, 1, 30, 50, "main;plan");
	wp_scene_wait(synth, 3, 20, 40, 1, 0, idle);
	wp_scene_exit(synth, 3, 40, false);
	wp_scene_exit(synth, 1, 50, false);
	return synth;
}

static void a_gather_takes_in_the_workers_that_idle_in_the_same_place(void **state G_GNUC_UNUSED)
{
	g_auto(WpForecast) peer = wp_forecast_of(gathered("second;take" WP_COND_WAIT));
	assert_int_equal(wp_rule_uses(&peer, WP_RULE_WAIT_FOR_ALL), 1);
	assert_within_percent(wp_forecast_speedup_ms(&peer, "heavy", 6), 40, 1);

	g_auto(WpForecast) logger = wp_forecast_of(gathered("second;next_line" WP_COND_WAIT));
	assert_int_equal(wp_rule_uses(&logger, WP_RULE_WAIT_FOR_ALL), 0);
}

/* Threads 2 and 3 start together in `entry` and in `solve`, and end at 60 and at `ends`. */
static struct wp_synth *forked(const char *entry, double ends, bool killed)
{
	struct wp_synth *synth = wp_forecast_threads(3, 2);
	wp_scene_work(synth, 1, 0, 100, "main;own_part");
	wp_scene_work(synth, 2, 0, 60, entry);
	wp_scene_exit(synth, 2, 60, killed);
	wp_scene_work(synth, 3, 0, ends, "solve");
	wp_scene_exit(synth, 3, ends, killed);
	wp_scene_work(synth, 1, 100, 130, "main;merge");
	wp_scene_exit(synth, 1, 130, false);
	return synth;
}

static void a_thread_that_ends_by_itself_is_joined(void **state G_GNUC_UNUSED)
{
	g_auto(WpForecast) ended = wp_forecast_of(forked("other", 30, false));
	assert_int_equal(wp_rule_uses(&ended, WP_RULE_JOIN), 2);
	assert_within_percent(wp_forecast_speedup_ms(&ended, "own_part", 4), 90, 1);

	g_auto(WpForecast) killed = wp_forecast_of(forked("other", 30, true));
	assert_int_equal(wp_rule_uses(&killed, WP_RULE_JOIN), 0);
}

static void threads_with_one_function_and_unequal_work_have_loads(void **state G_GNUC_UNUSED)
{
	g_auto(WpForecast) uneven = wp_forecast_of(forked("solve", 30, false));
	const struct wp_loads *loads = &wp_model_of(uneven.analysed.run)->loads;
	assert_int_equal(loads->n, 2);
	assert_within_percent(loads->at[0].to_mean, 0.75, 1);
	WP_EACH (load, *loads)
		assert_int_equal(load->rule, WP_RULE_FORK_JOIN);
	assert_false(wp_explains_by(&uneven, WP_RULE_FORK_JOIN));
	g_autofree bool *everywhere = wp_forecast_nodes(&uneven, "main");
	wp_scenario_balance(uneven.scenario, everywhere, "balanced");
	assert_true(wp_explains_by(&uneven, WP_RULE_FORK_JOIN));

	g_auto(WpForecast) even = wp_forecast_of(forked("solve", 60, false));
	assert_int_equal(wp_model_of(even.analysed.run)->loads.n, 0);
	g_auto(WpForecast) unlike = wp_forecast_of(forked("other", 30, false));
	assert_int_equal(wp_model_of(unlike.analysed.run)->loads.n, 0);
}

/* Thread 1 writes at 10 ms, and `reader` reads at 20. Neither waits. */
static size_t pipe_edges(uint32_t reader)
{
	struct wp_synth *synth = wp_forecast_threads(2, 1);
	uint32_t pipe = wp_synth_object(synth, WP_OBJECT_PIPE, 1, NULL);
	wp_scene_work(synth, 1, 0, 30, "main");
	wp_scene_work(synth, 2, 0, 30, "work");
	wp_synth_sync(synth, 1, 10 * MS, WP_SYNC_PIPE_WRITE, pipe, 1);
	wp_synth_sync(synth, reader, 20 * MS, WP_SYNC_PIPE_READ, pipe, 1);
	wp_scene_exit(synth, 1, 30, false);
	g_auto(WpForecast) f = wp_forecast_of(synth);
	size_t count = 0;
	WP_EACH (edge, wp_model_of(f.analysed.run)->edges)
		count +=
			edge->kind == WP_EDGE_PIPE && edge->from.time == 10 * MS && edge->to.time == 20 * MS;
	return count;
}

static void a_pipe_carries_data_unless_its_writer_reads_it(void **state G_GNUC_UNUSED)
{
	assert_int_equal(pipe_edges(2), 1);
	assert_int_equal(pipe_edges(1), 0);
}

/* Of two OpenMP threads, the worker spins in every other `phase` ms. */
static size_t short_phase_edges(double phase)
{
	struct wp_synth *synth = wp_forecast_threads(2, 1);
	for (int i = 0; i * phase < 40; i++) {
		wp_scene_work(synth, 1, i * phase, (i + 1) * phase,
		              i % 2 ? "main;setup"
		                    : "main{callee=GOMP_parallel};libgomp.so.1!GOMP_parallel;body");
		wp_scene_work(synth, 2, i * phase, (i + 1) * phase,
		              i % 2 ? "libgomp.so.1!0x100;libgomp.so.1!0x200{pause}"
		                    : "libgomp.so.1!0x100;body");
	}
	wp_scene_exit(synth, 1, 41, false);
	g_auto(WpForecast) f = wp_forecast_of(synth);
	assert_within_percent(wp_forecast_speedup_ms(&f, "setup", 2), 31, 5);
	return wp_rule_uses(&f, WP_RULE_SHORT_PHASES);
}

static void only_phases_too_short_to_sample_get_a_barrier_in_each_period(void **state G_GNUC_UNUSED)
{
	assert_true(short_phase_edges(0.037) > 1000);
	assert_int_equal(short_phase_edges(5), 0);
}

/* The main thread spins until just after a sample. Thread 2 works on, or blocks just then until the
 * main thread wakes it. Returns how many inferred edges lead from thread 2 to the spin's end. */
static size_t edges_to_spin(bool wakes_peer)
{
	struct wp_synth *synth = wp_forecast_threads(2, 1);
	wp_scene_work(synth, 1, 0, 10, "main;prepare");
	wp_scene_work(synth, 1, 10, 19.84, "main;await{pause}");
	wp_scene_work(synth, 1, 19.84, 40, "main;finish");
	wp_scene_work(synth, 2, 0, wakes_peer ? 19.83 : 19.84, "peer;produce");
	if (wakes_peer)
		wp_scene_wait(synth, 2, 19.83, 19.84, 1, 0, "peer" WP_LOCK);
	wp_scene_work(synth, 2, 19.84, 30, "peer;consume");
	wp_scene_exit(synth, 2, 30, false);
	wp_scene_exit(synth, 1, 40, false);
	g_auto(WpForecast) f = wp_forecast_of(synth);
	size_t count = 0;
	WP_EACH (edge, wp_model_of(f.analysed.run)->edges)
		count += edge->rule == WP_RULE_SPIN_END && edge->from.time >= wp_ns(19.84);
	return count;
}

static void a_spin_is_not_ended_by_the_thread_that_it_wakes(void **state G_GNUC_UNUSED)
{
	assert_int_equal(edges_to_spin(true), 0);
	assert_int_equal(edges_to_spin(false), 1);
}

static void work_with_no_stack_widens_the_range(void **state G_GNUC_UNUSED)
{
	struct wp_synth *synth = wp_forecast_threads(1, 0);
	wp_scene_work(synth, 1, 0, 20, "main;deep");
	wp_scene_work(synth, 1, 20, 70, "[cut];leaf");
	wp_scene_work(synth, 1, 70, 100, "main;shallow");
	wp_scene_exit(synth, 1, 100, false);
	g_auto(WpForecast) f = wp_forecast_of(synth);
	wp_scenario_speed_up_function(f.scenario, wp_forecast_function(&f, "deep"), 2);
	g_autoptr(WpPrediction) prediction = wp_forecast_predict(&f, NULL);
	assert_within_percent((double)prediction->predicted_ns / MS, 90, 1);
	assert_in_range(prediction->low_ns, 60 * MS, 65 * MS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_thread_that_is_told_to_stop_only_fills_the_time),
		cmocka_unit_test(jobs_that_overlap_have_slots_and_a_range_up_to_no_gain),
		cmocka_unit_test(a_launcher_may_first_reap_another_job_than_woke_it),
		cmocka_unit_test(xargs_needs_its_last_jobs_though_it_did_not_sleep_for_them),
		cmocka_unit_test(a_function_holds_the_lock_unless_it_runs_twice_at_once),
		cmocka_unit_test(a_mutex_is_held_from_before_the_wait_and_a_condition_is_not),
		cmocka_unit_test(a_barrier_needs_its_own_call_or_one_function_that_waits_and_wakes),
		cmocka_unit_test(a_queue_binds_from_the_second_hand_off_and_is_doubted),
		cmocka_unit_test(a_gather_takes_in_the_workers_that_idle_in_the_same_place),
		cmocka_unit_test(a_thread_that_ends_by_itself_is_joined),
		cmocka_unit_test(threads_with_one_function_and_unequal_work_have_loads),
		cmocka_unit_test(a_pipe_carries_data_unless_its_writer_reads_it),
		cmocka_unit_test(only_phases_too_short_to_sample_get_a_barrier_in_each_period),
		cmocka_unit_test(a_spin_is_not_ended_by_the_thread_that_it_wakes),
		cmocka_unit_test(work_with_no_stack_widens_the_range),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
