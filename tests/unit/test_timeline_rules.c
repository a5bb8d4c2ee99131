/* The rules of analysis/infer/timeline/ about killed, timed, periodic and polling threads. Each has
 * a run in which it must fire, and a near miss in which it must not. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "tests/support/scene.h"

/* Process 2 has a main thread and a helper, which dies last and wakes the parent. With `flagged`,
 * the source says that it was killed. */
static struct wp_synth *process_with_helper(double helper_works_until, bool flagged)
{
	struct wp_synth *synth = wp_forecast_threads(3, 0);
	uint32_t child = wp_synth_process(synth, 0, 1, "child");
	uint32_t helper = wp_synth_thread(synth, 0, child, "helper");
	wp_scene_work(synth, child, 0, 100, "main;solve");
	wp_scene_exit(synth, child, 100, false);
	wp_scene_sleep(synth, helper, 0, 100, "helper" WP_SLEEP);
	wp_scene_work(synth, helper, 100, helper_works_until, "helper;flush");
	wp_scene_wait(synth, 1, 0, helper_works_until, helper, 0, "main;libc.so.6!wait4");
	wp_scene_exit(synth, helper, helper_works_until, flagged);
	wp_scene_exit(synth, 1, helper_works_until, false);
	return synth;
}

static void the_path_and_the_replay_agree_on_who_killed_a_thread(void **state G_GNUC_UNUSED)
{
	g_auto(WpForecast) killed = wp_forecast_of(process_with_helper(100.1, false));
	assert_within_percent(wp_path_ms(&killed, "solve"), 100, 1);
	assert_within_percent(wp_forecast_speedup_ms(&killed, "solve", 2), 50, 1);

	/* It went on working for less than a replay's tolerance once was, but by its own will. */
	g_auto(WpForecast) outlived = wp_forecast_of(process_with_helper(110, false));
	assert_true(wp_path_ms(&outlived, "solve") == 0);
	assert_within_percent(wp_forecast_speedup_ms(&outlived, "solve", 2), 110, 1);
}

static void a_killer_is_a_guess_unless_the_source_flags_the_thread(void **state G_GNUC_UNUSED)
{
	g_auto(WpForecast) guessed = wp_forecast_of(process_with_helper(100.1, false));
	assert_int_equal(guessed.analysed.path->inferred_ns, 100 * MS);
	assert_in_range(guessed.analysed.path->rule_ns[WP_RULE_KILLER], 100 * MS, 101 * MS);
	assert_true(wp_explains_by(&guessed, WP_RULE_KILLER));

	g_auto(WpForecast) flagged = wp_forecast_of(process_with_helper(100.1, true));
	assert_within_percent(wp_path_ms(&flagged, "solve"), 100, 1);
	assert_int_equal(flagged.analysed.path->inferred_ns, 0);
	assert_int_equal(flagged.analysed.path->rule_ns[WP_RULE_KILLER], 0);
	assert_false(wp_explains_by(&flagged, WP_RULE_KILLER));
}

/* Five attempts of 20 ms, with `work` ms between them. A worker ends the last. */
static struct wp_synth *timed_attempts(double work)
{
	struct wp_synth *synth = wp_forecast_threads(2, 1);
	for (int i = 0; i < 5; i++) {
		wp_scene_work(synth, 1, 20 * i, 20 * i + work, "main;tidy");
		wp_synth_block(synth, 1, wp_ns(20 * i + work), WP_OFF_FUTEX, 0,
		               "main;libc.so.6!sem_timedwait")
			->flags = WP_EVF_TIMED;
		wp_synth_wake(synth, wp_ns(20 * i + 20), i == 4 ? 2 : 0, 1);
	}
	wp_scene_work(synth, 2, 0, 100, "work;compress");
	wp_scene_exit(synth, 2, 100, false);
	wp_scene_exit(synth, 1, 100, false);
	return synth;
}

static void a_timed_wait_is_one_wait_unless_work_lies_between(void **state G_GNUC_UNUSED)
{
	g_auto(WpForecast) retried = wp_forecast_of(timed_attempts(0.01));
	assert_within_percent(wp_forecast_speedup_ms(&retried, "compress", 4), 25, 1);

	g_auto(WpForecast) paced = wp_forecast_of(timed_attempts(5));
	assert_within_percent(wp_forecast_speedup_ms(&paced, "compress", 4), 85, 1);
}

/* Thread 2 is an event loop with a timer of 100 ms, and the main thread gives it a job at the end.
 * With `needed`, the main thread sleeps until that timer fires. Else it works all along. */
static struct wp_synth *event_loop(bool needed)
{
	struct wp_synth *synth = wp_forecast_threads(2, 1);
	const char *wait = "loop;libc.so.6!sem_timedwait";
	wp_synth_block(synth, 2, 0, WP_OFF_FUTEX, 0, wait)->flags = WP_EVF_TIMED;
	wp_synth_wake(synth, 100 * MS, 0, 2);
	wp_scene_work(synth, 2, 100, 100.1, "loop;fire");
	if (needed)
		wp_scene_wait(synth, 1, 0, 100.05, 2, 0, "main" WP_COND_WAIT);
	wp_scene_work(synth, 1, needed ? 100.05 : 0, 140, "main;prepare");
	wp_scene_wait(synth, 2, 100.1, 140, 1, 0, wait);
	wp_scene_work(synth, 2, 140, 150, "loop;job");
	wp_scene_wait(synth, 1, 140, 150, 2, 0, WP_JOIN_STACK);
	wp_scene_exit(synth, 2, 150, false);
	wp_scene_exit(synth, 1, 150, false);
	return synth;
}

static void a_timer_that_the_waker_waited_for_is_a_sleep(void **state G_GNUC_UNUSED)
{
	g_auto(WpForecast) needed = wp_forecast_of(event_loop(true));
	assert_within_percent(wp_forecast_speedup_ms(&needed, "prepare", 2), 130, 1);

	g_auto(WpForecast) idle = wp_forecast_of(event_loop(false));
	assert_within_percent(wp_forecast_speedup_ms(&idle, "prepare", 2), 80, 1);
}

/* After each of its timers, a housekeeper has to wait for the main thread's next safe point. */
static void a_housekeeper_that_can_be_woken_holds_nobody_up(void **state G_GNUC_UNUSED)
{
	struct wp_synth *synth = wp_forecast_threads(2, 1);
	const char *wait = "keeper;libc.so.6!sem_timedwait";
	for (int i = 0; i < 3; i++) {
		wp_synth_block(synth, 2, 100 * MS * i, WP_OFF_FUTEX, 0, wait)->flags = WP_EVF_TIMED;
		wp_synth_wake(synth, wp_ns(100 * i + 90), 0, 2);
		wp_scene_work(synth, 2, 100 * i + 90, 100 * i + 91, "keeper;tidy");
		wp_scene_wait(synth, 2, 100 * i + 91, 100 * i + 99, 1, 0, "keeper;tidy" WP_COND_WAIT);
		wp_scene_work(synth, 2, 100 * i + 99, 100 * i + 100, "keeper;tidy");
	}
	wp_scene_work(synth, 1, 0, 320, "main;compute");
	wp_scene_wait(synth, 2, 300, 320, 1, 0, wait);
	wp_scene_work(synth, 2, 320, 321, "keeper;quit");
	wp_scene_wait(synth, 1, 320, 321, 2, 0, WP_JOIN_STACK);
	wp_scene_exit(synth, 2, 321, false);
	wp_scene_exit(synth, 1, 321, false);
	g_auto(WpForecast) f = wp_forecast_of(synth);
	assert_within_percent(wp_forecast_speedup_ms(&f, "compute", 2), 161, 1);
}

/* Thread 2 sleeps for 98 ms and works for 2, ten times. The main thread works until `waits_from`
 * in each round, and then waits at `wait` until thread 2 is done. */
static struct wp_synth *ticker(double waits_from, const char *wait)
{
	struct wp_synth *synth = wp_forecast_threads(2, 1);
	for (int i = 0; i < 10; i++) {
		wp_scene_sleep(synth, 2, 100 * i, 100 * i + 98, "ticker" WP_SLEEP);
		wp_scene_work(synth, 2, 100 * i + 98, 100 * i + 100, "ticker;flush");
		wp_scene_work(synth, 1, 100 * i, 100 * i + waits_from, "main;compute");
		wp_scene_wait(synth, 1, 100 * i + waits_from, 100 * i + 100, 2, 0, wait);
	}
	wp_synth_block(synth, 2, wp_ns(1000), WP_OFF_TIMER, 0, "ticker" WP_SLEEP);
	wp_scene_exit(synth, 1, 1000, false);
	return synth;
}

static void a_periodic_thread_only_interrupts(void **state G_GNUC_UNUSED)
{
	const char *const waits[] = {"main" WP_LOCK, "main;park" WP_COND_WAIT};
	for (size_t i = 0; i < G_N_ELEMENTS(waits); i++) {
		g_auto(WpForecast) f = wp_forecast_of(ticker(99, waits[i]));
		assert_int_equal(wp_rule_uses(&f, WP_RULE_INTERRUPTION), 10);
		assert_within_percent(wp_path_ms(&f, "compute"), 990, 1);
		assert_int_equal(f.analysed.path->rule_ns[WP_RULE_INTERRUPTION], 10 * MS);
		assert_within_percent(wp_forecast_speedup_ms(&f, "compute", 2), 500, 1);
		assert_true(wp_forecast_speedup_ms(&f, "flush", INFINITY) < 991);
	}
}

static void a_sleep_that_the_program_waits_for_stays_on_the_path(void **state G_GNUC_UNUSED)
{
	g_auto(WpForecast) f = wp_forecast_of(ticker(90, "main;next_frame" WP_COND_WAIT));
	assert_int_equal(wp_rule_uses(&f, WP_RULE_INTERRUPTION), 0);
	assert_within_percent(wp_path_ms(&f, "ticker"), 1000, 1);
	assert_within_percent(wp_forecast_speedup_ms(&f, "compute", 2), 1000, 1);
}

/* The main thread sleeps `sleeps` times in 100 ms, and then works for 20. */
static struct wp_synth *poller(int sleeps, double worker_exits)
{
	struct wp_synth *synth = wp_forecast_threads(2, 1);
	for (int i = 0; i < sleeps; i++)
		wp_scene_sleep(synth, 1, 100.0 * i / sleeps, 100.0 * (i + 1) / sleeps,
		               "main;await" WP_SLEEP);
	wp_scene_work(synth, 2, 0, worker_exits, "work;render");
	wp_scene_exit(synth, 2, worker_exits, false);
	wp_scene_work(synth, 1, 100, 120, "main;store");
	wp_scene_exit(synth, 1, 120, false);
	return synth;
}

static void
a_polling_loop_waits_for_the_thread_that_stops_in_its_last_sleep(void **state G_GNUC_UNUSED)
{
	g_auto(WpForecast) polled = wp_forecast_of(poller(50, 99));
	assert_within_percent(wp_path_ms(&polled, "render"), 99, 1);
	assert_int_equal(polled.analysed.path->rule_ns[WP_RULE_POLLING], 99 * MS);
	assert_within_percent(wp_forecast_speedup_ms(&polled, "render", 3), 54, 1);

	g_auto(WpForecast) slept = wp_forecast_of(poller(50, 90));
	assert_int_equal(wp_rule_uses(&slept, WP_RULE_POLLING), 0);
	assert_within_percent(wp_path_ms(&slept, "await"), 100, 1);
}

/* The worker goes from `render` to `cleanup` at `moves_on`, and outlives the loop. At the loop's
 * end it does so because it is woken. */
static struct wp_synth *worker_that_goes_on(double moves_on)
{
	struct wp_synth *synth = wp_forecast_threads(2, 1);
	for (int i = 0; i < 20; i++)
		wp_scene_sleep(synth, 1, 5 * i, 5 * i + 5, "main;await" WP_SLEEP);
	wp_scene_work(synth, 1, 100, 120, "main;store");
	if (moves_on < 100)
		wp_scene_work(synth, 2, 0, moves_on, "work;render");
	else
		wp_scene_wait(synth, 2, 0, moves_on, 1, 0, "work;render" WP_COND_WAIT);
	wp_scene_work(synth, 2, moves_on, 110, "work;cleanup");
	wp_scene_exit(synth, 2, 110, false);
	wp_scene_exit(synth, 1, 120, false);
	return synth;
}

static void a_polling_loop_waits_for_a_thread_that_moves_on(void **state G_GNUC_UNUSED)
{
	g_auto(WpForecast) polled = wp_forecast_of(worker_that_goes_on(98));
	assert_within_percent(wp_forecast_speedup_ms(&polled, "render", 2), 71, 1);

	g_auto(WpForecast) slept = wp_forecast_of(worker_that_goes_on(80));
	assert_int_equal(wp_rule_uses(&slept, WP_RULE_POLLING), 0);
	g_auto(WpForecast) woken = wp_forecast_of(worker_that_goes_on(100));
	assert_int_equal(wp_rule_uses(&woken, WP_RULE_POLLING), 0);
}

/* A meter sleeps 15 ms and works 5, ten times. The main thread joins it at `joins`. */
static struct wp_synth *meter(double joins, enum wp_off_cpu sleep)
{
	struct wp_synth *synth = wp_forecast_threads(2, 1);
	for (int i = 0; i < 10; i++) {
		wp_synth_block(synth, 2, 20 * MS * i, sleep, 0, "meter;libc.so.6!read");
		wp_synth_wake(synth, wp_ns(20 * i + 15), 0, 2);
		wp_scene_work(synth, 2, 20 * i + 15, 20 * i + 20, "meter;draw");
	}
	wp_scene_work(synth, 1, 0, joins, "main;compute");
	wp_scene_wait(synth, 1, joins, 200, 2, 0, WP_JOIN_STACK);
	wp_scene_exit(synth, 2, 200, false);
	wp_scene_exit(synth, 1, 200, false);
	return synth;
}

static void a_meter_that_is_joined_in_its_last_round_was_told_to_stop(void **state G_GNUC_UNUSED)
{
	g_auto(WpForecast) asleep = wp_forecast_of(meter(190, WP_OFF_TIMER));
	assert_within_percent(wp_path_ms(&asleep, "compute"), 190, 1);
	assert_within_percent(wp_forecast_speedup_ms(&asleep, "compute", 2), 105, 1);
	g_auto(WpForecast) on_timerfd = wp_forecast_of(meter(198, WP_OFF_OTHER));
	assert_within_percent(wp_forecast_speedup_ms(&on_timerfd, "compute", 2), 102, 2);

	g_auto(WpForecast) paced = wp_forecast_of(meter(150, WP_OFF_TIMER));
	assert_within_percent(wp_forecast_speedup_ms(&paced, "compute", 2), 200, 1);
}

/* The child exits at `to`, and wakes thread 1, which reaps it. */
static void reap(struct wp_synth *synth, uint32_t child, double to, bool killed)
{
	wp_synth_wake(synth, wp_ns(to), child, 1);
	wp_scene_exit(synth, child, to, killed);
	wp_synth_event(synth, (struct wp_event){.type = WP_EV_SYNC,
	                                        .detail = WP_SYNC_REAP,
	                                        .time = wp_ns(to),
	                                        .thread = 1,
	                                        .other = child});
}

/* A shell runs ten commands of 10 ms, which sleep or work, beside a job that ends in the last. */
static struct wp_synth *script(bool sleeps)
{
	struct wp_synth *synth = wp_forecast_threads(3, 0);
	uint32_t job = wp_synth_process(synth, 0, 1, "job");
	wp_scene_work(synth, job, 0, 96, "main;render");
	wp_scene_exit(synth, job, 96, false);
	for (int i = 0; i < 10; i++) {
		wp_scene_work(synth, 1, 10 * i, 10 * i + 0.1, "main;look");
		uint32_t child = wp_synth_process(synth, wp_ns(10 * i + 0.1), 1, "child");
		if (sleeps)
			wp_scene_sleep(synth, child, 10 * i + 0.1, 10 * i + 10, "main" WP_SLEEP);
		else
			wp_scene_work(synth, child, 10 * i + 0.1, 10 * i + 10, "main;convert");
		wp_synth_block(synth, 1, wp_ns(10 * i + 0.1), WP_OFF_CHILD, 0, "main;libc.so.6!wait4");
		reap(synth, child, 10 * i + 10, false);
	}
	wp_scene_work(synth, 1, 100, 120, "main;store");
	wp_scene_exit(synth, 1, 120, false);
	return synth;
}

static void a_shell_polls_through_children_that_only_sleep(void **state G_GNUC_UNUSED)
{
	g_auto(WpForecast) polled = wp_forecast_of(script(true));
	assert_within_percent(wp_path_ms(&polled, "render"), 96, 1);
	assert_within_percent(wp_forecast_speedup_ms(&polled, "render", 2), 72, 1);

	g_auto(WpForecast) worked = wp_forecast_of(script(false));
	assert_int_equal(wp_rule_uses(&worked, WP_RULE_POLLING), 0);
}

/* A script works for 100 ms, and then waits for a busy child that ends 1 ms later. */
static struct wp_synth *script_with_monitor(bool killed)
{
	struct wp_synth *synth = wp_forecast_threads(3, 0);
	uint32_t monitor = wp_synth_process(synth, 0, 1, "monitor");
	wp_scene_work(synth, monitor, 0, 101, "main;watch");
	wp_scene_work(synth, 1, 0, 100, "main;solve");
	wp_synth_block(synth, 1, 100 * MS, WP_OFF_CHILD, 0, "main;libc.so.6!wait4");
	reap(synth, monitor, 101, killed);
	wp_scene_exit(synth, 1, 101, false);
	return synth;
}

static void a_helper_that_is_killed_and_reaped_was_not_needed(void **state G_GNUC_UNUSED)
{
	g_auto(WpForecast) killed = wp_forecast_of(script_with_monitor(true));
	assert_within_percent(wp_path_ms(&killed, "solve"), 100, 1);
	assert_within_percent(wp_forecast_speedup_ms(&killed, "solve", 2), 51, 1);
	assert_int_equal(killed.analysed.path->rule_ns[WP_RULE_KILLED_HELPER], 101 * MS);
	assert_true(wp_explains_by(&killed, WP_RULE_KILLED_HELPER));

	g_auto(WpForecast) finished = wp_forecast_of(script_with_monitor(false));
	assert_within_percent(wp_forecast_speedup_ms(&finished, "solve", 2), 101, 1);
	assert_int_equal(finished.analysed.path->rule_ns[WP_RULE_KILLED_HELPER], 0);
	assert_false(wp_explains_by(&finished, WP_RULE_KILLED_HELPER));
}

/* A server loses its CPU at 2 ms. The client begins to wait for it at 90 ms, and at 100 ms the
 * server goes on, to reply after `work` ms. */
static struct wp_synth *starved_server(enum wp_off_cpu sleep, double work)
{
	struct wp_synth *synth = wp_forecast_threads(2, 1);
	wp_synth_block(synth, 2, 0, sleep, 0, "serve;libc.so.6!syscall");
	wp_synth_wake(synth, 1 * MS, 1, 2);
	wp_scene_work(synth, 2, 1, 2, "serve");
	wp_synth_block(synth, 2, 2 * MS, WP_OFF_PREEMPTED, 0, "serve");
	wp_scene_work(synth, 1, 0, 90, "main;solve");
	wp_synth_block(synth, 1, 90 * MS, WP_OFF_SOCKET, 0, "main;libc.so.6!read");
	wp_scene_work(synth, 2, 100, 100 + work, "serve");
	wp_synth_wake(synth, wp_ns(100 + work), 2, 1);
	wp_scene_exit(synth, 2, 100 + work, false);
	wp_scene_work(synth, 1, 100 + work, 120, "main;print");
	wp_scene_exit(synth, 1, 120, false);
	return synth;
}

static void a_starved_server_waited_for_its_client_until_the_request(void **state G_GNUC_UNUSED)
{
	g_auto(WpForecast) served = wp_forecast_of(starved_server(WP_OFF_POLL, 1));
	assert_within_percent(wp_path_ms(&served, "solve"), 90, 1);
	assert_int_equal(served.analysed.path->state_ns[WP_RUNNABLE], 10 * MS);
	assert_true(wp_explains_by(&served, WP_RULE_STARVED_SERVER));
	assert_within_percent(wp_forecast_speedup_ms(&served, "solve", 2), 75, 1);

	g_auto(WpForecast) busy = wp_forecast_of(starved_server(WP_OFF_POLL, 10));
	assert_int_equal(busy.analysed.path->state_ns[WP_RUNNABLE], 98 * MS);
	g_auto(WpForecast) worker = wp_forecast_of(starved_server(WP_OFF_FUTEX, 1));
	assert_int_equal(wp_rule_uses(&worker, WP_RULE_STARVED_SERVER), 0);
}

static void after_few_sleeps_the_range_allows_for_chance(void **state G_GNUC_UNUSED)
{
	g_auto(WpForecast) f = wp_forecast_of(poller(5, 90));
	wp_scenario_speed_up_function(f.scenario, wp_forecast_function(&f, "render"), 3);
	g_autoptr(WpPrediction) prediction = wp_forecast_predict(&f, NULL);
	assert_within_percent((double)prediction->predicted_ns / MS, 60, 1);
	assert_true(prediction->high_ns >= 119 * MS);
}

/* Thread 1 is `timeout`. It kills a process whose helper dies last. */
static struct wp_synth *time_limit(bool at_work)
{
	struct wp_synth *synth = wp_forecast_threads(3, 0);
	uint32_t program = wp_synth_process(synth, 0, 1, "program");
	uint32_t helper = wp_synth_thread(synth, 0, program, "helper");
	wp_scene_sleep(synth, 1, 0, 100, "main;limit" WP_SLEEP);
	wp_scene_work(synth, 1, 100, 100.1, "main;kill");
	if (at_work)
		wp_scene_work(synth, program, 0, 100.1, "main;solve");
	else
		wp_scene_wait(synth, program, 0, 100.1, 1, 0, "main;solve" WP_COND_WAIT);
	wp_scene_wait(synth, helper, 0, 100.1, 1, 0, "helper" WP_COND_WAIT);
	wp_scene_exit(synth, program, 100.1, true);
	wp_scene_work(synth, helper, 100.1, 100.4, "helper");
	wp_scene_wait(synth, 1, 100.1, 100.4, helper, 0, "main;libc.so.6!wait4");
	wp_scene_exit(synth, helper, 100.4, true);
	wp_scene_exit(synth, 1, 100.4, false);
	return synth;
}

static void a_run_that_is_cut_off_shows_the_work_under_way(void **state G_GNUC_UNUSED)
{
	g_auto(WpForecast) busy = wp_forecast_of(time_limit(true));
	assert_within_percent(wp_path_ms(&busy, "solve"), 100, 1);
	assert_true(wp_model_of(busy.analysed.run)->cut_off);
	assert_within_percent(wp_forecast_speedup_ms(&busy, "solve", 2), 50, 2);

	/* With nothing under way, the path shows what the program waited for. */
	g_auto(WpForecast) hung = wp_forecast_of(time_limit(false));
	assert_int_equal(wp_rule_uses(&hung, WP_RULE_CUT_OFF), 0);
	assert_within_percent(wp_path_ms(&hung, "helper"), 100, 1);
	assert_false(wp_model_of(hung.analysed.run)->cut_off);
}

/* The signal ends the program's wait, so the rule takes that edge away. */
static void an_edge_that_a_rule_removes_is_not_counted(void **state G_GNUC_UNUSED)
{
	for (int inferred = 0; inferred < 2; inferred++) {
		struct wp_synth *synth = wp_forecast_threads(2, 0);
		uint32_t program = wp_synth_process(synth, 0, 1, "program");
		wp_scene_sleep(synth, 1, 0, 100, "main;limit" WP_SLEEP);
		wp_scene_work(synth, 1, 100, 101, "main;kill");
		struct wp_event *wake = wp_scene_wait(synth, program, 0, 100.1, 1, 0, "main" WP_COND_WAIT);
		if (inferred)
			wake->detail = WP_WAKE_UNKNOWN;
		wp_scene_exit(synth, program, 100.1, true);
		wp_scene_exit(synth, 1, 101, false);
		g_auto(WpForecast) f = wp_forecast_of(synth);
		assert_int_equal(f.analysed.run->quality.observed_edges, 1); /* the fork */
		assert_int_equal(f.analysed.run->quality.inferred_edges, 0);
	}
}

static void faster_code_does_not_shorten_a_stop(void **state G_GNUC_UNUSED)
{
	struct wp_synth *synth = wp_forecast_threads(1, 0);
	wp_scene_work(synth, 1, 0, 50, "main;crunch");
	wp_synth_block(synth, 1, 50 * MS, WP_OFF_STOPPED, 0, "main;crunch");
	wp_synth_wake(synth, 650 * MS, 0, 1);
	wp_scene_work(synth, 1, 650, 700, "main;crunch");
	wp_scene_exit(synth, 1, 700, false);
	g_auto(WpForecast) f = wp_forecast_of(synth);
	assert_within_percent(wp_forecast_speedup_ms(&f, "crunch", 2), 650, 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_path_and_the_replay_agree_on_who_killed_a_thread),
		cmocka_unit_test(a_killer_is_a_guess_unless_the_source_flags_the_thread),
		cmocka_unit_test(a_timed_wait_is_one_wait_unless_work_lies_between),
		cmocka_unit_test(a_timer_that_the_waker_waited_for_is_a_sleep),
		cmocka_unit_test(a_housekeeper_that_can_be_woken_holds_nobody_up),
		cmocka_unit_test(a_periodic_thread_only_interrupts),
		cmocka_unit_test(a_sleep_that_the_program_waits_for_stays_on_the_path),
		cmocka_unit_test(a_polling_loop_waits_for_the_thread_that_stops_in_its_last_sleep),
		cmocka_unit_test(a_polling_loop_waits_for_a_thread_that_moves_on),
		cmocka_unit_test(a_meter_that_is_joined_in_its_last_round_was_told_to_stop),
		cmocka_unit_test(a_shell_polls_through_children_that_only_sleep),
		cmocka_unit_test(a_helper_that_is_killed_and_reaped_was_not_needed),
		cmocka_unit_test(a_starved_server_waited_for_its_client_until_the_request),
		cmocka_unit_test(after_few_sleeps_the_range_allows_for_chance),
		cmocka_unit_test(a_run_that_is_cut_off_shows_the_work_under_way),
		cmocka_unit_test(an_edge_that_a_rule_removes_is_not_counted),
		cmocka_unit_test(faster_code_does_not_shorten_a_stop),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
