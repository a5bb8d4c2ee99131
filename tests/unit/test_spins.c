/* Spin-waiting: seeing it, who ended it, and phases shorter than the sampling period. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <glib/gstdio.h>

#include "analysis/infer/infer.h"
#include "analysis/load/calls/runtimes.h"
#include "tests/support/analysed.h"
#include "tests/support/near.h"

#define PERIOD 1001001
#define REGION "main@a.c:9{callee=GOMP_parallel};libgomp.so.1!GOMP_parallel;body"
#define REGION_END "main@a.c:9{callee=GOMP_parallel};libgomp.so.1!0x200{pause}"
#define WORKER "libc.so.6!start_thread;libgomp.so.1!0x100"
#define DOCK WORKER ";libgomp.so.1!0x200{pause}"
#define ALLREDUCE "main{callee=MPI_Allreduce};libmpich.so.12!0x10;libucp.so.0!0x20"
#define RECEIVE "main{callee=MPI_Recv};libmpich.so.12!0x30"

static double share(const struct wp_analysed *result, const char *function, enum wp_weight weight)
{
	struct wp_cost cost = wp_analysed_cost(result, function);

	return wp_cost_of(&cost, weight) / (double)result->run->wall;
}

/* Threads, or else processes, with the ids 1 to `count`. */
static struct wp_synth *team_of(unsigned count, bool processes, bool aligned)
{
	struct wp_synth *synth = wp_synth_new(count);

	wp_synth_sampling(synth, PERIOD, aligned);
	wp_synth_process(synth, 0, 0, "app");
	for (unsigned i = 1; i < count; i++)
		if (processes)
			wp_synth_process(synth, 0, 1, "app");
		else
			wp_synth_thread(synth, 0, 1, "app");
	return synth;
}

static void run_on(struct wp_synth *synth, uint32_t thread, uint64_t from, uint64_t to,
                   const char *stack)
{
	wp_synth_run(synth, thread, thread - 1, from, to, stack);
}

static enum wp_state state_at(const char *stack, enum wp_reason *reason,
                              const struct wp_load_options *options)
{
	g_autoptr(WpSynth) synth = team_of(1, false, true);

	run_on(synth, 1, 0, 5 * MS, stack);
	g_autoptr(WpRun) run = wp_run_read(wp_synth_reader(synth), options, NULL);
	const struct wp_span *span =
		&run->threads[1].spans[wp_thread_span_at(&run->threads[1], 2 * MS)];
	*reason = span->reason;
	return span->state;
}

static void tells_spinning_from_work(void **state G_GNUC_UNUSED)
{
	static const struct {
		const char *stack;
		enum wp_reason reason;
	} cases[] = {
		{"main;solve", WP_REASON_NONE},
		{REGION ";solve", WP_REASON_NONE},
		{REGION_END, WP_REASON_BARRIER},
		{"main{callee=MPI_File_write_at_all};libmpich.so.12!0x40", WP_REASON_NONE},
		{REGION "{callee=GOMP_critical_start};libgomp.so.1!0x300", WP_REASON_LOCK},
		{REGION "{callee=GOMP_task};libgomp.so.1!0x400", WP_REASON_NONE},
		{REGION "{callee=GOMP_taskwait};libgomp.so.1!0x400;task_body", WP_REASON_NONE},
		{"main;libomp.so.5!__kmpc_barrier;libc.so.6!sched_yield;[kernel]!schedule",
	     WP_REASON_BARRIER},
		{ALLREDUCE ";[vdso]!clock_gettime", WP_REASON_BARRIER},
		{ALLREDUCE "{callee=memcpy};libc.so.6!0x50", WP_REASON_NONE},
		{"main{callee=MPI_Init};libmpich.so.12!0x10", WP_REASON_NONE},
		{RECEIVE, WP_REASON_MESSAGE},
		{"main;await{pause}", WP_REASON_FLAG},
		{"main;await{poll}", WP_REASON_FLAG},
		{"main;await{poll};compute", WP_REASON_NONE},
		{"main;libc.so.6!pthread_spin_lock", WP_REASON_LOCK},
		{"main;GOMP_barrier;do_spin{inlined}", WP_REASON_BARRIER},
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		enum wp_reason reason;
		enum wp_state found = state_at(cases[i].stack, &reason, NULL);

		if (found != (cases[i].reason ? WP_SPINNING : WP_RUNNING) || reason != cases[i].reason)
			fail_msg("%s: %s, %s", cases[i].stack, wp_state_name(found), wp_reason_name(reason));
	}
}

static void users_extend_the_table(void **state G_GNUC_UNUSED)
{
	g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
	g_autofree char *path = g_build_filename(folder, "runtimes.conf", NULL);
	struct wp_load_options options = {.runtime_files = (const char *const[]){path, NULL}};
	g_autoptr(WpSynth) synth = team_of(1, false, true);
	g_autoptr(GError) error = NULL;
	enum wp_reason reason;

	g_file_set_contents(path,
	                    "\xef\xbb\xbf[Mine]\rkind = program\r\nspin = meet*\r\nbarrier = meet*\r\n",
	                    -1, NULL);
	assert_int_equal(state_at("main;meet_all", &reason, NULL), WP_RUNNING);
	assert_int_equal(state_at("main;meet_all", &reason, &options), WP_SPINNING);
	assert_int_equal(reason, WP_REASON_BARRIER);

	g_file_set_contents(path, "[Mine]\nkind = program\nspins = meet*\n", -1, NULL);
	assert_null(wp_run_read(wp_synth_reader(synth), &options, &error));
	assert_non_null(strstr(error->message, "unknown key 'spins'"));
	g_remove(path);
	g_rmdir(folder);
}

/* Four ranks take turns at being 10 ms late. */
static struct wp_analysed late_ranks(struct wp_synth *synth, const char *wait, unsigned n_late)
{
	for (uint64_t step = 0, at = 0; step < 20; step++, at += 25 * MS)
		for (uint32_t rank = 1; rank <= 4; rank++) {
			bool late = (rank + step) % 4 < n_late;

			run_on(synth, rank, at, at + (late ? 25 : 15) * MS, late ? "main;heavy" : "main;light");
			if (!late)
				run_on(synth, rank, at + 15 * MS, at + 25 * MS, wait);
		}
	run_on(synth, 1, 500 * MS, 505 * MS, "main;finish");
	wp_synth_exit(synth, 1, 505 * MS);
	return wp_analyse(wp_synth_reader(synth));
}

static void the_late_rank_ends_a_collective(void **state G_GNUC_UNUSED)
{
	for (int aligned = 0; aligned < 2; aligned++) {
		g_autoptr(WpSynth) synth = team_of(4, true, aligned);
		g_auto(WpAnalysed) result = late_ranks(synth, ALLREDUCE, 1);

		assert_near(share(&result, "heavy", WP_WEIGHT_PATH), 0.99, 0.03);
		assert_near(share(&result, "heavy", WP_WEIGHT_WALL), 0.55, 0.03);
		assert_true(result.path->inferred_ns > 450 * MS);
		assert_int_equal(result.path->statistical_ns, 0);
	}
}

static void a_sleep_in_the_next_call_does_not_end_a_spin(void **state G_GNUC_UNUSED)
{
	g_autoptr(WpSynth) synth = team_of(2, true, true);

	run_on(synth, 1, 0, 20 * MS, "main;light");
	run_on(synth, 1, 20 * MS, 50 * MS, ALLREDUCE);
	wp_synth_block(synth, 1, 50 * MS, WP_OFF_SOCKET, 0,
	               "main{callee=MPI_Finalize};libmpich.so.12!0x40;libc.so.6!read");
	run_on(synth, 2, 0, 49 * MS, "main;heavy");
	run_on(synth, 2, 49 * MS, 50 * MS, ALLREDUCE);
	wp_synth_wake(synth, 51 * MS, 0, 1);
	run_on(synth, 1, 51 * MS, 52 * MS, "main;finish");
	wp_synth_exit(synth, 1, 52 * MS);
	g_auto(WpAnalysed) result = wp_analyse(wp_synth_reader(synth));

	assert_near(share(&result, "heavy", WP_WEIGHT_PATH), 49.0 / 52, 0.03);
}

static void a_message_from_one_of_several_stays_unresolved(void **state G_GNUC_UNUSED)
{
	g_autoptr(WpSynth) one = team_of(4, true, true), two = team_of(4, true, true);
	g_auto(WpAnalysed) clear = late_ranks(one, RECEIVE, 1);
	g_auto(WpAnalysed) unclear = late_ranks(two, RECEIVE, 2);

	assert_int_equal(clear.path->unresolved_ns, 0);
	assert_near(share(&clear, "heavy", WP_WEIGHT_PATH), 0.99, 0.03);
	assert_true(unclear.path->unresolved_ns > 80 * MS);
	assert_int_equal(unclear.run->quality.inferred_edges, 0);
}

/* The serial phases vary by up to `jitter` per cent. */
static struct wp_analysed half_serial(struct wp_synth *synth, unsigned threads, uint64_t phase,
                                      uint64_t wall, int jitter)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	uint64_t at = 0;

	while (at < wall) {
		uint64_t fork = at + phase * g_rand_int_range(random, 100 - jitter, 101 + jitter) / 100;
		uint64_t join = fork + phase;

		run_on(synth, 1, at, fork, "main@a.c:8;serial");
		run_on(synth, 1, fork, join, REGION ";parallel");
		for (uint32_t worker = 2; worker <= threads; worker++) {
			run_on(synth, worker, at, fork, DOCK);
			run_on(synth, worker, fork, join, WORKER ";body;parallel");
		}
		at = join;
	}
	wp_synth_exit(synth, 1, at);
	return wp_analyse(wp_synth_reader(synth));
}

static void half_of_128_threads_time_is_serial(void **state G_GNUC_UNUSED)
{
	for (int variant = 0; variant < 4; variant++) {
		g_autoptr(WpSynth) synth = team_of(128, false, variant % 2);
		g_auto(WpAnalysed) result =
			half_serial(synth, 128, 50 * US, 1000 * MS, variant < 2 ? 0 : 30);

		assert_near(share(&result, "serial", WP_WEIGHT_WALL), 0.5, 0.05);
		assert_near(share(&result, "parallel", WP_WEIGHT_WALL), 0.5, 0.05);
		assert_near(share(&result, "serial", WP_WEIGHT_PATH), 0.5, 0.05);
		assert_near(share(&result, "parallel", WP_WEIGHT_CPU), 64, 6.4);
		g_auto(GStrv) caveats = wp_run_caveats(result.run);
		assert_int_equal(g_strv_length(caveats), variant % 2 == 0);
		/* A perfectly regular cycle, seen at single instants, looks just like a slow one. */
		assert_true(variant == 1 || result.path->statistical_ns > result.run->wall / 2);
	}
}

static void long_phases_are_not_statistical(void **state G_GNUC_UNUSED)
{
	g_autoptr(WpSynth) synth = team_of(16, false, false);
	g_auto(WpAnalysed) result = half_serial(synth, 16, 20 * MS, 400 * MS, 5);

	assert_near(share(&result, "serial", WP_WEIGHT_WALL), 0.5, 0.03);
	assert_int_equal(result.path->statistical_ns, 0);
}

static void workers_hang_under_their_region(void **state G_GNUC_UNUSED)
{
	g_autoptr(WpSynth) synth = team_of(4, false, true);
	g_auto(WpAnalysed) result = half_serial(synth, 4, 20 * MS, 100 * MS, 5);

	assert_near(share(&result, "GOMP_parallel", WP_WEIGHT_CPU),
	            share(&result, "parallel", WP_WEIGHT_CPU), 1e-9);
	assert_near(share(&result, "main", WP_WEIGHT_WALL), 1, 0.01);
}

static void short_serial_phases_of_one_rank(void **state G_GNUC_UNUSED)
{
	g_autoptr(WpSynth) synth = team_of(16, true, false);
	g_autoptr(GRand) random = g_rand_new_with_seed(2);
	uint64_t at = 0;

	while (at < 1000 * MS) {
		uint64_t phase = g_rand_int_range(random, 60, 140) * US;

		for (uint32_t rank = 1; rank <= 16; rank++) {
			run_on(synth, rank, at, at + phase, rank == 3 ? "main;serial" : ALLREDUCE);
			run_on(synth, rank, at + phase, at + 2 * phase, "main;parallel");
		}
		at += 2 * phase;
	}
	wp_synth_exit(synth, 1, at);

	g_auto(WpAnalysed) result = wp_analyse(wp_synth_reader(synth));
	assert_near(share(&result, "serial", WP_WEIGHT_WALL), 0.5, 0.05);
	assert_near(share(&result, "serial", WP_WEIGHT_PATH), 0.5, 0.05);
}

static void short_uneven_phases_blame_the_late_function(void **state G_GNUC_UNUSED)
{
	g_autoptr(WpSynth) synth = team_of(2, false, true);
	g_autoptr(GRand) random = g_rand_new_with_seed(3);
	uint64_t at = 0;

	for (uint32_t late = 1; at < 1000 * MS; late = 3 - late) {
		uint64_t phase = g_rand_int_range(random, 100, 300) * US;

		run_on(synth, late, at, at + phase, "work;heavy");
		run_on(synth, 3 - late, at, at + phase / 2, "work;light");
		run_on(synth, 3 - late, at + phase / 2, at + phase, "work;meet{pause}");
		at += phase;
	}
	wp_synth_exit(synth, 1, at);

	g_auto(WpAnalysed) result = wp_analyse(wp_synth_reader(synth));
	assert_near(share(&result, "heavy", WP_WEIGHT_PATH), 1, 0.05);
	assert_near(share(&result, "heavy", WP_WEIGHT_WALL), 0.75, 0.05);
}

/* Both threads work for as long, and then spin. Neither function makes a straggler. */
static void short_even_phases_have_no_straggler(void **state G_GNUC_UNUSED)
{
	g_autoptr(WpSynth) synth = team_of(2, false, true);
	g_autoptr(GRand) random = g_rand_new_with_seed(3);
	uint64_t at = 0;

	while (at < 1000 * MS) {
		uint64_t phase = g_rand_int_range(random, 100, 300) * US;

		for (uint32_t thread = 1; thread <= 2; thread++) {
			run_on(synth, thread, at, at + phase / 2, thread == 1 ? "work;left" : "work;right");
			run_on(synth, thread, at + phase / 2, at + phase, "work;meet{pause}");
		}
		at += phase;
	}
	wp_synth_exit(synth, 1, at);

	g_auto(WpAnalysed) result = wp_analyse(wp_synth_reader(synth));
	assert_true(result.path->rule_ns[WP_RULE_SHORT_PHASES] > 900 * MS);
	assert_int_equal(result.run->teams[1].n_stragglers, 1);
	assert_near(share(&result, "left", WP_WEIGHT_PATH), 0.5, 0.05);
	assert_near(share(&result, "right", WP_WEIGHT_PATH), 0, 0.01);
}

/* Thread 1 runs `first`. Thread 2 runs `second`, in its process or else in one with `command`. */
static void assert_team(const char *first, const char *second, const char *command,
                        enum wp_team_kind kind, uint32_t members)
{
	g_autoptr(WpSynth) synth = team_of(1, false, true);

	if (command)
		wp_synth_process(synth, 0, 1, command);
	else
		wp_synth_thread(synth, 0, 1, "app");
	run_on(synth, 1, 0, 10 * MS, first);
	run_on(synth, 2, 0, 10 * MS, second);
	g_autoptr(WpRun) run = wp_run_read(wp_synth_reader(synth), NULL, NULL);
	const struct wp_team *team = &run->teams[run->threads[1].team];

	assert_int_equal(run->n_teams, 1 + (members > 0));
	assert_int_equal(team->n_members, members);
	assert_true(!members || team->kind == kind);
}

static void a_team_has_the_threads_that_may_end_a_spin(void **state G_GNUC_UNUSED)
{
	assert_team("main;serial", DOCK, NULL, WP_TEAM_OPENMP, 2);
	assert_team("main;serial", "libc.so.6!start_thread;logger", NULL, WP_TEAM_OPENMP, 0);

	/* A rank that is never seen in MPI is known by its program. */
	assert_team(ALLREDUCE, "main;late", "app", WP_TEAM_MPI, 2);
	assert_team(ALLREDUCE, "main;watch", "monitor", WP_TEAM_MPI, 1);

	assert_team("main;await{pause}", "work;solve", NULL, WP_TEAM_THREADS, 2);
	assert_team("main;await{pause}", "main;watch", "monitor", WP_TEAM_THREADS, 1);
}

static void short_phases_in_own_loops_need_aligned_samples(void **state G_GNUC_UNUSED)
{
	for (int variant = 0; variant < 3; variant++) {
		bool aligned = variant == 1, slow = variant == 2;
		g_autoptr(WpSynth) synth = team_of(2, false, aligned);
		g_autoptr(GRand) random = g_rand_new_with_seed(4);
		uint64_t at = 0;

		while (at < 500 * MS) {
			uint64_t phase = g_rand_int_range(random, 60, 140) * (slow ? 200 * US : US);

			run_on(synth, 1, at, at + phase, "work;serial");
			run_on(synth, 2, at, at + phase, "work;meet{pause}");
			for (uint32_t thread = 1; thread <= 2; thread++)
				run_on(synth, thread, at + phase, at + 2 * phase, "work;parallel");
			at += 2 * phase;
		}
		wp_synth_exit(synth, 1, at);

		g_auto(WpAnalysed) result = wp_analyse(wp_synth_reader(synth));
		g_auto(GStrv) caveats = wp_run_caveats(result.run);
		assert_int_equal(g_strv_length(caveats), !aligned && !slow);
		if (*caveats)
			assert_non_null(strstr(*caveats, "under-weighted. The bpf backend samples them"));
		else
			assert_near(share(&result, "serial", WP_WEIGHT_WALL), 0.5, 0.05);
	}
}

static void a_rule_that_would_be_lost_is_refused(void **state G_GNUC_UNUSED)
{
	static const char *const cases[][2] = {
		{"[A]\nkind=program\nspin=a\nspin =b", "'spin' twice"},
		{"[A]\nkind=program\nspin=a\n[B]\nkind=mpi\n[A]\nspin=b", "'spin' twice"},
		{"[A]\nkind=program\nspin=a b", "semicolons"},
		{"[A]\nkind=program\nspin=\u00a0a\u00a0; operator new; f<int, 2>", NULL},
	};
	g_autofree char *path = NULL;

	g_close(g_file_open_tmp(NULL, &path, NULL), NULL);
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(GError) error = NULL;

		g_file_set_contents(path, cases[i][0], -1, NULL);
		g_autoptr(WpRuntimes) runtimes = wp_runtimes_new((const char *const[]){path, NULL}, &error);
		if (cases[i][1])
			assert_true(error && strstr(error->message, cases[i][1]));
		else
			assert_true(runtimes && wp_runtimes_role(runtimes, "app", "a", WP_CODE_PROGRAM).spins);
	}
	g_unlink(path);
}

static void names_like_a_librarys_are_the_programs_own(void **state G_GNUC_UNUSED)
{
	static const struct {
		const char *name;
		enum wp_code code;
	} cases[] = {
		{"core::Solver::step", WP_CODE_PROGRAM}, {"core::ptr::drop_in_place", WP_CODE_SYSTEM},
		{"alloc::Arena::grow", WP_CODE_PROGRAM}, {"alloc::vec::Vec<T>::push", WP_CODE_SYSTEM},
		{"pthread_worker", WP_CODE_PROGRAM},     {"pthread_mutex_lock", WP_CODE_SYSTEM},
	};
	g_autoptr(WpRuntimes) runtimes = wp_runtimes_new(NULL, NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
		assert_int_equal(wp_runtimes_role(runtimes, "app", cases[i].name, WP_CODE_PROGRAM).code,
		                 cases[i].code);
}

/* Else each of the two would need the other at that instant, and a replay would be stuck. */
static void a_spin_is_over_before_its_thread_wakes_the_one_that_ended_it(void **state G_GNUC_UNUSED)
{
	g_autoptr(WpSynth) synth = team_of(2, false, true);

	run_on(synth, 1, 0, 15 * MS, "main;solve");
	wp_synth_block(synth, 1, 15 * MS, WP_OFF_FUTEX, 0, "main;libc.so.6!pthread_cond_wait");
	run_on(synth, 2, 0, 20 * MS, "work;poll_flag{pause}");
	wp_synth_wake(synth, 20 * MS, 2, 1);
	for (uint32_t thread = 2; thread; thread--) {
		run_on(synth, thread, 20 * MS, (32 - thread) * MS, "work;solve");
		wp_synth_exit(synth, thread, (32 - thread) * MS);
	}
	g_autoptr(WpRun) run = wp_run_read(wp_synth_reader(synth), NULL, NULL);
	const struct wp_wait *spin = wp_wait_from(wp_model_of(run), 2, 0);

	assert_int_equal(spin->waker, 1);
	assert_int_equal(spin->until, 15 * MS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(tells_spinning_from_work),
		cmocka_unit_test(a_spin_is_over_before_its_thread_wakes_the_one_that_ended_it),
		cmocka_unit_test(users_extend_the_table),
		cmocka_unit_test(the_late_rank_ends_a_collective),
		cmocka_unit_test(a_sleep_in_the_next_call_does_not_end_a_spin),
		cmocka_unit_test(a_message_from_one_of_several_stays_unresolved),
		cmocka_unit_test(half_of_128_threads_time_is_serial),
		cmocka_unit_test(long_phases_are_not_statistical),
		cmocka_unit_test(workers_hang_under_their_region),
		cmocka_unit_test(short_serial_phases_of_one_rank),
		cmocka_unit_test(short_uneven_phases_blame_the_late_function),
		cmocka_unit_test(short_even_phases_have_no_straggler),
		cmocka_unit_test(a_team_has_the_threads_that_may_end_a_spin),
		cmocka_unit_test(short_phases_in_own_loops_need_aligned_samples),
		cmocka_unit_test(a_rule_that_would_be_lost_is_refused),
		cmocka_unit_test(names_like_a_librarys_are_the_programs_own),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
