/* Imports perf.data and trace.dat files with exact contents, whole and damaged. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "analysis/model/run.h"
#include "tests/support/imported.h"
#include "tests/support/perf_data.h"
#include "tests/support/synth.h"

static struct wp_run *load(GBytes *file, size_t size, GError **error)
{
	g_autoptr(GBytes) part = g_bytes_new_from_bytes(file, 0, size);
	g_autoptr(GBytes) recording = wp_import_bytes(part, NULL, error);

	if (!recording)
		return NULL;
	return wp_run_read(
		wp_reader_open_memory(g_bytes_get_data(recording, NULL), g_bytes_get_size(recording), NULL),
		NULL, error);
}

static struct wp_run *import(const struct wp_perf_data *data, enum wp_perf_form form)
{
	g_autoptr(GBytes) file = wp_perf_data_bytes(data, form);
	struct wp_run *run = load(file, g_bytes_get_size(file), NULL);

	assert_non_null(run);
	return run;
}

/* By the file's clock. */
static const struct wp_span *span_at(const struct wp_run *run, uint32_t id, uint64_t time)
{
	return &run->threads[id].spans[wp_thread_span_at(&run->threads[id], time - run->origin)];
}

static void assert_handoff(const struct wp_run *run)
{
	const struct wp_span *wait = span_at(run, 1, 5 * MS);

	assert_int_equal(run->wall, 9 * MS);
	assert_int_equal(run->quality.samples, 9);
	assert_int_equal(run->sample_period, MS);
	assert_int_equal(run->n_threads, 3);
	assert_string_equal(run->threads[2].name, "app");
	assert_int_equal(run->threads[2].creator, 1);
	assert_int_equal(wait->state, WP_BLOCKED);
	assert_int_equal(wp_span_length(wait), 4 * MS);
	assert_int_equal(wait->waker, 2);
	assert_int_equal(run->quality.inferred_edges, 0);
}

static void every_form_gives_the_same_run(void **state G_GNUC_UNUSED)
{
	g_autoptr(WpPerfData) data = wp_perf_data_new();

	wp_perf_data_add_handoff(data);
	for (enum wp_perf_form form = 0; form < WP_PERF_FORM_COUNT; form++) {
		g_autoptr(WpRun) run = import(data, form);

		assert_handoff(run);
	}
}

static void tracepoints_are_renumbered_in_a_pid_namespace(void **state G_GNUC_UNUSED)
{
	g_autoptr(WpPerfData) data = wp_perf_data_new();

	data->tid_shift = 1;
	wp_perf_data_add_handoff(data);

	g_autoptr(WpRun) run = import(data, WP_PERF_FILE);

	assert_handoff(run);
}

static void a_first_arrival_in_a_pid_namespace_is_seen(void **state G_GNUC_UNUSED)
{
	g_autoptr(WpPerfData) data = wp_perf_data_new();

	data->tid_shift = 1;
	wp_perf_data_sched_switch(data, 1 * MS, 12, 1);
	wp_perf_data_trace(data, 8 * MS, (struct wp_test_trace){WP_SCHED_SWITCH, .other = 11});
	wp_perf_data_sched_switch(data, 9 * MS, 11, 1);

	g_autoptr(WpRun) run = import(data, WP_PERF_PIPE);

	assert_int_equal(run->n_threads, 3);
	for (uint32_t id = 1; id <= 2; id++) {
		assert_int_not_equal(span_at(run, id, 5 * MS)->state, WP_RUNNING);
		assert_int_equal(span_at(run, id, 8 * MS + US)->state == WP_RUNNING,
		                 run->threads[id].tid == 11);
	}
}

static void a_thread_forked_before_the_trace_is_not_runnable(void **state G_GNUC_UNUSED)
{
	g_autoptr(WpPerfData) data = wp_perf_data_new();

	wp_perf_data_fork(data, 1 * MS, 10, 11);
	wp_perf_data_sched_switch(data, 4 * MS, 10, 1);
	wp_perf_data_trace(data, 8 * MS, (struct wp_test_trace){WP_SCHED_SWITCH, .other = 11});
	wp_perf_data_sched_switch(data, 9 * MS, 11, 1);

	g_autoptr(WpRun) run = import(data, WP_PERF_PIPE);

	assert_int_equal(run->wall, 5 * MS);
	assert_int_equal(span_at(run, 1, 6 * MS)->state, WP_BLOCKED);
	assert_int_equal(span_at(run, 2, 6 * MS)->state, WP_BLOCKED);
}

static void a_period_of_cycles_is_timed_without_the_sleeps(void **state G_GNUC_UNUSED)
{
	static const struct {
		uint64_t step, pause; /* between two samples of a pair, and between pairs */
		bool switches;
		uint64_t period;
		const char *note;
	} cases[] = {
		{2 * MS, 2 * MS, true, 2 * MS, NULL},
		{2 * MS, 3 * MS, false, 2 * MS, "estimated"},
		{50 * MS, 90 * MS, false, 1600 * US, "is a guess"},
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(WpPerfData) data = wp_perf_data_new();

		data->cycles = 4000000;
		for (uint64_t pair = 0, at = MS; pair < 8; pair++, at += cases[i].step + cases[i].pause) {
			if (cases[i].switches)
				wp_perf_data_switch(data, at - US, 10, false);
			wp_perf_data_sample(data, at, 10);
			wp_perf_data_sample(data, at + cases[i].step, 10);
			if (cases[i].switches)
				wp_perf_data_switch(data, at + cases[i].step + US, 10, true);
		}

		g_autoptr(WpRun) run = import(data, WP_PERF_FILE);
		const char *note = wp_tables_property(run->tables, WP_PROP_NOTE "period");

		assert_int_equal(run->sample_period, cases[i].period);
		assert_true(cases[i].note ? note && strstr(note, cases[i].note) : !note);
	}
}

static void lost_samples_count_once(void **state G_GNUC_UNUSED)
{
	g_autoptr(WpPerfData) data = wp_perf_data_new();

	wp_perf_data_sample(data, 1 * MS, 10);
	wp_perf_data_lost_samples(data, 2 * MS, 1, 0);
	wp_perf_data_lost(data, 3 * MS, 20);
	wp_perf_data_sample(data, 4 * MS, 10);
	wp_perf_data_lost_samples(data, 0, 320, 0);
	wp_perf_data_lost_samples(data, 0, 4000, 1 << 15); /* left out by --filter */

	g_autoptr(WpRun) run = import(data, WP_PERF_FILE);

	assert_int_equal(run->quality.lost[WP_LOSS_SAMPLES], 321);
}

static void an_interrupt_is_no_edge_and_an_unseen_exit_is_inferred(void **state G_GNUC_UNUSED)
{
	g_autoptr(WpPerfData) data = wp_perf_data_new();

	wp_perf_data_fork(data, 1 * MS, 10, 11);
	wp_perf_data_switch(data, 1 * MS, 11, false);
	wp_perf_data_switch(data, 2 * MS, 10, true);
	wp_perf_data_waking(data, 4 * MS, 11, 10, 0x08);
	wp_perf_data_switch(data, 4 * MS + US, 10, false);
	wp_perf_data_switch(data, 5 * MS, 10, true);
	wp_perf_data_exit(data, 8 * MS, 11);
	wp_perf_data_waking(data, 8 * MS + US, 11, 10, 0);
	wp_perf_data_switch(data, 8 * MS + 50 * US, 10, false);
	wp_perf_data_exit(data, 9 * MS, 10);

	g_autoptr(WpRun) run = import(data, WP_PERF_PIPE);

	assert_int_equal(span_at(run, 1, 3 * MS)->waker, 0);
	assert_int_equal(span_at(run, 1, 6 * MS)->waker, 2);
	assert_int_equal(span_at(run, 1, 6 * MS)->flags, WP_SPAN_INFERRED);
}

static void a_loss_is_a_gap(void **state G_GNUC_UNUSED)
{
	g_autoptr(WpPerfData) data = wp_perf_data_new();

	wp_perf_data_switch(data, 1 * MS, 10, false);
	wp_perf_data_sample(data, 2 * MS, 10);
	wp_perf_data_lost(data, 6 * MS, 77);
	wp_perf_data_exit(data, 9 * MS, 10);

	g_autoptr(WpRun) run = import(data, WP_PERF_FILE);

	assert_int_equal(run->quality.lost[WP_LOSS_SCHEDULER], 77);
	assert_int_equal(run->quality.unknown_ns, 4 * MS);
}

static void a_cut_file_gives_an_error_or_a_caveat(void **state G_GNUC_UNUSED)
{
	g_autoptr(WpPerfData) data = wp_perf_data_new();
	unsigned opened = 0;

	wp_perf_data_add_handoff(data);

	g_autoptr(GBytes) file = wp_perf_data_bytes(data, WP_PERF_FILE);

	for (size_t size = 0; size < g_bytes_get_size(file); size += 53) {
		g_autoptr(GError) error = NULL;
		g_autoptr(WpRun) run = load(file, size, &error);

		assert_true(run ? wp_tables_property(run->tables, WP_PROP_NOTE "cut") != NULL : !!error);
		opened += run != NULL;
	}
	assert_true(opened > 10);
}

static void features_describe_the_run(void **state G_GNUC_UNUSED)
{
	g_autoptr(WpPerfData) data = wp_perf_data_new();

	wp_perf_data_add_features(data);
	wp_perf_data_add_handoff(data);
	wp_perf_data_faults(data, 9 * MS, 10, 42);

	g_autoptr(WpRun) run = import(data, WP_PERF_PIPE);
	const struct wp_tables *tables = run->tables;

	assert_handoff(run);
	assert_int_equal(run->cpus, 3);
	assert_string_equal(wp_tables_property(tables, WP_PROP_HOST), "node");
	assert_string_equal(wp_tables_property(tables, WP_PROP_COMMAND), "app\x1f--fast");
	assert_string_equal(tables->strings[tables->modules[1].build_id], "aa00");
	assert_string_equal(tables->strings[tables->counters[2].name], "page-faults");
	assert_int_equal(run->threads[1].n_counts, 1);
}

static void the_sums_of_off_cpu_are_left_out(void **state G_GNUC_UNUSED)
{
	g_autoptr(WpPerfData) data = wp_perf_data_new();

	wp_perf_data_add_handoff(data);
	wp_perf_data_off_cpu(data, 10, 4 * MS);

	g_autoptr(WpRun) run = import(data, WP_PERF_FILE);

	assert_handoff(run);
}

/* Thread 10 sleeps from 2 ms until 11 wakes it at 5 ms. */
static GBytes *traced_handoff(const char *clock)
{
	g_autoptr(WpTraceData) data = wp_trace_data_new();
	const struct {
		uint64_t time;
		unsigned cpu;
		struct wp_test_trace trace;
	} traces[] = {
		{1 * MS, 0, {WP_SCHED_SWITCH, .other = 10, .other_name = "app"}},
		{1 * MS, 1, {WP_SCHED_SWITCH, .other = 11, .other_name = "aid"}},
		{2 * MS, 0, {WP_SCHED_SWITCH, .tid = 10, .name = "app", .value = 1}},
		{5 * MS, 1, {WP_SCHED_WAKING, .tid = 11, .other = 10, .other_name = "app"}},
		{6 * MS, 0, {WP_SCHED_SWITCH, .other = 10, .other_name = "app"}},
	};

	for (size_t i = 0; i < G_N_ELEMENTS(traces); i++)
		wp_trace_data_add(data, traces[i].time, traces[i].cpu, traces[i].trace);
	return wp_trace_data_bytes(data, clock);
}

static void a_trace_gives_its_waits(void **state G_GNUC_UNUSED)
{
	g_autoptr(GBytes) file = traced_handoff("mono");
	g_autoptr(WpRun) run = load(file, g_bytes_get_size(file), NULL);

	assert_non_null(run);
	assert_int_equal(run->wall, 5 * MS);
	assert_int_equal(wp_span_length(span_at(run, 1, 3 * MS)), 3 * MS);
	assert_string_equal(run->threads[span_at(run, 1, 3 * MS)->waker].name, "aid");
}

static void a_trace_whose_clock_counts_cycles_is_refused(void **state G_GNUC_UNUSED)
{
	g_autoptr(GBytes) file = traced_handoff("x86-tsc");
	g_autoptr(GError) error = NULL;

	assert_null(wp_import_bytes(file, NULL, &error));
	assert_non_null(strstr(error->message, "x86-tsc, does not count nanoseconds"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_form_gives_the_same_run),
		cmocka_unit_test(tracepoints_are_renumbered_in_a_pid_namespace),
		cmocka_unit_test(an_interrupt_is_no_edge_and_an_unseen_exit_is_inferred),
		cmocka_unit_test(a_loss_is_a_gap),
		cmocka_unit_test(a_first_arrival_in_a_pid_namespace_is_seen),
		cmocka_unit_test(a_thread_forked_before_the_trace_is_not_runnable),
		cmocka_unit_test(a_period_of_cycles_is_timed_without_the_sleeps),
		cmocka_unit_test(lost_samples_count_once),
		cmocka_unit_test(a_cut_file_gives_an_error_or_a_caveat),
		cmocka_unit_test(features_describe_the_run),
		cmocka_unit_test(the_sums_of_off_cpu_are_left_out),
		cmocka_unit_test(a_trace_gives_its_waits),
		cmocka_unit_test(a_trace_whose_clock_counts_cycles_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
