/* Findings about waste, messages and job order, their places and their order, in small runs whose
 * answers are known. Each kind has a near miss that must not be reported. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <math.h>

#include "analysis/findings/findings.h"
#include "tests/support/forecast.h"
#include "tests/support/openmp.h"

#define assert_ms(ns, expected) assert_true(fabs((double)(ns) / MS - (expected)) <= 2.1)

#define STEP "main@a.c:1;step@a.c:5"
#define BODY STEP ";libgomp.so.1!GOMP_parallel;step._omp_fn.0@a.c:7"
#define FAULT ";[kernel]!asm_exc_page_fault"
#define UNMAP ";release@vector.h:9{inlined};libc.so.6!free;libc.so.6!munmap"

typedef struct advice {
	struct wp_forecast forecast;
	struct wp_findings *findings;
} Advice;

static struct advice advice_of(struct wp_synth *synth)
{
	struct advice advice = {wp_forecast_of(synth), NULL};

	advice.findings =
		wp_findings_new(advice.forecast.graph, advice.forecast.analysed.path, NULL, NULL);
	assert_non_null(advice.findings);
	return advice;
}

static void clear_advice(struct advice *advice)
{
	wp_findings_free(advice->findings);
	wp_forecast_clear(&advice->forecast);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Advice, clear_advice)

static bool has_kind(const struct advice *advice, enum wp_finding_kind kind)
{
	for (uint32_t i = 0; i < advice->findings->n_findings; i++)
		if (advice->findings->findings[i].kind == kind)
			return true;
	return false;
}

static const struct wp_finding *assert_first(const struct advice *advice, enum wp_finding_kind kind,
                                             const char *title)
{
	const struct wp_finding *first = advice->findings->findings;

	assert_true(advice->findings->n_findings > 0);
	assert_string_equal(first->title, title);
	assert_int_equal(first->kind, kind);
	return first;
}

struct part {
	const char *stack;
	uint64_t ms;
};

/* `threads` threads on two CPUs each run the parts in turn, ten times. The last part has no stack.
 */
static struct wp_synth *rounds(unsigned threads, const struct part *parts)
{
	struct wp_synth *synth = wp_forecast_threads(2, threads - 1);
	uint64_t now = 0;

	for (int round = 0; round < 10; round++)
		for (const struct part *part = parts; part->stack; now += part++->ms * MS)
			for (unsigned thread = 1; thread <= threads; thread++)
				wp_synth_run(synth, thread, thread - 1, now, now + part->ms * MS, part->stack);
	for (unsigned thread = threads; thread > 0; thread--)
		wp_synth_exit(synth, thread, now);
	return synth;
}
#define ROUNDS(threads, ...) rounds(threads, (const struct part[]){__VA_ARGS__, {0}})

static void memory_that_is_unmapped_and_touched_again_is_churn(void **state G_GNUC_UNUSED)
{
	g_auto(Advice) advice = advice_of(ROUNDS(2, {BODY FAULT, 4}, {BODY, 4}, {STEP UNMAP, 2}));
	const struct wp_finding *first =
		assert_first(&advice, WP_FINDING_MEMORY, "Memory churn in step");

	assert_ms(first->gain_ns, 60);
	assert_int_equal(first->function, wp_forecast_function(&advice.forecast, "step"));
	assert_int_equal(advice.forecast.analysed.run->calls.nodes[first->node].line, 7);
	assert_non_null(strstr(first->evidence, "100% in step."));
	assert_string_equal(first->what_if[1], "overhead:fault=inf");
}

static void first_touches_do_not_vanish(void **state G_GNUC_UNUSED)
{
	g_auto(Advice) advice = advice_of(ROUNDS(2, {BODY FAULT, 4}, {BODY, 6}));

	assert_ms(assert_first(&advice, WP_FINDING_MEMORY, "Page faults in step")->gain_ns, 20);
}

static void tiny_tasks_are_overhead_and_their_bodies_stay(void **state G_GNUC_UNUSED)
{
	g_auto(Advice) advice =
		advice_of(ROUNDS(1, {BODY ";libgomp.so.1!GOMP_task;libc.so.6!malloc", 7},
	                     {BODY ";libgomp.so.1!GOMP_task;step._omp_fn.1@a.c:8", 3}));

	assert_ms(assert_first(&advice, WP_FINDING_OVERHEAD, "Tasks too small for their cost in step")
	              ->gain_ns,
	          70);
	assert_false(has_kind(&advice, WP_FINDING_SERIAL));
	assert_false(has_kind(&advice, WP_FINDING_MEMORY));
}

#define HOOK ";libwallprof-hooks.so!GOMP_task"

static void the_hooks_go_with_the_runtime_but_the_programs_clock_stays(void **state G_GNUC_UNUSED)
{
	g_auto(Advice) advice = advice_of(
		ROUNDS(1, {BODY HOOK ";libgomp.so.1!GOMP_task", 2}, {BODY HOOK, 1},
	           {BODY HOOK ";libc.so.6!clock_gettime", 1}, {BODY ";libc.so.6!clock_gettime", 6}));
	const struct wp_finding *finding = advice.findings->findings;

	assert_true(has_kind(&advice, WP_FINDING_OVERHEAD));
	while (finding->kind != WP_FINDING_OVERHEAD)
		finding++;
	assert_ms(finding->gain_ns, 40);
	assert_non_null(strstr(finding->evidence, "hooks, with 20% of the wall time"));
}

static void no_loop_is_hot_in_a_run_that_hardly_works(void **state G_GNUC_UNUSED)
{
	const char *spin = STEP ";libgomp.so.1!GOMP_parallel;libgomp.so.1!0x200{pause}";
	g_auto(Advice) little = advice_of(ROUNDS(2, {spin, 48}, {STEP, 2}));
	g_auto(Advice) much = advice_of(ROUNDS(2, {spin, 10}, {STEP, 40}));

	assert_false(has_kind(&little, WP_FINDING_HOT_LOOP));
	assert_true(has_kind(&much, WP_FINDING_HOT_LOOP));
}

/* How much further the range reaches above the gain than below it. */
static double above_margin(const struct wp_finding *finding)
{
	return (double)(finding->gain_high_ns + finding->gain_low_ns) - 2 * (double)finding->gain_ns;
}

static void colder_caches_widen_the_range_of_small_tasks_only(void **state G_GNUC_UNUSED)
{
	const char *task = BODY ";libgomp.so.1!GOMP_task";
	g_auto(Advice) small = advice_of(ROUNDS(2, {task, 20}, {BODY "{load}", 15}, {BODY, 15}));
	g_auto(Advice) large = advice_of(ROUNDS(2, {task, 3}, {BODY "{load}", 32}, {BODY, 15}));
	const char *title = "Tasks too small for their cost in step";
	const struct wp_finding *wide = assert_first(&small, WP_FINDING_OVERHEAD, title);
	const struct wp_finding *narrow = assert_first(&large, WP_FINDING_OVERHEAD, title);

	assert_ms(wide->gain_ns, 200);
	assert_ms(above_margin(wide), 150);
	assert_ms(above_margin(narrow), 0);
}

/* Four threads run `phases` phases of four steps, and each faults in another one of these. In each
 * phase, one thread in turn does not. */
static struct wp_synth *faulting_in_turn(unsigned phases, uint64_t step_ns)
{
	struct wp_synth_team team = wp_team_new(4, MS);

	wp_team_fork(&team);
	for (unsigned phase = 0; phase < phases; phase++) {
		for (unsigned step = 0; step < 4; step++)
			for (unsigned i = 0; i < 4; i++)
				wp_team_work(&team, i, step_ns,
				             step == i && (phase + i) % 4 ? "item" FAULT : "item");
		wp_team_barrier(&team);
	}
	wp_team_join(&team);
	return wp_team_finish(&team);
}

static void a_short_phase_without_a_sample_of_faults_still_has_them(void **state G_GNUC_UNUSED)
{
	g_auto(Advice) brief = advice_of(faulting_in_turn(100, MS));
	g_auto(Advice) lengthy = advice_of(faulting_in_turn(4, 25 * MS));

	/* Faults are 3/16 of 400 ms, and the remedy halves them. */
	assert_ms(assert_first(&brief, WP_FINDING_MEMORY, "Page faults in item")->gain_ns, 37.5);
	assert_false(has_kind(&lengthy, WP_FINDING_MEMORY));
}

static struct wp_synth *many_barriers(uint64_t cost_ns)
{
	struct wp_synth_team team = wp_team_new(2, MS);

	team.cost_ns = cost_ns;
	wp_team_fork(&team);
	for (int phase = 0; phase < 1000; phase++) {
		wp_team_work(&team, 0, 130 * US, "item");
		wp_team_work(&team, 1, 130 * US, "item");
		wp_team_barrier(&team);
	}
	wp_team_join(&team);
	return wp_team_finish(&team);
}

static void what_barriers_were_measured_to_cost_is_overhead(void **state G_GNUC_UNUSED)
{
	g_auto(Advice) costly = advice_of(many_barriers(40 * US));
	g_auto(Advice) cheap = advice_of(many_barriers(US));

	assert_int_equal(costly.findings->findings->kind, WP_FINDING_OVERHEAD);
	assert_ms(costly.findings->findings->gain_ns, 40);
	assert_true(cheap.findings->balanced);
}

/* In each of 1000 phases one thread has 100 us of work, and the other `late_ns` more. */
static struct wp_synth *late_thread(uint64_t late_ns, bool in_turn)
{
	struct wp_synth_team team = wp_team_new(2, MS);

	wp_team_fork(&team);
	for (unsigned phase = 0; phase < 1000; phase++) {
		for (unsigned i = 0; i < 2; i++)
			wp_team_work(&team, i, 100 * US + (i == (in_turn & phase) ? late_ns : 0), "item");
		wp_team_barrier(&team);
	}
	wp_team_join(&team);
	return wp_team_finish(&team);
}

static void threads_that_are_a_little_late_in_turn_only_jitter(void **state G_GNUC_UNUSED)
{
	g_auto(Advice) jitter = advice_of(late_thread(23 * US, true));
	g_auto(Advice) lasting = advice_of(late_thread(23 * US, false));
	g_auto(Advice) moving = advice_of(late_thread(230 * US, true));

	assert_true(jitter.findings->balanced);
	assert_true(has_kind(&lasting, WP_FINDING_IMBALANCE));
	assert_true(has_kind(&moving, WP_FINDING_IMBALANCE));
}

/* Two threads take turns in OpenBLAS, whose lock each waits for `wait_ms` of every 20. */
static struct wp_synth *two_callers(uint64_t wait_ms)
{
	const char *kernel = STEP ";libopenblas.so.0!cblas_dgemm;libopenblas.so.0!dgemm_kernel";
	const char *lock = STEP ";libopenblas.so.0!cblas_dgemm;libc.so.6!pthread_mutex_lock";
	struct wp_synth *synth = wp_forecast_threads(2, 1);

	for (uint64_t turn = 0; turn < 10; turn++) {
		uint32_t waiter = 1 + turn % 2, holder = 3 - waiter;
		uint64_t start = turn * 10 * MS, woken = start + wait_ms * MS;

		if (wait_ms)
			wp_synth_block(synth, waiter, start, WP_OFF_FUTEX, 0, lock);
		wp_synth_run(synth, holder, holder - 1, start, start + 10 * MS, kernel);
		if (wait_ms)
			wp_synth_wake(synth, woken, holder, waiter);
		wp_synth_run(synth, waiter, waiter - 1, woken, start + 10 * MS, kernel);
	}
	wp_synth_exit(synth, 2, 100 * MS);
	wp_synth_exit(synth, 1, 100 * MS);
	return synth;
}

static void callers_that_wait_for_a_threaded_library_are_too_many(void **state G_GNUC_UNUSED)
{
	g_auto(Advice) nested = advice_of(two_callers(4));
	g_auto(Advice) apart = advice_of(two_callers(0));
	const struct wp_finding *first =
		assert_first(&nested, WP_FINDING_OVERSUBSCRIBED,
	                 "Too many threads: parallel code in step calls a threaded library");

	assert_non_null(strstr(first->advice, "OPENBLAS_NUM_THREADS=1"));
	assert_ms(first->observed_ns, 20);
	assert_false(first->forecast || has_kind(&nested, WP_FINDING_LOCK));
	assert_true(apart.findings->balanced);
}

/* Ten calls of a static loop of 64 iterations. The master's half takes 10 ms. */
static struct wp_synth *static_loop(uint64_t other_half_ns)
{
	struct wp_synth_team team = wp_team_new(2, MS);
	uint64_t loop = wp_omp_pack_loop((struct wp_omp_loop){64, 0, WP_OMP_STATIC});

	wp_team_fork(&team);
	for (int call = 0; call < 10; call++) {
		for (unsigned i = 0; i < 2; i++) {
			wp_team_step(&team, i, WP_OMP_LOOP, loop, WP_OMP_WORK, WP_OMP_FOR);
			wp_team_work(&team, i, i ? other_half_ns : 10 * MS, "item");
		}
		wp_team_barrier(&team);
	}
	wp_team_join(&team);
	return wp_team_finish(&team);
}

static void an_uneven_loop_gets_a_schedule(void **state G_GNUC_UNUSED)
{
	g_auto(Advice) uneven = advice_of(static_loop(30 * MS));
	g_auto(Advice) even = advice_of(static_loop(10 * MS));
	const struct wp_finding *first =
		assert_first(&uneven, WP_FINDING_IMBALANCE, "Load imbalance in solve");

	/* A call then takes 20 ms, and at most one iteration more. */
	assert_in_range(first->gain_ns, 90 * MS, 100 * MS);
	assert_string_equal(first->what_if[0], "--schedule");
	assert_true(g_str_has_suffix(first->what_if[1], "=dynamic"));
	assert_true(even.findings->balanced);
}

static void starting_mpi_is_no_parallel_overhead(void **state G_GNUC_UNUSED)
{
	g_auto(Advice) advice = advice_of(ROUNDS(2, {"main;libmpi.so.40!MPI_Init", 5}, {STEP, 5}));

	assert_true(advice.findings->balanced);
}

static void an_mpi_launcher_does_not_communicate(void **state G_GNUC_UNUSED)
{
	g_auto(Advice) launcher =
		advice_of(ROUNDS(2, {"main;libopen-pal.so.40!opal_init", 5}, {STEP, 5}));
	g_auto(Advice) rank = advice_of(ROUNDS(
		2, {"main;libmpi.so.40!MPI_Isend;libopen-pal.so.40!opal_convertor_pack", 5}, {STEP, 5}));

	assert_false(has_kind(&launcher, WP_FINDING_COMMUNICATION));
	assert_true(has_kind(&rank, WP_FINDING_COMMUNICATION));
}

static void atomics_contend_only_if_threads_run_them_together(void **state G_GNUC_UNUSED)
{
	g_auto(Advice) two =
		advice_of(ROUNDS(2, {BODY "{atomic}", 5}, {BODY "{load}", 3}, {BODY "{stream}", 2}));
	g_auto(Advice) one = advice_of(ROUNDS(1, {STEP "{atomic}", 8}, {STEP, 2}));

	assert_ms(assert_first(&two, WP_FINDING_ATOMICS, "Contended atomic updates in step")->gain_ns,
	          80);
	assert_false(has_kind(&one, WP_FINDING_ATOMICS));
}

static void transfer_is_latency_unless_it_copies(void **state G_GNUC_UNUSED)
{
	g_auto(Advice) small =
		advice_of(ROUNDS(2, {STEP ";libmpi.so.40!MPI_Isend", 6}, {"main@a.c:2", 4}));
	g_auto(Advice) large = advice_of(
		ROUNDS(2, {STEP ";libmpi.so.40!MPI_Isend;libc.so.6!memcpy", 6}, {"main@a.c:2", 4}));

	assert_ms(
		assert_first(&small, WP_FINDING_COMMUNICATION, "Communication latency at MPI_Isend in step")
			->gain_ns,
		54);
	assert_ms(
		assert_first(&large, WP_FINDING_COMMUNICATION, "Communication volume at MPI_Isend in step")
			->gain_ns,
		30);
}

/* The first rank runs `before` for 50 ms and sends. The second receives, and solves for 50 ms. */
static struct wp_synth *taking_turns(const char *before)
{
	struct wp_synth *synth = wp_synth_new(2);
	uint32_t receiver = wp_synth_process(synth, 0, 0, "app");
	uint32_t sender = wp_synth_process(synth, 0, receiver, "app");

	wp_synth_sampling(synth, MS, true);
	wp_synth_run(synth, sender, 0, 0, 50 * MS, before);
	wp_synth_run(synth, sender, 0, 50 * MS, 100 * MS, "main@a.c:3;libmpi.so.40!MPI_Barrier");
	wp_synth_run(synth, receiver, 1, 0, 50 * MS, STEP ";libmpi.so.40!MPI_Recv");
	wp_synth_run(synth, receiver, 1, 50 * MS, 100 * MS, "main@a.c:1;step@a.c:6;solve@a.c:20");
	wp_synth_exit(synth, sender, 100 * MS);
	wp_synth_exit(synth, receiver, 100 * MS);
	return synth;
}

static void a_sender_is_late_unless_its_work_is_serial(void **state G_GNUC_UNUSED)
{
	g_auto(Advice) equal = advice_of(taking_turns("main@a.c:1;step@a.c:4;solve@a.c:20"));
	g_auto(Advice) serial = advice_of(taking_turns("main@a.c:1;step@a.c:4;read_input@a.c:30"));
	const struct wp_finding *first =
		assert_first(&equal, WP_FINDING_LATE_SENDER, "Late sender at MPI_Recv in step");

	assert_ms(first->gain_ns, 50);
	assert_string_equal(first->what_if[1], "a.c:5");
	assert_false(has_kind(&serial, WP_FINDING_LATE_SENDER));
	assert_true(has_kind(&serial, WP_FINDING_SERIAL));
}

/* A launcher with two slots runs four short jobs, and at `start_ms` one of 100 ms. The third short
 * job ends at 80 ms, and the fourth at `end_ms`. */
static struct wp_synth *long_job_last(const char *command, uint64_t end_ms, uint64_t start_ms)
{
	const struct {
		uint64_t start, end;
		unsigned cpu;
	} jobs[] = {
		{0, 40, 0}, {0, 45, 1}, {40, 80, 0}, {45, end_ms, 1}, {start_ms, start_ms + 100, 0}};
	struct wp_synth *synth = wp_synth_new(3);
	uint32_t launcher = wp_synth_process(synth, 0, 0, command), threads[G_N_ELEMENTS(jobs)];
	size_t started = 0;
	uint64_t now = 0;

	for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++) {
		wp_synth_run(synth, launcher, 2, now, now + 10 * US, "main");
		for (; started < G_N_ELEMENTS(jobs) && jobs[started].start * MS <= now; started++) {
			uint64_t start = now + (1 + started) * US;

			threads[started] =
				wp_synth_process(synth, start, launcher, started < 4 ? "cc small" : "cc big");
			wp_synth_run(synth, threads[started], jobs[started].cpu, start, jobs[started].end * MS,
			             "/usr/bin/cc!0x10");
		}
		wp_synth_block(synth, launcher, now + 10 * US, WP_OFF_CHILD, 0, "main;libc.so.6!wait4");
		now = jobs[i].end * MS;
		wp_synth_wake(synth, now, threads[i], launcher)->flags = WP_EVF_EXITING;
		wp_synth_exit(synth, threads[i], now);
		wp_synth_sync(synth, launcher, now + 1, WP_SYNC_REAP, 0, 0)->other = threads[i];
		if (i + 1 < G_N_ELEMENTS(jobs) && jobs[i + 1].end == jobs[i].end) {
			wp_synth_exit(synth, threads[++i], now);
			wp_synth_sync(synth, launcher, now + 2, WP_SYNC_REAP, 0, 0)->other = threads[i];
		}
	}
	wp_synth_run(synth, launcher, 2, now, now + 10 * US, "main");
	wp_synth_exit(synth, launcher, now + 10 * US);
	return synth;
}

static void a_long_job_starts_first_unless_it_needs_the_others(void **state G_GNUC_UNUSED)
{
	g_auto(Advice) free_to_move = advice_of(long_job_last("sh", 90, 80));
	g_auto(Advice) link = advice_of(long_job_last("sh", 90, 90));

	/* One slot then has 100 + 45 ms, and the other 40 + 45 + 40. */
	assert_ms(assert_first(&free_to_move, WP_FINDING_JOB_ORDER, "A long job starts late: cc big")
	              ->gain_ns,
	          35);
	assert_false(has_kind(&link, WP_FINDING_JOB_ORDER));
	assert_first(&link, WP_FINDING_SERIAL, "Serial phase in cc big");
}

static void jobs_that_end_together_do_not_make_the_last_a_link_step(void **state G_GNUC_UNUSED)
{
	g_auto(Advice) advice = advice_of(long_job_last("sh", 80, 80));

	const struct wp_finding *finding =
		assert_first(&advice, WP_FINDING_JOB_ORDER, "A long job starts late: cc big");

	/* One slot then has 100 + 35 ms, and the other 40 + 45 + 40. */
	assert_ms(finding->gain_ns, 45);
	assert_int_equal(finding->gain_low_ns, 0);
}

static void no_job_of_xargs_needs_another(void **state G_GNUC_UNUSED)
{
	g_auto(Advice) advice = advice_of(long_job_last("xargs", 90, 80));
	const struct wp_finding *finding =
		assert_first(&advice, WP_FINDING_JOB_ORDER, "A long job starts late: cc big");

	assert_string_equal(finding->assumption, "if it started as soon as it could");
}

static void a_serial_phase_is_named_for_the_caller_of_a_helper(void **state G_GNUC_UNUSED)
{
	static const char *const callees[] = {";burn@w.h:2{inlined}", ";libblas.so.3!dgemm_"};

	for (size_t i = 0; i < G_N_ELEMENTS(callees); i++) {
		g_autofree char *stack = g_strconcat("main@a.c:1;setup@a.c:9", callees[i], NULL);
		g_auto(Advice) advice = advice_of(ROUNDS(1, {stack, 8}, {"main@a.c:2", 2}));

		assert_first(&advice, WP_FINDING_SERIAL, "Serial phase in setup");
	}
}

static void a_serial_line_is_named_for_the_package_that_it_calls(void **state G_GNUC_UNUSED)
{
	struct wp_synth *synth = wp_forecast_threads(2, 1);

	wp_synth_run(synth, 1, 0, 0, 60 * MS,
	             "main@a.py:5;n.py!_wrap@/dist-packages/n.py:2;n.py!sort@/dist-packages/n.py:9");
	wp_synth_run(synth, 1, 0, 60 * MS, 100 * MS, "main@a.py:4");
	wp_synth_block(synth, 2, 0, WP_OFF_FUTEX, 0, "main@a.py:1;libc.so.6!pthread_cond_wait");
	wp_synth_wake(synth, 60 * MS, 1, 2);
	wp_synth_run(synth, 2, 1, 60 * MS, 100 * MS, "main@a.py:4");
	wp_synth_exit(synth, 2, 100 * MS);
	wp_synth_exit(synth, 1, 100 * MS);
	g_auto(Advice) advice = advice_of(synth);
	const struct wp_finding *first =
		assert_first(&advice, WP_FINDING_SERIAL, "Serial phase in sort, called by main");

	assert_string_equal(first->what_if[1], "a.py:5=2");
	assert_ms(first->gain_ns, 30);
}

static void gains_within_each_others_range_tie_in_a_fixed_order(void **state G_GNUC_UNUSED)
{
	for (uint64_t ms = 9; ms <= 11; ms += 2) {
		g_auto(Advice) advice =
			advice_of(ROUNDS(1, {"main;parse", ms}, {"main;load", 10}, {"main;print", 3}));
		const struct wp_finding *first =
			assert_first(&advice, WP_FINDING_SERIAL, "Serial phase in load");

		assert_true(!first[0].tied && first[1].tied && !first[2].tied);
	}
}

static void a_refused_forecast_still_gives_the_findings(void **state G_GNUC_UNUSED)
{
	struct wp_synth *synth = wp_forecast_threads(2, 0);

	wp_synth_run(synth, 1, 0, 0, 50 * MS, "main;setup");
	wp_synth_event(synth, (struct wp_event){.type = WP_EV_PAUSE, .time = 50 * MS});
	wp_synth_event(synth, (struct wp_event){.type = WP_EV_RESUME, .time = 100 * MS});
	wp_synth_run(synth, 1, 0, 100 * MS, 101 * MS, "main");
	wp_synth_exit(synth, 1, 101 * MS);
	g_auto(Advice) advice = advice_of(synth);
	const struct wp_finding *first =
		assert_first(&advice, WP_FINDING_SERIAL, "Serial phase in setup");

	assert_non_null(advice.findings->no_gains);
	assert_false(first->forecast || first->gain_ns || *first->what_if);
	assert_ms(first->observed_ns, 50);
}

static void a_lock_names_what_runs_under_it(void **state G_GNUC_UNUSED)
{
	g_auto(Advice) advice = advice_of(wp_forecast_mutex(10));

	assert_non_null(strstr(advice.findings->findings->evidence, "% in update"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(memory_that_is_unmapped_and_touched_again_is_churn),
		cmocka_unit_test(first_touches_do_not_vanish),
		cmocka_unit_test(tiny_tasks_are_overhead_and_their_bodies_stay),
		cmocka_unit_test(the_hooks_go_with_the_runtime_but_the_programs_clock_stays),
		cmocka_unit_test(no_loop_is_hot_in_a_run_that_hardly_works),
		cmocka_unit_test(colder_caches_widen_the_range_of_small_tasks_only),
		cmocka_unit_test(a_short_phase_without_a_sample_of_faults_still_has_them),
		cmocka_unit_test(what_barriers_were_measured_to_cost_is_overhead),
		cmocka_unit_test(threads_that_are_a_little_late_in_turn_only_jitter),
		cmocka_unit_test(callers_that_wait_for_a_threaded_library_are_too_many),
		cmocka_unit_test(an_uneven_loop_gets_a_schedule),
		cmocka_unit_test(a_serial_line_is_named_for_the_package_that_it_calls),
		cmocka_unit_test(starting_mpi_is_no_parallel_overhead),
		cmocka_unit_test(an_mpi_launcher_does_not_communicate),
		cmocka_unit_test(atomics_contend_only_if_threads_run_them_together),
		cmocka_unit_test(transfer_is_latency_unless_it_copies),
		cmocka_unit_test(a_sender_is_late_unless_its_work_is_serial),
		cmocka_unit_test(a_long_job_starts_first_unless_it_needs_the_others),
		cmocka_unit_test(jobs_that_end_together_do_not_make_the_last_a_link_step),
		cmocka_unit_test(no_job_of_xargs_needs_another),
		cmocka_unit_test(a_serial_phase_is_named_for_the_caller_of_a_helper),
		cmocka_unit_test(gains_within_each_others_range_tie_in_a_fixed_order),
		cmocka_unit_test(a_refused_forecast_still_gives_the_findings),
		cmocka_unit_test(a_lock_names_what_runs_under_it),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
