/* The locks, collectors and event loops of language runtimes, in small runs whose answers are
 * known. Each rule has a near miss that it must leave alone. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <signal.h>

#include "analysis/findings/findings.h"
#include "analysis/summary/languages.h"
#include "analysis/summary/locks.h"
#include "tests/support/scene.h"

#define assert_ms(ns, expected) assert_near((double)(ns) / MS, expected, 1.1)

static struct wp_locks *locks_of(const struct wp_forecast *forecast)
{
	return wp_locks_new(forecast->analysed.run, forecast->analysed.path, NULL);
}

static struct wp_findings *findings_of(const struct wp_forecast *forecast)
{
	struct wp_findings *findings =
		wp_findings_new(forecast->graph, forecast->analysed.path, NULL, NULL);

	assert_non_null(findings);
	assert_true(findings->n_findings > 0);
	return findings;
}

/* `waker` wakes `futex` from `stack`, and with that `thread`, unless that is 0. */
static void release(struct wp_synth *synth, uint64_t time, uint32_t waker, uint32_t thread,
                    uint32_t futex, const char *stack)
{
	uint32_t id = wp_synth_stack(synth, stack);

	wp_synth_sync(synth, waker, time, WP_SYNC_FUTEX_WAKE, futex, 1)->stack = id;
	if (thread)
		wp_synth_wake(synth, time, waker, thread)->stack = id;
}

/* Two threads take ten turns of 6 ms each in `parse` and `index`. The one that waits times out
 * after 5 ms. With `woken` it sleeps again; without, the holder lets go just then. */
static struct wp_synth *take_turns(const char *marker, bool woken)
{
	struct wp_synth *synth = wp_forecast_threads(2, 1);
	uint32_t turn = wp_synth_object(synth, WP_OBJECT_FUTEX, 1, NULL);
	const char *work[] = {NULL, "/app/a.py!parse", "/app/a.py!index"};
	uint64_t now = 0;

	wp_synth_run(synth, 2, 1, 0, 0, work[2]);
	for (int i = 0; i < 20; i++, now += 6 * MS) {
		uint32_t holder = 1 + i % 2, waiter = 3 - holder;
		g_autofree char *wait =
			g_strconcat(work[waiter], marker, ";libc.so.6!pthread_cond_timedwait", NULL);
		g_autofree char *signal =
			g_strconcat(work[holder], marker, ";libc.so.6!pthread_cond_signal", NULL);
		uint64_t timeout = now + (woken ? 5 : 6) * MS;

		wp_synth_block(synth, waiter, now, WP_OFF_FUTEX, turn, wait);
		wp_synth_run(synth, holder, holder - 1, now, now + 6 * MS, work[holder]);
		wp_synth_wake(synth, timeout, 0, waiter);
		if (woken) {
			wp_synth_run(synth, waiter, waiter - 1, timeout, timeout + US, NULL);
			wp_synth_block(synth, waiter, timeout + US, WP_OFF_FUTEX, turn, wait);
		}
		release(synth, now + 6 * MS, holder, woken ? waiter : 0, turn, signal);
		wp_synth_run(synth, waiter, waiter - 1, now + 6 * MS, now + 6 * MS, work[waiter]);
	}
	wp_synth_exit(synth, 2, now);
	wp_synth_run(synth, 1, 0, now, now + MS, work[1]);
	wp_synth_exit(synth, 1, now + MS);
	return synth;
}

static void check_gil(bool woken)
{
	g_auto(WpForecast) forecast = wp_forecast_of(take_turns(";[python]![GIL]", woken));
	g_autoptr(WpLocks) locks = locks_of(&forecast);

	assert_int_equal(locks->n_locks, 1);
	assert_string_equal(locks->locks[0].name, "GIL");
	assert_ms(locks->locks[0].wait_ns, 120);
	assert_false(wp_explains_by(&forecast, WP_RULE_PARKED_LOCK));
	assert_int_equal(forecast.analysed.path->state_ns[WP_BLOCKED], 0);
	assert_ms(wp_analysed_cost(&forecast.analysed, "index").path, 60);
	assert_ms(wp_forecast_speedup_ms(&forecast, "index", 2) * MS, 91);
	wp_scenario_uncontend(forecast.scenario, locks->locks);
	assert_ms(wp_forecast_ms(&forecast) * MS, 61);

	g_autoptr(WpFindings) findings = findings_of(&forecast);

	assert_non_null(strstr(findings->findings[0].title, "Python's GIL"));
}

static void the_gil_is_one_lock(void **state G_GNUC_UNUSED)
{
	check_gil(true);
}

static void a_turn_that_comes_without_a_wake_up_follows_the_holder(void **state G_GNUC_UNUSED)
{
	check_gil(false);
}

static void another_timed_condition_is_no_gil(void **state G_GNUC_UNUSED)
{
	g_auto(WpForecast) forecast = wp_forecast_of(take_turns("", true));
	g_autoptr(WpLocks) locks = locks_of(&forecast);

	assert_int_equal(locks->n_locks, 0);
}

struct parking {
	const char *work[2];     /* of each of two threads */
	const char *wait, *wake; /* below that */
};

/* Two threads take ten turns of 4 ms each, and each sleeps on a futex of its own. */
static struct wp_synth *park(struct parking parking)
{
	struct wp_synth *synth = wp_forecast_threads(2, 1);
	uint32_t futexes[] = {wp_synth_object(synth, WP_OBJECT_FUTEX, 1, NULL),
	                      wp_synth_object(synth, WP_OBJECT_FUTEX, 2, NULL)};
	uint64_t now = 0;

	wp_synth_run(synth, 2, 1, 0, 0, parking.work[1]);
	for (int i = 0; i < 20; i++, now += 4 * MS) {
		uint32_t holder = i % 2, waiter = 1 - holder;
		g_autofree char *wait = g_strconcat(parking.work[waiter], ";", parking.wait, NULL);
		g_autofree char *wake = g_strconcat(parking.work[holder], ";", parking.wake, NULL);

		wp_synth_block(synth, waiter + 1, now, WP_OFF_FUTEX, futexes[waiter], wait);
		wp_synth_run(synth, holder + 1, holder, now, now + 4 * MS, parking.work[holder]);
		release(synth, now + 4 * MS, holder + 1, waiter + 1, futexes[waiter], wake);
		wp_synth_run(synth, waiter + 1, waiter, now + 4 * MS, now + 4 * MS, parking.work[waiter]);
	}
	wp_synth_exit(synth, 2, now);
	wp_synth_exit(synth, 1, now);
	return synth;
}

#define AQS "java.util.concurrent.locks.AbstractQueuedSynchronizer"

static void parked_threads_wait_for_one_lock(void **state G_GNUC_UNUSED)
{
	static const struct {
		struct parking parking;
		const char *name;
	} cases[] = {
		{{{"Ledger.post", "Ledger.audit"},
	      "libjvm.so!ObjectMonitor::enter",
	      "libjvm.so!ObjectMonitor::exit"},
	     "monitor in Ledger."},
		{{{"Ledger.post", "Ledger.post"}, AQS ".acquire", AQS ".release"},
	     "ReentrantLock in Ledger.post"},
		{{{"Ledger.post", "Ledger.audit"}, AQS ".acquire", "libjvm.so!Unsafe_Unpark"},
	     "ReentrantLock in Ledger."},
		{{{"main.post", "main.post"}, "runtime.stopm", "sync.(*Mutex).unlockSlow"},
	     "sync.Mutex in main.post"},
		{{{"/app/a.py!post", "/app/a.py!post"}, "libc.so.6!sem_wait", "libc.so.6!sem_post"},
	     "threading.Lock in post"},
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_auto(WpForecast) forecast = wp_forecast_of(park(cases[i].parking));
		g_autoptr(WpLocks) locks = locks_of(&forecast);

		assert_int_equal(locks->n_locks, 1);
		assert_true(g_str_has_prefix(locks->locks[0].name, cases[i].name));
		assert_int_equal(locks->locks[0].threads, 2);
		assert_ms(locks->locks[0].wait_ns, 80);
		assert_true(wp_explains_by(&forecast, WP_RULE_PARKED_LOCK));
		wp_scenario_uncontend(forecast.scenario, locks->locks);
		assert_ms(wp_forecast_ms(&forecast) * MS, 40);
	}
}

static void a_monitor_in_interpreted_code_is_still_one_lock(void **state G_GNUC_UNUSED)
{
	g_auto(WpForecast) forecast =
		wp_forecast_of(park((struct parking){{"Interpreter", "Interpreter"},
	                                         "libjvm.so!ObjectMonitor::enter",
	                                         "libjvm.so!ObjectMonitor::ExitEpilog"}));
	g_autoptr(WpLocks) locks = locks_of(&forecast);

	assert_int_equal(locks->n_locks, 1);
	assert_string_equal(locks->locks[0].name, "monitor in unnamed code");
}

static void conditions_and_queues_are_no_locks(void **state G_GNUC_UNUSED)
{
	static const struct parking cases[] = {
		{{"Ledger.post", "Ledger.post"},
	     "libjvm.so!ObjectMonitor::wait",
	     "libjvm.so!ObjectMonitor::exit"},
		{{"Ledger.post", "Ledger.post"}, AQS "$ConditionObject.await", AQS ".release"},
		{{"Interpreter", "Interpreter"}, AQS ".acquire", "libjvm.so!Unsafe_Unpark"},
		{{"Ledger.post", "Ledger.post"},
	     AQS ".acquireSharedInterruptibly;" AQS ".acquire",
	     "libjvm.so!Unsafe_Unpark"},
		{{"main.post", "main.post"}, "runtime.stopm", "runtime.chansend"},
		{{"/app/a.py!put", "/app/a.py!get"}, "libc.so.6!sem_wait", "libc.so.6!sem_post"},
		{{"/app/a.py!post", "/app/a.py!post"},
	     "/usr/lib/python3.11/threading.py!Condition.wait;libc.so.6!sem_wait",
	     "libc.so.6!sem_post"},
		{{"post", "post"}, "libc.so.6!sem_wait", "libc.so.6!sem_post"},
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_auto(WpForecast) forecast = wp_forecast_of(park(cases[i]));
		g_autoptr(WpLocks) locks = locks_of(&forecast);

		assert_int_equal(locks->n_locks, 0);
		assert_false(wp_explains_by(&forecast, WP_RULE_PARKED_LOCK));
	}
}

/* The worker has waited for a lock in the function from which it counts the latch down. */
static void a_latch_whose_calls_are_inlined_is_no_lock(void **state G_GNUC_UNUSED)
{
	struct wp_synth *synth = wp_forecast_threads(2, 1);
	uint32_t first = wp_synth_object(synth, WP_OBJECT_FUTEX, 1, NULL);
	uint32_t second = wp_synth_object(synth, WP_OBJECT_FUTEX, 2, NULL);

	wp_synth_run(synth, 2, 1, 0, 0, "App.work");
	wp_synth_block(synth, 1, 0, WP_OFF_FUTEX, first, "App.main;" AQS ".acquire");
	wp_synth_block(synth, 2, 0, WP_OFF_FUTEX, second, "App.work;" AQS ".acquire");
	wp_synth_wake(synth, MS, 0, 2);
	wp_synth_run(synth, 2, 1, MS, 40 * MS, "App.work");
	release(synth, 40 * MS, 2, 1, first, "App.work;libjvm.so!Unsafe_Unpark");
	wp_synth_run(synth, 1, 0, 40 * MS, 40 * MS, "App.main");
	wp_synth_exit(synth, 2, 40 * MS);
	wp_synth_exit(synth, 1, 40 * MS);

	g_auto(WpForecast) forecast = wp_forecast_of(synth);
	g_autoptr(WpLocks) locks = locks_of(&forecast);

	assert_int_equal(locks->n_locks, 0);
}

/* Ten times, the main thread works for 4 ms and then waits for 6 ms of the VM thread's `operation`.
 */
static struct wp_synth *stop_the_world(const char *operation)
{
	struct wp_synth *synth = wp_forecast_threads(2, 1);
	uint64_t now = 0;

	wp_synth_run(synth, 2, 1, 0, 0, NULL);
	for (int i = 0; i < 10; i++, now += 10 * MS) {
		wp_synth_block(synth, 2, now, WP_OFF_FUTEX, 0, "libjvm.so!VMThread::wait_for_operation");
		wp_synth_run(synth, 1, 0, now, now + 4 * MS, "Tree.build");
		wp_synth_wake(synth, now + 4 * MS, 1, 2);
		wp_synth_block(synth, 1, now + 4 * MS, WP_OFF_FUTEX, 0,
		               "Tree.build;libjvm.so!VMThread::execute");
		wp_synth_run(synth, 2, 1, now + 4 * MS, now + 10 * MS, operation);
		wp_synth_wake(synth, now + 10 * MS, 2, 1);
	}
	wp_synth_exit(synth, 2, now);
	wp_synth_run(synth, 1, 0, now, now, NULL);
	wp_synth_exit(synth, 1, now);
	return synth;
}

static void pauses_are_a_finding_at_the_code_that_allocates(void **state G_GNUC_UNUSED)
{
	g_auto(WpForecast) forecast =
		wp_forecast_of(stop_the_world("libjvm.so!VM_G1CollectForAllocation::doit"));
	g_autoptr(WpFindings) findings = findings_of(&forecast);

	assert_int_equal(findings->findings[0].kind, WP_FINDING_GC_PAUSE);
	assert_string_equal(findings->findings[0].title,
	                    "Garbage collection, mostly set off in Tree.build");
	assert_non_null(strstr(findings->findings[0].evidence, "60%"));
	assert_ms(findings->findings[0].gain_ns, 30);
}

static void other_safepoints_are_no_collections(void **state G_GNUC_UNUSED)
{
	g_auto(WpForecast) forecast = wp_forecast_of(stop_the_world("libjvm.so!VM_ThreadDump::doit"));
	g_autoptr(WpFindings) findings = findings_of(&forecast);

	for (uint32_t i = 0; i < findings->n_findings; i++)
		assert_int_not_equal(findings->findings[i].kind, WP_FINDING_GC_PAUSE);
}

/* A parent works or sleeps for 100 ms, and then kills and reaps a child that has been idle. Returns
 * the child's wait on the path. */
static double idle_child_on_path(bool parent_works)
{
	struct wp_synth *synth = wp_forecast_threads(2, 0);
	uint32_t child = wp_synth_process(synth, 0, 1, NULL);

	wp_synth_run(synth, child, 1, 0, MS, "serve");
	wp_synth_block(synth, child, MS, WP_OFF_POLL, 0, "serve");
	wp_synth_run(synth, 1, 0, 0, (parent_works ? 100 : 1) * MS, "fit");
	if (!parent_works) {
		wp_synth_block(synth, 1, MS, WP_OFF_POLL, 0, "main");
		wp_synth_wake(synth, 100 * MS, 0, 1);
		wp_synth_run(synth, 1, 0, 100 * MS, 100 * MS, NULL);
	}
	wp_synth_wake(synth, 100 * MS, 1, child);
	wp_synth_block(synth, 1, 100 * MS, WP_OFF_CHILD, 0, "main");
	wp_synth_run(synth, child, 1, 100 * MS, 100 * MS + US, NULL);
	wp_synth_event(synth, (struct wp_event){.type = WP_EV_EXIT,
	                                        .time = 100 * MS + US,
	                                        .thread = child,
	                                        .value = SIGTERM,
	                                        .flags = WP_EVF_KILLED});
	wp_synth_wake(synth, 100 * MS + US, child, 1);
	wp_synth_block(synth, child, 100 * MS + US, WP_OFF_DEAD, 0, NULL);
	wp_synth_run(synth, 1, 0, 100 * MS + US, 101 * MS, "main");
	wp_synth_exit(synth, 1, 101 * MS);

	g_auto(WpForecast) forecast = wp_forecast_of(synth);

	return wp_analysed_cost(&forecast.analysed, "serve").path;
}

static void only_a_time_limit_puts_a_killed_worker_on_the_path(void **state G_GNUC_UNUSED)
{
	assert_ms(idle_child_on_path(true), 0);
	assert_ms(idle_child_on_path(false), 100);
}

/* One thread runs `work` for 10 ms, and then waits at `wait` for 90 ms. */
static struct wp_synth *work_and_wait(const char *work, const char *wait)
{
	struct wp_synth *synth = wp_forecast_threads(1, 0);

	wp_synth_run(synth, 1, 0, 0, 10 * MS, work);
	wp_synth_block(synth, 1, 10 * MS, WP_OFF_POLL, 0, wait);
	wp_synth_wake(synth, 100 * MS, 0, 1);
	wp_synth_run(synth, 1, 0, 100 * MS, 101 * MS, work);
	wp_synth_exit(synth, 1, 101 * MS);
	return synth;
}

static char *notes_of(const struct wp_forecast *forecast)
{
	g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);

	wp_add_language_caveats(forecast->analysed.run, notes);
	g_ptr_array_add(notes, NULL);
	return g_strjoinv("\n", (char **)notes->pdata);
}

static void an_event_loop_hides_who_waited(void **state G_GNUC_UNUSED)
{
	g_auto(WpForecast) loop =
		wp_forecast_of(work_and_wait("main", "node!uv_run;libc.so.6!epoll_wait"));
	g_autoptr(WpFindings) findings = findings_of(&loop);
	g_autofree char *notes = notes_of(&loop);

	assert_string_equal(findings->findings[0].title,
	                    "Tasks wait for timers or I/O in libuv's event loop");
	assert_null(strstr(findings->findings[0].advice, "poll"));
	assert_non_null(strstr(notes, "cannot tell which function"));
}

static void a_parked_main_goroutine_is_named(void **state G_GNUC_UNUSED)
{
	g_auto(WpForecast) loop = wp_forecast_of(work_and_wait(
		"main.main", "main.main;main.fetch;io.ReadAll;net.(*conn).Read;runtime.gopark;"
					 "runtime.findRunnable;runtime.netpoll"));
	g_autoptr(WpFindings) findings = findings_of(&loop);

	assert_string_equal(findings->findings[0].title,
	                    "main.fetch waits for timers or I/O in Go's event loop");
	assert_null(strstr(findings->findings[0].advice, "poll"));
}

static void a_task_that_waits_by_itself_is_named(void **state G_GNUC_UNUSED)
{
	g_auto(WpForecast) task =
		wp_forecast_of(work_and_wait("main", "node!uv_run;fetch;libc.so.6!poll"));
	g_autoptr(WpFindings) findings = findings_of(&task);
	g_autofree char *notes = notes_of(&task);

	assert_non_null(strstr(findings->findings[0].title, "fetch"));
	assert_string_equal(notes, "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_gil_is_one_lock),
		cmocka_unit_test(a_turn_that_comes_without_a_wake_up_follows_the_holder),
		cmocka_unit_test(another_timed_condition_is_no_gil),
		cmocka_unit_test(parked_threads_wait_for_one_lock),
		cmocka_unit_test(a_monitor_in_interpreted_code_is_still_one_lock),
		cmocka_unit_test(conditions_and_queues_are_no_locks),
		cmocka_unit_test(a_latch_whose_calls_are_inlined_is_no_lock),
		cmocka_unit_test(pauses_are_a_finding_at_the_code_that_allocates),
		cmocka_unit_test(other_safepoints_are_no_collections),
		cmocka_unit_test(only_a_time_limit_puts_a_killed_worker_on_the_path),
		cmocka_unit_test(an_event_loop_hides_who_waited),
		cmocka_unit_test(a_parked_main_goroutine_is_named),
		cmocka_unit_test(a_task_that_waits_by_itself_is_named),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
