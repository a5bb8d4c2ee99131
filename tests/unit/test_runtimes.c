/* The tables of runtimes: vendors' libraries, callbacks, and what users' own tables mean. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <glib/gstdio.h>

#include "analysis/load/calls/runtimes.h"
#include "analysis/model/places.h"
#include "tests/support/analysed.h"

#define RECEIVE "main;libmpi.so.12!MPI_Recv"
#define REDUCE "main;libmpi.so.12!MPI_Allreduce"
#define WORK WP_REASON_NONE

struct example {
	const char *stack;
	enum wp_reason reason; /* of the spin, or WORK */
};

static int make_table(void **path)
{
	return !g_close(g_file_open_tmp(NULL, (char **)path, NULL), NULL);
}

static int remove_table(void **path)
{
	g_unlink(*path);
	g_free(*path);
	return 0;
}

/* The program also calls libshared.so by itself. */
static struct wp_run *run_of(const char *stack, const char *path, const char *table)
{
	g_autoptr(WpSynth) synth = wp_synth_new(1);

	wp_synth_process(synth, 0, 0, "app");
	wp_synth_run(synth, 1, 0, 0, 5 * MS, stack);
	wp_synth_run(synth, 1, 0, 5 * MS, 10 * MS, "main;libshared.so!prepare");
	g_file_set_contents(path, table, -1, NULL);

	struct wp_run *run = wp_run_read(
		wp_synth_reader(synth),
		&(struct wp_load_options){.runtime_files = (const char *const[]){path, NULL}}, NULL);

	assert_non_null(run);
	return run;
}

static const struct wp_span *span_of(const struct wp_run *run)
{
	return &run->threads[1].spans[wp_thread_span_at(&run->threads[1], 2 * MS)];
}

static void check(const struct example *examples, const char *path, const char *table)
{
	for (; examples->stack; examples++) {
		g_autoptr(WpRun) run = run_of(examples->stack, path, table);
		const struct wp_span *span = span_of(run);

		if (span->state != (examples->reason ? WP_SPINNING : WP_RUNNING) ||
		    span->reason != examples->reason)
			fail_msg("%s: %s, %s", examples->stack, wp_state_name(span->state),
			         wp_reason_name(span->reason));
	}
}

static void an_mpi_call_owns_all_that_it_runs_but_callbacks(void **path)
{
	check(
		(const struct example[]){
			{RECEIVE ";libnew.so.1!poll_queue", WP_REASON_MESSAGE},
			{RECEIVE "{callee=advance};libnew.so.1!0x10", WP_REASON_MESSAGE},
			{RECEIVE ";libnew.so.1!advance;peek{inlined};libucp.so.0!0x10", WP_REASON_MESSAGE},
			{RECEIVE ";libnew.so.1!advance;libc.so.6!sched_yield", WP_REASON_MESSAGE},
			{RECEIVE ";libnew.so.1!advance;libc.so.6!memcpy", WORK},
			{RECEIVE ";libshared.so!poll_device", WP_REASON_MESSAGE},
			{"main{callee=MPI_Recv};libnew.so.1!poll_queue", WP_REASON_MESSAGE},
			{"main;libmpi.so.12!MPI_Init;libnew.so.1!connect_all", WORK},
			{REDUCE ";libnew.so.1!poll_queue", WP_REASON_BARRIER},
			{REDUCE ";libnew.so.1!advance;add_vectors", WORK},
			{REDUCE ";libshared.so!add_vectors", WORK},
			{REDUCE ";libopenblas.so.0!daxpy_k", WORK},
			{"main;liba.so!f;libb.so!g;libmpi.so.12!MPI_Wait;libb.so!add_vectors", WORK},
			{"main;libnew.so.1!poll_queue", WORK},
			{0},
		},
		*path, "");
	check((const struct example[]){{REDUCE ";libops.so!add_vectors", WORK}, {0}}, *path,
	      "[Ours]\nkind = program\nmodules = libops.so\n");
}

static void a_wait_in_an_unknown_library_keeps_its_call(void **path)
{
	g_autoptr(WpRun) run = run_of(RECEIVE ";libnew.so.1!advance;libucp.so.0!0x10", *path, "");
	const struct wp_node *node = &run->calls.nodes[span_of(run)->stack];

	assert_string_equal(wp_calls_function(&run->calls, node->owner)->name, "main");
	assert_string_equal(wp_calls_function(&run->calls, node->entry)->name, "MPI_Recv");
}

static void vendors_runtimes_are_known(void **path)
{
#define CRAY "main;libcraymp.so.1!_cray$mt_start_one_code_parallel;body"
#define MKL "main;libmkl_intel_thread.so.2!mkl_blas_dgemm;libiomp5.so!__kmpc_fork_call"
	check(
		(const struct example[]){
			{"main;body;libnvomp.so!__kmpc_barrier;libnvomp.so!0x10", WP_REASON_BARRIER},
			{"main;libnvomp.so!__kmpc_fork_call;libnvomp.so!launchTeam;body", WORK},
			{CRAY, WORK},
			{CRAY ";libcraymp.so.1!_cray$mt_taskwait", WP_REASON_TASK},
			{MKL ";libmkl_avx2.so.2!mkl_blas_avx2_dgemm_kernel", WORK},
			{MKL ";libmkl_intel_thread.so.2!gemm;libiomp5.so!__kmpc_barrier", WP_REASON_BARRIER},
			{"main;libblis.so.4!bli_thrcomm_barrier_atomic", WP_REASON_BARRIER},
			{"main;libopenblas.so.0!exec_blas_async_wait", WP_REASON_BARRIER},
			{"main;libopenblas.so.0!exec_blas;libopenblas.so.0!dgemm_kernel", WORK},
			{0},
		},
		*path, "");
}

static void callees_of_a_spin_function_spin_unless_named_as_work(void **path)
{
	check(
		(const struct example[]){
			{"main;team_wait;look", WP_REASON_BARRIER},
			{"main;team_wait;look;libc.so.6!syscall", WP_REASON_BARRIER},
			{"main;team_wait;run_task;look", WORK},
			{"main;libpool.so!pool_idle;look", WP_REASON_TASK},
			{"main;libpool.so!pool_idle;libpool.so!pool_run;look", WORK},
			{"main;libc.so.6!sched_yield;signal_handler", WORK},
			{"main;look", WORK},
			{0},
		},
		*path,
		"[Solver]\nKind = Program\nSPIN = team_wait*\nBarrier = team_wait*\nwork = run_task\n"
		"[Pool]\nkind = runtime\nmodules = libpool.so\nspin = pool_idle\nwork = pool_run\n");
}

static void patterns_without_effect_are_named(void **path)
{
	g_autoptr(WpRun) run =
		run_of("main;team_wait;look", *path,
	           "[A]\nkind = program\nspin = team_*; Look\n"
	           "[B]\nkind = runtime\nmodules = /lib/libshared.so\nwork = look\n");
	g_auto(GStrv) warnings = wp_runtimes_unmatched(wp_run_runtimes(run), *path, &run->calls);

	assert_int_equal(g_strv_length(warnings), 3);
	assert_non_null(strstr(warnings[0], "[B] modules: '/lib/libshared.so' matches no file name"));
	assert_non_null(strstr(warnings[1], "[A] spin: 'Look' matches no function"));
	assert_non_null(strstr(warnings[2], "[B] work: 'look' matches only functions of the program"));
}

static void a_table_gives_duties_and_advice(void **path)
{
	g_autoptr(WpRun) run = run_of("main;libvm.so!vm_collect;libvm.so!mark", *path,
	                              "[VM]\nkind = system\nmodules = libvm.so\ngc_pause = vm_coll*\n"
	                              "GC_Advice = Raise --heap; see \"man vm\". \n");
	g_autofree const struct wp_runtime **pausing = wp_nodes_on_duty(&run->calls, WP_DUTY_GC_PAUSE);
	uint32_t stack = span_of(run)->stack;

	assert_string_equal(pausing[stack]->name, "VM");
	assert_string_equal(pausing[stack]->gc_advice, "Raise --heap; see \"man vm\".");
	assert_null(pausing[run->calls.nodes[stack].owner]);
	assert_false(wp_has_duty(&run->calls, WP_DUTY_EVENT_LOOP));
}

static void a_refusal_names_the_key(void **path)
{
	static const char *const cases[][2] = {
		{"[A]\nspin = a", "[A] has no line 'kind = ...'"},
		{"[A]\nkind = program\nspin = a\nSpin = b", "'Spin' twice"},
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(GError) error = NULL;

		g_file_set_contents(*path, cases[i][0], -1, NULL);
		assert_null(wp_runtimes_new((const char *const[]){*path, NULL}, &error));
		assert_non_null(strstr(error->message, cases[i][1]));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_mpi_call_owns_all_that_it_runs_but_callbacks),
		cmocka_unit_test(a_wait_in_an_unknown_library_keeps_its_call),
		cmocka_unit_test(vendors_runtimes_are_known),
		cmocka_unit_test(callees_of_a_spin_function_spin_unless_named_as_work),
		cmocka_unit_test(patterns_without_effect_are_named),
		cmocka_unit_test(a_table_gives_duties_and_advice),
		cmocka_unit_test(a_refusal_names_the_key),
	};

	return cmocka_run_group_tests(tests, make_table, remove_table);
}
