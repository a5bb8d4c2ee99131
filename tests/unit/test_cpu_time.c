/* Where the CPU time went, and the POP efficiencies, of runs whose answers are known on paper. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <math.h>

#include "analysis/summary/cpu_time.h"
#include "tests/support/forecast.h"

#define assert_close(value, expected, margin) assert_true(fabs((value) - (expected)) <= (margin))
#define assert_use(time, use, ms) assert_close((time)->ns[use] / MS, ms, 1.1)

/* Also checks what holds for every run. */
static struct wp_cpu_time *cpu_time_of(const struct wp_forecast *f, const struct wp_filter *filter)
{
	struct wp_cpu_time *time = wp_cpu_time_new(f->analysed.run, f->analysed.path, filter);
	const struct wp_efficiencies *pop = &time->efficiencies;
	double sum = 0;

	for (enum wp_cpu_use use = 0; use < WP_USE_COUNT; use++)
		sum += time->ns[use];
	assert_close(sum, time->cpus * time->wall, 1);
	assert_close(pop->parallel, pop->load_balance * pop->serialisation * pop->transfer, 1e-9);
	return time;
}

/* On four CPUs: 100 ms alone in `first`, then two threads for 100 ms in `second`. */
static struct wp_synth *two_phases(const char *first, const char *second)
{
	struct wp_synth *synth = wp_forecast_threads(4, 0);
	uint32_t worker = wp_synth_thread(synth, 100 * MS, 1, "worker");

	wp_synth_run(synth, 1, 0, 0, 100 * MS, first);
	wp_synth_run(synth, 1, 0, 100 * MS, 200 * MS, second);
	wp_synth_run(synth, worker, 1, 100 * MS, 200 * MS, second);
	wp_synth_exit(synth, worker, 200 * MS);
	wp_synth_exit(synth, 1, 200 * MS);
	return synth;
}

static void serial_code_idles_the_other_workers(void **state G_GNUC_UNUSED)
{
	g_auto(WpForecast) f = wp_forecast_of(two_phases("main;setup;helper", "main;solve;helper"));
	g_autoptr(WpCpuTime) time = cpu_time_of(&f, NULL);

	assert_int_equal(time->workers, 2);
	assert_use(time, WP_USE_USEFUL, 300);
	assert_use(time, WP_USE_SERIAL, 100);
	assert_use(time, WP_USE_UNUSED, 400);
	assert_close(time->efficiencies.load_balance, 0.75, 0.01);

	g_autoptr(WpCpuTime) late = cpu_time_of(&f, &(struct wp_filter){.from = 150 * MS});
	assert_use(late, WP_USE_USEFUL, 100);
	assert_close(late->efficiencies.parallel, 1, 0.01);
}

#define SOLVE "main@a.c:1;solve@a.c:5;burn@w.h:2{inlined}"

static void parallel_code_that_runs_alone_is_imbalance(void **state G_GNUC_UNUSED)
{
	g_auto(WpForecast) f = wp_forecast_of(two_phases(SOLVE, SOLVE));
	g_autoptr(WpCpuTime) time = cpu_time_of(&f, NULL);
	g_autoptr(WpOwnCode) own = wp_own_code_new(f.analysed.run);

	assert_use(time, WP_USE_IMBALANCE, 100);
	assert_int_equal(wp_cpu_time_top_place(own, time, WP_USE_IMBALANCE).function,
	                 wp_forecast_function(&f, "solve"));
}

static void waiting_for_a_lock_is_neither(void **state G_GNUC_UNUSED)
{
	g_auto(WpForecast) f = wp_forecast_of(wp_forecast_mutex(10));
	g_autoptr(WpCpuTime) time = cpu_time_of(&f, NULL);

	assert_use(time, WP_USE_USEFUL, 160);
	assert_use(time, WP_USE_LOCKS, 5 + 18 * 2);
}

static void the_stack_tells_overhead_from_work(void **state G_GNUC_UNUSED)
{
	static const struct {
		const char *stack;
		enum wp_cpu_use use;
		double transfer;
	} cases[] = {
		{"main;[kernel]!asm_exc_page_fault;[kernel]!clear_page_erms", WP_USE_MEMORY, 1},
		{"main;libc.so.6!free;libc.so.6!munmap", WP_USE_MEMORY, 1},
		{"main;libjemalloc.so.2!0x1234", WP_USE_MEMORY, 1},
		{"main;libgomp.so.1!GOMP_task;libc.so.6!malloc", WP_USE_RUNTIME, 0.5},
		{"main;libmpi.so.40!MPI_Isend;libc.so.6!memcpy", WP_USE_COMMUNICATION, 0.5},
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_auto(WpForecast) f = wp_forecast_of(two_phases("main;setup", cases[i].stack));
		g_autoptr(WpCpuTime) time = cpu_time_of(&f, NULL);

		assert_use(time, cases[i].use, 200);
		assert_close(time->efficiencies.transfer, cases[i].transfer, 0.01);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(serial_code_idles_the_other_workers),
		cmocka_unit_test(parallel_code_that_runs_alone_is_imbalance),
		cmocka_unit_test(waiting_for_a_lock_is_neither),
		cmocka_unit_test(the_stack_tells_overhead_from_work),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
