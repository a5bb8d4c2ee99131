#include "tests/support/forecast.h"

#include "analysis/model/places.h"

struct wp_forecast wp_forecast_of(struct wp_synth *synth)
{
	struct wp_forecast forecast = {.analysed = wp_analyse(wp_synth_reader(synth))};
	wp_synth_free(synth);
	forecast.graph = wp_graph_new(forecast.analysed.run);
	forecast.scenario = wp_scenario_new(forecast.analysed.run);
	g_autoptr(WpPrediction) same = wp_forecast_predict(&forecast, NULL);
	g_assert_cmpuint(same->predicted_ns, ==, forecast.analysed.run->wall);
	return forecast;
}

void wp_forecast_clear(struct wp_forecast *forecast)
{
	wp_scenario_free(forecast->scenario);
	wp_graph_free(forecast->graph);
	wp_analysed_clear(&forecast->analysed);
}

uint32_t wp_forecast_function(const struct wp_forecast *forecast, const char *name)
{
	const struct wp_calls *calls = &forecast->analysed.run->calls;
	for (uint32_t function = 0; function < calls->n_functions; function++)
		if (g_str_equal(calls->functions[function].name, name))
			return function;
	g_error("no function %s", name);
}

bool *wp_forecast_nodes(const struct wp_forecast *forecast, const char *name)
{
	return wp_nodes_of_function(&forecast->analysed.run->calls,
	                            wp_forecast_function(forecast, name));
}

struct wp_prediction *wp_forecast_predict(struct wp_forecast *forecast, GError **error)
{
	g_autoptr(WpScenario) scenario = forecast->scenario;
	forecast->scenario = wp_scenario_new(forecast->analysed.run);
	return wp_predict(forecast->graph, scenario, error);
}

double wp_forecast_ms(struct wp_forecast *forecast)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(WpPrediction) prediction = wp_forecast_predict(forecast, &error);
	g_assert_no_error(error);
	return (double)prediction->predicted_ns / MS;
}

double wp_forecast_speedup_ms(struct wp_forecast *forecast, const char *function, double factor)
{
	wp_scenario_speed_up_function(forecast->scenario, wp_forecast_function(forecast, function),
	                              factor);
	return wp_forecast_ms(forecast);
}

struct wp_synth *wp_forecast_threads(unsigned cpus, unsigned more)
{
	struct wp_synth *synth = wp_synth_new(cpus);
	wp_synth_sampling(synth, MS / 10, true);
	uint32_t first = wp_synth_process(synth, 0, 0, "app");
	for (unsigned i = 0; i < more; i++)
		wp_synth_thread(synth, 0, first, "worker");
	return synth;
}

struct wp_synth *wp_forecast_mutex(unsigned rounds)
{
	struct wp_synth *synth = wp_forecast_threads(2, 1);
	uint32_t lock = wp_synth_object(synth, WP_OBJECT_FUTEX, 1, "table_lock");
	uint32_t unlock = wp_synth_stack(synth, "work@a.c:7;libc.so.6!pthread_mutex_unlock");
	uint64_t free_since[2] = {0, 0}, end = 0;
	for (unsigned turn = 0; turn < 2 * rounds; turn++) {
		unsigned cpu = turn % 2;
		uint32_t thread = 1 + cpu, other = 2 - cpu;
		uint64_t start = (3 + 5 * turn) * MS, wants = free_since[cpu] + 3 * MS;
		wp_synth_run(synth, thread, cpu, free_since[cpu], wants, "work@a.c:4;prepare");
		if (wants < start) {
			wp_synth_block(synth, thread, wants, WP_OFF_FUTEX, lock,
			               "work@a.c:5;libc.so.6!pthread_mutex_lock");
			wp_synth_wake(synth, start, other, thread)->stack = unlock;
		}
		free_since[cpu] = end = start + 5 * MS;
		wp_synth_run(synth, thread, cpu, start, end, "work@a.c:6;update");
		wp_synth_sync(synth, thread, end, WP_SYNC_FUTEX_WAKE, lock, 1);
	}
	wp_synth_block(synth, 1, free_since[0], WP_OFF_FUTEX, 0, WP_JOIN_STACK);
	wp_synth_wake(synth, end, 2, 1);
	wp_synth_exit(synth, 2, end);
	wp_synth_run(synth, 1, 0, end, end, "main");
	wp_synth_exit(synth, 1, end);
	return synth;
}

struct wp_synth *wp_forecast_barriers(const char *wait, const char *wake)
{
	struct wp_synth *synth = wp_forecast_threads(2, 1);
	uint32_t futex = wp_synth_object(synth, WP_OBJECT_FUTEX, 1, NULL);
	uint32_t waking = wp_synth_stack(synth, wake);
	for (uint64_t at = 0; at < 250 * MS; at += 25 * MS) {
		wp_synth_run(synth, 1, 0, at, at + 25 * MS, "body@a.c:3;heavy");
		wp_synth_run(synth, 2, 1, at, at + 15 * MS, "body@a.c:4;light");
		wp_synth_block(synth, 2, at + 15 * MS, WP_OFF_FUTEX, futex, wait);
		wp_synth_sync(synth, 1, at + 25 * MS, WP_SYNC_FUTEX_WAKE, futex, INT32_MAX);
		wp_synth_wake(synth, at + 25 * MS, 1, 2)->stack = waking;
	}
	wp_synth_exit(synth, 1, 250 * MS);
	return synth;
}
