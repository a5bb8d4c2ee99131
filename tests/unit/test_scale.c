/* Scaling studies of synthetic programs, whose losses are known on paper. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "analysis/scale/checks.h"
#include "analysis/scale/inflation.h"
#include "analysis/scale/losses.h"
#include "analysis/scale/trend.h"
#include "tests/support/near.h"
#include "tests/support/study.h"

#define PROGRAM(...) wp_synth_program_run(&(struct wp_synth_program){__VA_ARGS__})
#define assert_lost(point, part, ms) assert_near((point)->lost->total.spent[part] / MS, ms, 1.1)

/* Takes the synth. */
static struct wp_measurement *measure(uint32_t threads, struct wp_synth *taken)
{
	g_autoptr(WpSynth) synth = taken;
	g_autoptr(WpRun) run = wp_run_read(wp_synth_reader(synth), NULL, NULL);
	g_autoptr(WpPath) path = wp_path_new(run);

	return wp_measure(run, path, "file", threads);
}

static void add(GPtrArray *runs, uint32_t threads, struct wp_synth *synth)
{
	g_ptr_array_add(runs, measure(threads, synth));
}

static struct wp_study *study_of(bool weak, struct wp_synth *one, uint32_t threads,
                                 struct wp_synth *many)
{
	GPtrArray *runs = g_ptr_array_new();

	add(runs, threads, many);
	add(runs, 1, one);
	return wp_study_new(runs, weak, NULL);
}

static double sum_of_rows(const struct wp_study_point *point, enum wp_scale_level level,
                          enum wp_spent part)
{
	g_autoptr(GPtrArray) rows = wp_scale_rank(point->lost, level, NULL, part);
	double sum = 0;

	for (unsigned i = 0; i < rows->len; i++)
		sum += ((const struct wp_scale_row *)rows->pdata[i])->cost.spent[part];
	return sum;
}

static void assert_adds_up(const struct wp_study *study, const struct wp_study_point *point)
{
	const struct wp_study_point *first = study->points.at;
	double ideal = first->wall.value * (study->weak ? 1 : (double)first->threads / point->threads);
	double loss = 0;

	for (enum wp_spent part = 0; part < WP_SPENT_COUNT; part++) {
		double lost = point->lost->total.spent[part];

		assert_near(sum_of_rows(point, WP_BY_FUNCTION, part), lost, 1);
		assert_near(sum_of_rows(point, WP_BY_LINE, part), lost, 1);
		loss += lost;
	}
	assert_near(loss, point->wall.value - ideal, 1);
	/* This part takes whatever the others leave, so it must not hide a fault in them. */
	assert_near(point->lost->total.spent[WP_SPENT_NO_THREAD], 0, 1);
}

static void parts_add_up_to_the_measured_loss(void **state G_GNUC_UNUSED)
{
	for (uint32_t seed = 1; seed <= 24; seed++) {
		g_autoptr(GRand) random = g_rand_new_with_seed(seed);
		GPtrArray *runs = g_ptr_array_new();
		uint32_t threads = g_rand_int_range(random, 1, 4);

		for (bool last = false; !last;) {
			for (int left = g_rand_int_range(random, 1, 4); left > 0; left--)
				add(runs, threads,
				    PROGRAM(threads, threads + g_rand_int_range(random, 0, 3),
				            .setup_ns = g_rand_int_range(random, 1, 30 * MS),
				            .sleep_ns = g_rand_int_range(random, 0, 2) * 7 * MS,
				            .solve_ns = g_rand_int_range(random, 5 * MS, 30 * MS),
				            .late_ns = g_rand_int_range(random, 0, 10 * MS),
				            .locked_ns = g_rand_int_range(random, 0, 2) * 100 * US));
			last = threads == 256;
			threads *= g_rand_int_range(random, 2, 9);
			threads = MIN(threads, 256);
		}
		g_autoptr(WpStudy) study = wp_study_new(runs, seed % 3 == 0, NULL);

		WP_EACH (point, study->points)
			assert_adds_up(study, point);
	}
}

static void splits_the_loss_into_its_causes(void **state G_GNUC_UNUSED)
{
	g_autoptr(WpStudy) study =
		study_of(false,
	             PROGRAM(1, .setup_ns = 200 * MS, .sleep_ns = 40 * MS, .solve_ns = 1680 * MS,
	                     .locked_ns = 160 * MS),
	             4,
	             PROGRAM(4, .setup_ns = 200 * MS, .sleep_ns = 40 * MS, .solve_ns = 600 * MS,
	                     .late_ns = 80 * MS, .locked_ns = 40 * MS));
	const struct wp_study_point *four = &WP_LAST(study->points);
	struct wp_scale_findings findings = wp_find_losses(study, four);

	assert_near(four->speedup.value, 2080.0 / 1080, 0.001);
	assert_near(four->efficiency.value, 2080.0 / 1080 / 4, 0.001);
	assert_lost(four, WP_SPENT_WORK, (2480 - 1680) / 4.0);
	assert_lost(four, WP_SPENT_SERIAL, 200 * 3 / 4.0);
	assert_lost(four, WP_SPENT_WAITS, 40 * 3 / 4.0);
	assert_lost(four, WP_SPENT_LOCKS, 40 * (3 + 2 + 1) / 4.0);
	/* Threads that have had their turn at the lock are done before the others. */
	assert_lost(four, WP_SPENT_IMBALANCE, 80 * 3 / 4.0 + 40 * (1 + 2 + 3) / 4.0);

	assert_int_equal(findings.at[0].kind, WP_SPENT_WORK);
	assert_string_equal(findings.at[0].function, "solve");
	assert_int_equal(findings.at[0].line, 20);
	assert_int_equal(findings.at[1].kind, WP_SPENT_SERIAL);
	assert_string_equal(findings.at[1].function, "setup");
	wp_scale_findings_release(&findings);
}

static size_t count_findings(const struct wp_study *study)
{
	struct wp_scale_findings findings = wp_find_losses(study, wp_study_focus(study));
	size_t count = findings.n;

	wp_scale_findings_release(&findings);
	return count;
}

static void even_scaling_and_noise_are_no_finding(void **state G_GNUC_UNUSED)
{
	static const struct {
		uint64_t one[3], each_of_eight[3]; /* ms */
		size_t findings;
	} cases[] = {
		{{800, 800, 800}, {100, 100, 100}, 0},
		{{800, 800, 800}, {106, 106, 106}, 0},  /* too little growth */
		{{800, 810, 1100}, {125, 130, 135}, 0}, /* the runs overlap */
		{{16, 16, 16}, {3, 3, 3}, 0},           /* too few samples */
		{{800, 810, 820}, {125, 130, 135}, 1},
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		GPtrArray *runs = g_ptr_array_new();

		for (int run = 0; run < 3; run++) {
			add(runs, 1, PROGRAM(1, .setup_ns = US, .solve_ns = cases[i].one[run] * MS));
			add(runs, 8, PROGRAM(8, .setup_ns = US, .solve_ns = cases[i].each_of_eight[run] * MS));
		}
		g_autoptr(WpStudy) study = wp_study_new(runs, false, NULL);
		assert_int_equal(count_findings(study), cases[i].findings);
		assert_near(study->points.at->wall.value / MS, cases[i].one[1], 0.01);
	}
}

static void work_that_only_moves_is_no_inflation(void **state G_GNUC_UNUSED)
{
	g_autoptr(WpStudy) study =
		study_of(false, PROGRAM(1, .setup_ns = US, .solve_ns = 800 * MS, .solve = "solve_alone"), 8,
	             PROGRAM(8, .setup_ns = US, .solve_ns = 100 * MS));

	assert_int_equal(count_findings(study), 0);
}

static void weak_scaling_loses_nothing_to_a_fixed_serial_part(void **state G_GNUC_UNUSED)
{
	g_autoptr(WpStudy) fixed = study_of(true, PROGRAM(1, .setup_ns = 50 * MS, .solve_ns = 300 * MS),
	                                    16, PROGRAM(16, .setup_ns = 50 * MS, .solve_ns = 300 * MS));
	g_autoptr(WpStudy) growing =
		study_of(true, PROGRAM(1, .setup_ns = 10 * MS, .solve_ns = 300 * MS), 16,
	             PROGRAM(16, .setup_ns = 160 * MS, .solve_ns = 300 * MS));

	assert_near(WP_LAST(fixed->points).speedup.value, 16, 0.001);
	assert_lost(&WP_LAST(fixed->points), WP_SPENT_SERIAL, 0);
	assert_lost(&WP_LAST(fixed->points), WP_SPENT_WORK, 0);
	assert_lost(&WP_LAST(growing->points), WP_SPENT_SERIAL, 150);
	assert_lost(&WP_LAST(growing->points), WP_SPENT_WORK, 0);
}

/* `evidence` may be NULL. */
static enum wp_cause explain(struct wp_synth *one, struct wp_synth *two, const char *evidence)
{
	g_autoptr(WpStudy) study = study_of(false, one, 2, two);
	struct wp_scale_findings findings = wp_find_losses(study, wp_study_focus(study));

	assert_int_equal(findings.n, 1);
	assert_string_equal(findings.at->function, "solve");
	if (evidence && !strstr(findings.at->evidence, evidence))
		fail_msg("'%s' is missing from: %s", evidence, findings.at->evidence);

	enum wp_cause cause = findings.at->cause;

	wp_scale_findings_release(&findings);
	return cause;
}

static enum wp_cause cause_of(struct wp_synth *one, struct wp_synth *two)
{
	return explain(one, two, NULL);
}

/* The work of 600 ms on one thread takes each of two 500 ms. */
static struct wp_synth *inflating(uint32_t threads, const char *solve)
{
	return PROGRAM(threads, .setup_ns = US, .solve_ns = (700 - 100 * threads) * MS, .solve = solve);
}

static void instructions_hint_at_the_cause(void **state G_GNUC_UNUSED)
{
	static const struct {
		const char *solve;
		enum wp_cause cause;
	} cases[] = {
		{"solve{atomic}", WP_CAUSE_SHARING},
		{"solve{store}", WP_CAUSE_SHARING},
		{"solve{stream}", WP_CAUSE_BANDWIDTH},
		{"solve;libc.so.6!memcpy{stream}", WP_CAUSE_BANDWIDTH},
		{"solve{load}", WP_CAUSE_CACHE},
		{"solve;libc.so.6!malloc", WP_CAUSE_MEMORY_MANAGEMENT},
		{"solve;libc.so.6!write;[kernel]!vfs_write", WP_CAUSE_KERNEL},
		{"solve", WP_CAUSE_UNKNOWN},
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
		assert_int_equal(explain(inflating(1, cases[i].solve), inflating(2, cases[i].solve),
		                         "1.67x the CPU time"),
		                 cases[i].cause);
	assert_int_equal(cause_of(inflating(1, "solve"),
	                          PROGRAM(2, .setup_ns = US, .solve_ns = 600 * MS, .solve = "solve")),
	                 WP_CAUSE_MORE_WORK);
}

static struct wp_synth *counting(uint32_t threads, uint64_t instructions, uint64_t cycles)
{
	struct wp_synth *synth = inflating(threads, "solve{stream}");
	struct wp_writer *writer = wp_synth_writer(synth);

	for (int i = 0; i < 2; i++) {
		struct wp_counter counter = {.name =
		                                 wp_writer_string(writer, i ? "cycles" : "instructions")};

		wp_synth_event(synth, (struct wp_event){
								  .type = WP_EV_SAMPLE,
								  .time = 50 * MS,
								  .thread = 1,
								  .ref = wp_writer_counter(writer, &counter),
								  .value = i ? cycles : instructions,
								  .stack = wp_synth_stack(synth, WP_SYNTH_MASTER "solve{stream}")});
	}
	return synth;
}

static void counters_overrule_the_hints(void **state G_GNUC_UNUSED)
{
	assert_int_equal(cause_of(counting(1, 600, 600), counting(2, 980, 1000)), WP_CAUSE_MORE_WORK);
	assert_int_equal(cause_of(counting(1, 600, 600), counting(2, 600, 610)), WP_CAUSE_CLOCK);
	assert_int_equal(cause_of(counting(1, 600, 600), counting(2, 610, 1000)), WP_CAUSE_BANDWIDTH);
}

static void memory_samples_name_the_variable(void **state G_GNUC_UNUSED)
{
	struct wp_synth *two = inflating(2, "solve@app.c:20{stream}");

	wp_synth_accesses(two, 1, 50 * MS, 10, WP_MEMORY_PEER, 0x1000, "sums");
	wp_synth_accesses(two, 2, 50 * MS, 10, WP_MEMORY_PEER, 0x1008, "sums+0x8");

	assert_int_equal(explain(inflating(1, "solve@app.c:20{stream}"), two, "sums"),
	                 WP_CAUSE_SHARING);
}

static struct wp_synth *placed(struct wp_synth *synth, const char *topology)
{
	wp_writer_property(wp_synth_writer(synth), WP_PROP_TOPOLOGY, topology);
	return synth;
}

static void siblings_explain_no_more_than_half_speed(void **state G_GNUC_UNUSED)
{
	static const char one_core[] = "0:0:0:0 1:0:0:0", two_packages[] = "0:0:0:0 1:0:1:1";
	const char *solve = "solve{store}";
	struct wp_synth *far_slower = PROGRAM(2, .setup_ns = US, .solve_ns = 900 * MS, .solve = solve);

	assert_int_equal(cause_of(inflating(1, solve), placed(inflating(2, solve), one_core)),
	                 WP_CAUSE_SIBLINGS);
	assert_int_equal(cause_of(inflating(1, solve), placed(inflating(2, solve), two_packages)),
	                 WP_CAUSE_SHARING);
	assert_int_equal(cause_of(inflating(1, solve), placed(far_slower, one_core)), WP_CAUSE_SHARING);
}

/* Amdahl's law, and work that grows by a tenth with each further thread. */
static struct wp_synth *contended(uint32_t threads)
{
	return PROGRAM(threads, .setup_ns = 50 * MS, .solve_ns = (900 + 100 * threads) * MS / threads);
}

static void extrapolates_and_interpolates_inflation(void **state G_GNUC_UNUSED)
{
	GPtrArray *runs = g_ptr_array_new();

	for (uint32_t threads = 1; threads <= 16; threads *= 2)
		add(runs, threads, contended(threads));

	g_autoptr(WpStudy) study = wp_study_new(runs, false, NULL);

	assert_near(wp_inflation_at(study, "solve", 12, WP_TREND_LINEAR), 2.1, 0.02);
	assert_near(wp_inflation_at(study, "setup", 12, WP_TREND_LINEAR), 1, 0);
	for (uint32_t threads = 32; threads <= 128; threads *= 2) {
		struct wp_estimate wall = wp_extrapolate_trend(study, threads);
		double truth = 50 + 100 + 900.0 / threads;

		assert_true(wall.low / MS < truth && truth < wall.high / MS);
		assert_near(wall.value / MS, truth, 2);
	}
}

static double worst_speedup_on_8(const char *solve)
{
	g_autoptr(WpStudy) study =
		study_of(false, PROGRAM(1, .setup_ns = US, .solve_ns = 800 * MS, .solve = solve), 2,
	             PROGRAM(2, .setup_ns = US, .solve_ns = 400 * MS, .solve = solve));
	struct wp_estimate speedup = wp_study_speedup(study, 8, wp_extrapolate_trend(study, 8));

	assert_near(speedup.value, 8, 0.01);
	return speedup.low;
}

static void a_streaming_loop_may_run_out_of_bandwidth(void **state G_GNUC_UNUSED)
{
	assert_near(worst_speedup_on_8("solve{stream}"), 2, 0.01);
	assert_near(worst_speedup_on_8("solve"), 8, 0.01);
}

static void recommends_the_fastest_and_the_last_efficient(void **state G_GNUC_UNUSED)
{
	static const uint64_t walls[][3] = {{1, 800, 810}, {2, 410, 420},  {4, 250, 260},
	                                    {8, 184, 204}, {16, 180, 195}, {32, 230, 240}};
	GPtrArray *runs = g_ptr_array_new();

	for (size_t i = 0; i < G_N_ELEMENTS(walls); i++)
		for (int run = 1; run <= 2; run++)
			add(runs, walls[i][0],
			    PROGRAM(walls[i][0], .setup_ns = US, .solve_ns = walls[i][run] * MS));
	g_autoptr(WpStudy) study = wp_study_new(runs, false, NULL);

	assert_int_equal(study->fastest->threads, 16);
	assert_int_equal(study->as_fast->threads, 8);
	assert_int_equal(study->efficient->threads, 4);
}

static bool has_caveat(struct wp_study *taken, const char *part)
{
	g_autoptr(WpStudy) study = taken;
	g_auto(GStrv) caveats = wp_study_caveats(study);
	g_autofree char *all = g_strjoinv("\n", caveats);

	return strstr(all, part);
}

static struct wp_synth *even(uint32_t threads, uint32_t cpus, const char *command)
{
	return PROGRAM(threads, cpus, command, .setup_ns = MS, .solve_ns = 200 * MS / threads);
}

static void sees_how_many_threads_a_run_had(void **state G_GNUC_UNUSED)
{
	g_autoptr(WpMeasurement) guessed =
		measure(0, PROGRAM(6, 64, .setup_ns = 500 * MS, .solve_ns = 40 * MS));

	assert_int_equal(guessed->threads, 6);
	assert_true(has_caveat(study_of(false, even(1, 1, NULL), 4, even(1, 4, NULL)),
	                       "ignores the thread count: it had one thread"));
	assert_true(has_caveat(study_of(false, even(1, 1, NULL), 4, even(2, 4, NULL)), "at most 2"));
	assert_true(has_caveat(study_of(false, even(1, 1, NULL), 2, even(4, 4, NULL)), "CPUs busy"));
	assert_false(has_caveat(study_of(false, PROGRAM(1, .setup_ns = 500 * MS, .solve_ns = 8 * MS), 4,
	                                 PROGRAM(4, .setup_ns = 500 * MS, .solve_ns = 2 * MS)),
	                        "ignores"));
}

static void one_fault_of_the_cpus_hides_no_other(void **state G_GNUC_UNUSED)
{
	GPtrArray *runs = g_ptr_array_new();

	add(runs, 1, even(2, 2, NULL));
	add(runs, 4, even(2, 2, NULL));
	assert_true(has_caveat(wp_study_new(runs, false, NULL), "more threads than CPUs (2)"));
}

static void a_program_that_hardly_starts_threads_is_serial(void **state G_GNUC_UNUSED)
{
	g_autoptr(WpStudy) study = study_of(false, PROGRAM(1, .setup_ns = 500 * MS, .solve_ns = 8 * MS),
	                                    4, PROGRAM(4, .setup_ns = 500 * MS, .solve_ns = 2 * MS));

	assert_lost(&WP_LAST(study->points), WP_SPENT_SERIAL, 375);
}

static void tells_programs_and_commands_apart(void **state G_GNUC_UNUSED)
{
	g_autoptr(WpMeasurement) xz = measure(1, even(1, 1, "xz -T1 -6"));
	g_autoptr(WpMeasurement) harder = measure(4, even(4, 4, "xz -T4 -9"));
	g_autoptr(WpMeasurement) zstd = measure(4, even(4, 4, "zstd"));
	g_autoptr(GError) error = NULL;

	assert_true(wp_measurements_match(xz, harder, NULL));
	assert_false(wp_measurements_match(xz, zstd, &error));
	assert_non_null(strstr(error->message, "different programs: xz and zstd"));
	assert_false(
		has_caveat(study_of(false, even(1, 1, "xz -T1 f1"), 10, even(10, 10, "xz -T10 f1")),
	               "commands differ"));
	assert_true(has_caveat(study_of(false, even(1, 1, "xz -T1 -6"), 4, even(4, 4, "xz -T4 -9")),
	                       "commands differ"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(parts_add_up_to_the_measured_loss),
		cmocka_unit_test(splits_the_loss_into_its_causes),
		cmocka_unit_test(even_scaling_and_noise_are_no_finding),
		cmocka_unit_test(work_that_only_moves_is_no_inflation),
		cmocka_unit_test(weak_scaling_loses_nothing_to_a_fixed_serial_part),
		cmocka_unit_test(instructions_hint_at_the_cause),
		cmocka_unit_test(counters_overrule_the_hints),
		cmocka_unit_test(memory_samples_name_the_variable),
		cmocka_unit_test(siblings_explain_no_more_than_half_speed),
		cmocka_unit_test(extrapolates_and_interpolates_inflation),
		cmocka_unit_test(a_streaming_loop_may_run_out_of_bandwidth),
		cmocka_unit_test(recommends_the_fastest_and_the_last_efficient),
		cmocka_unit_test(sees_how_many_threads_a_run_had),
		cmocka_unit_test(one_fault_of_the_cpus_hides_no_other),
		cmocka_unit_test(a_program_that_hardly_starts_threads_is_serial),
		cmocka_unit_test(tells_programs_and_commands_apart),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
