/* Findings, phases, scaling, locks and differences of small runs whose answers are known. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "analysis/findings/findings.h"
#include "analysis/replay/scaling.h"
#include "analysis/summary/chain.h"
#include "analysis/summary/diff.h"
#include "analysis/summary/phases.h"
#include "tests/support/forecast.h"
#include "tests/support/near.h"

#define BARRIER "body@a.c:5;libc.so.6!pthread_barrier_wait"
#define assert_ms(ns, expected) assert_near((double)(ns) / MS, expected, 0.1 + (expected) / 50.0)

/* `serial_ms` alone in `setup`, then 100 ms of `solve` on four threads. */
static struct wp_synth *amdahl(uint64_t serial_ms, const char *setup)
{
	struct wp_synth *synth = wp_forecast_threads(4, 0);
	uint64_t fork = serial_ms * MS, end = fork + 100 * MS;
	wp_synth_run(synth, 1, 0, 0, fork, setup);
	wp_synth_run(synth, 1, 0, fork, end, "main;solve");
	wp_synth_block(synth, 1, end, WP_OFF_FUTEX, 0, WP_JOIN_STACK);
	for (unsigned cpu = 1; cpu < 4; cpu++) {
		uint32_t worker = wp_synth_thread(synth, fork, 1, "worker");
		wp_synth_run(synth, worker, cpu, fork, end + cpu, "work;solve");
		if (cpu == 3)
			wp_synth_wake(synth, end + cpu, worker, 1);
		wp_synth_exit(synth, worker, end + cpu);
	}
	wp_synth_run(synth, 1, 0, end + 3, end + 4, "main");
	wp_synth_exit(synth, 1, end + 4);
	return synth;
}

static struct wp_findings *findings_of(const struct wp_forecast *f)
{
	return wp_findings_new(f->graph, f->analysed.path, NULL, NULL);
}

static const char *function_at(const struct wp_forecast *f, uint32_t node)
{
	return wp_calls_function(&f->analysed.run->calls, node)->name;
}

static void a_serial_phase_is_found_and_bounds_the_scaling(void **state G_GNUC_UNUSED)
{
	g_auto(WpForecast) f = wp_forecast_of(amdahl(100, "main;setup"));
	g_autoptr(WpFindings) findings = findings_of(&f);
	assert_int_equal(findings->findings[0].kind, WP_FINDING_SERIAL);
	assert_string_equal(function_at(&f, findings->findings[0].node), "setup");
	assert_ms(findings->findings[0].gain_ns, 75);

	g_autoptr(WpPhases) phases = wp_phases_new(f.analysed.run, f.analysed.path);
	assert_int_equal(phases->n_phases, 2);
	assert_ms(phases->phases[0].end, 100);
	assert_int_equal(phases->phases[1].function, wp_forecast_function(&f, "solve"));
	assert_near(phases->phases[1].parallelism, 4, 0.01);
	assert_ms(phases->level_ns[4], 100);
	assert_ms(phases->work_ns, 500);

	struct wp_scaling scaling;
	assert_true(wp_scaling_compute(f.graph, &scaling, NULL));
	assert_int_equal(scaling.threads, 4);
	assert_near(scaling.serial_fraction, 0.2, 0.001);
	assert_int_equal(scaling.n_points, 9);
	for (uint32_t i = 0; i < scaling.n_points; i++) {
		assert_ms(scaling.points[i].ns, 100 + 400.0 / scaling.points[i].cpus);
		/* Its four threads may each have one item, which more could not share. */
		assert_ms(scaling.points[i].high_ns, 100 + 400.0 / MIN(scaling.points[i].cpus, 4));
	}
}

static void a_balanced_run_has_only_its_hot_loop(void **state G_GNUC_UNUSED)
{
	g_auto(WpForecast) f = wp_forecast_of(amdahl(1, "main;setup"));
	g_autoptr(WpFindings) findings = findings_of(&f);
	assert_true(findings->balanced);
	assert_int_equal(findings->n_findings, 1);
	assert_int_equal(findings->findings[0].kind, WP_FINDING_HOT_LOOP);
}

static void serial_work_without_stacks_is_not_called_balanced(void **state G_GNUC_UNUSED)
{
	struct wp_synth *synth = wp_synth_new(4);
	wp_synth_sampling(synth, 0, false);
	wp_synth_run(synth, wp_synth_process(synth, 0, 0, "app"), 0, 0, 100 * MS, "main");
	wp_synth_exit(synth, 1, 100 * MS);
	g_auto(WpForecast) f = wp_forecast_of(synth);
	g_autoptr(GError) error = NULL;
	assert_null(wp_findings_new(f.graph, f.analysed.path, NULL, &error));
	assert_non_null(strstr(error->message, "100% of the run is serial work that has no stack"));
}

/* One thread works for the first 100 ms, and four for the next. */
static void a_filter_on_parallelism_cuts_the_path(void **state G_GNUC_UNUSED)
{
	g_auto(WpForecast) f = wp_forecast_of(amdahl(100, "main;setup"));
	const struct wp_filter filter = {.from = 40 * MS, .max_level = 1, .limit_level = true};
	g_autoptr(WpProfile) profile = wp_profile_new(f.analysed.run, f.analysed.path, &filter);
	g_autoptr(WpPathBreakdown) breakdown =
		wp_path_breakdown_new(f.analysed.run, f.analysed.path, &filter);
	g_autoptr(GArray) chain = wp_chain_new(f.analysed.run, f.analysed.path, &filter, 1);
	assert_ms(breakdown->total_ns, 60);
	assert_int_equal(breakdown->total_ns, profile->total[0].path);
	assert_int_equal(g_array_index(chain, struct wp_step, 0).selected_ns, breakdown->total_ns);
}

/* While one of two threads waits, at most one works. */
static void a_filter_on_parallelism_selects_waits_for_locks(void **state G_GNUC_UNUSED)
{
	g_auto(WpForecast) f = wp_forecast_of(wp_forecast_mutex(10));
	g_autoptr(WpLocks) serial = wp_locks_new(
		f.analysed.run, f.analysed.path, &(struct wp_filter){.max_level = 1, .limit_level = true});
	g_autoptr(WpLocks) parallel =
		wp_locks_new(f.analysed.run, f.analysed.path, &(struct wp_filter){.min_level = 2});
	assert_int_equal(serial->locks[0].wait_ns, (5 + 18 * 2) * MS);
	assert_int_equal(parallel->n_locks, 0);
}

static void time_alone_before_a_barrier_is_imbalance_and_not_serial(void **state G_GNUC_UNUSED)
{
	g_auto(WpForecast) f = wp_forecast_of(wp_forecast_barriers(BARRIER, NULL));
	g_autoptr(WpFindings) findings = findings_of(&f);
	assert_int_equal(findings->findings[0].kind, WP_FINDING_IMBALANCE);
	assert_ms(findings->findings[0].gain_ns, 50);
	assert_string_equal(findings->findings[0].what_if[1], "a.c:5");
	for (uint32_t i = 0; i < findings->n_findings; i++)
		assert_int_not_equal(findings->findings[i].kind, WP_FINDING_SERIAL);
}

static void a_lock_has_its_waiters_and_releasers(void **state G_GNUC_UNUSED)
{
	g_auto(WpForecast) f = wp_forecast_of(wp_forecast_mutex(10));
	g_autoptr(WpLocks) locks = wp_locks_new(f.analysed.run, f.analysed.path, NULL);
	assert_int_equal(locks->n_locks, 1);
	const struct wp_lock *lock = &locks->locks[0];
	assert_string_equal(lock->name, "table_lock");
	assert_int_equal(lock->waits, 19);
	assert_int_equal(lock->threads, 2);
	assert_int_equal(lock->wait_ns, (5 + 18 * 2) * MS);
	assert_int_equal(lock->path_ns, lock->wait_ns);
	assert_string_equal(function_at(&f, lock->waiters[0].stack), "pthread_mutex_lock");
	assert_string_equal(function_at(&f, lock->releasers[0].stack), "pthread_mutex_unlock");

	g_autoptr(WpFindings) findings = findings_of(&f);
	assert_int_equal(findings->findings[0].kind, WP_FINDING_LOCK);
	assert_ms(findings->findings[0].gain_ns, 23);
}

static void waiting_on_a_condition_is_not_contention(void **state G_GNUC_UNUSED)
{
	g_auto(WpForecast) f =
		wp_forecast_of(wp_forecast_barriers("body;libc.so.6!pthread_cond_wait", NULL));
	g_autoptr(WpLocks) locks = wp_locks_new(f.analysed.run, f.analysed.path, NULL);
	assert_int_equal(locks->n_locks, 0);
}

static void functions_match_across_builds(void **state G_GNUC_UNUSED)
{
	g_auto(WpForecast) old = wp_forecast_of(amdahl(100, "main;/opt/old!setup.isra.0"));
	g_auto(WpForecast) new = wp_forecast_of(amdahl(40, "main;/opt/new!setup"));
	const struct wp_diff_input inputs[] = {{old.analysed.run, old.analysed.path, NULL},
	                                       {new.analysed.run, new.analysed.path, NULL}};
	g_autoptr(WpDiff) diff = wp_diff_new(inputs);
	assert_near(wp_diff_slowdown(diff), -30, 0.01);
	assert_ms(diff->totals[WP_NEW].serial, 40);
	assert_string_equal(diff->functions[0].name, "setup");
	assert_ms(diff->functions[0].own[WP_OLD].path, 100);
	assert_ms(diff->functions[0].own[WP_NEW].path, 40);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_serial_phase_is_found_and_bounds_the_scaling),
		cmocka_unit_test(a_balanced_run_has_only_its_hot_loop),
		cmocka_unit_test(serial_work_without_stacks_is_not_called_balanced),
		cmocka_unit_test(a_filter_on_parallelism_cuts_the_path),
		cmocka_unit_test(a_filter_on_parallelism_selects_waits_for_locks),
		cmocka_unit_test(time_alone_before_a_barrier_is_imbalance_and_not_serial),
		cmocka_unit_test(a_lock_has_its_waiters_and_releasers),
		cmocka_unit_test(waiting_on_a_condition_is_not_contention),
		cmocka_unit_test(functions_match_across_builds),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
