/* Names of JIT code and of Fortran, and what is decoded of Python's objects. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <errno.h>
#include <glib.h>
#include <unistd.h>

#include "analysis/load/calls/runtimes.h"
#include "collector/pipeline/titles.h"
#include "collector/python/code.h"
#include "collector/python/interleave.h"
#include "symbols/names/demangle.h"
#include "symbols/names/jit_name.h"

static void jit_labels_become_source_names(void **state G_GNUC_UNUSED)
{
	static const struct {
		const char *label, *function, *file;
		uint32_t line;
	} cases[] = {
		{"void shop.Orders.load(int, java.lang.String)", "shop.Orders.load", "", 0},
		{"void Shop$$Lambda$1/0x0000000800c01000.run()", "Shop$$Lambda$1.run", "", 0},
		{"Lshop/Orders;::load", "shop.Orders.load", "", 0},
		{"StubRoutines (1)", "StubRoutines (1)", "", 0},
		{"JS:*resize /my app/images.js:11:22", "resize", "/my app/images.js", 11},
		{"LazyCompile:~get size file:///app/a.mjs:3:1", "get size", "/app/a.mjs", 3},
		{"JS:^ node:internal/timers:40:9", "<anonymous>:40", "node:internal/timers", 40},
		{"JS:*bare", "bare", "", 0},
		{"Builtin:ArrayMap", "Builtin:ArrayMap", "", 0},
		{"py::Table.load:/app/table.py", "Table.load", "/app/table.py", 0},
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		struct wp_jit_name name = wp_jit_name_parse(cases[i].label);

		assert_string_equal(name.function, cases[i].function);
		assert_string_equal(name.file ?: "", cases[i].file);
		assert_int_equal(name.line, cases[i].line);
		wp_jit_name_clear(&name);
	}
}

static void symbols_of_fortran_and_of_versions(void **state G_GNUC_UNUSED)
{
	static const char *const cases[][2] = {
		{"solve_", "solve"},
		{"solve_._omp_fn.0", "solve._omp_fn.0"},
		{"inner.3", "inner"},
		{"physics_mp_relax_", "physics::relax"},
		{"_QMphysicsPrelax", "physics::relax"},
		{"_QMphysicsFrelaxPinner", "physics::relax::inner"},
		{"mpi_barrier_", "mpi_barrier_"},
		{"Widget_", "Widget_"},
		{"blur.avx2.0", "blur"},
		{"blur.arch_x86_64_v3", "blur"},
		{"blur.default", "blur"},
		{"blur.session", "blur.session"},
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *name = wp_fortran_source_name(cases[i][0]);

		assert_string_equal(name, cases[i][1]);
	}
}

static void code_has_its_owner(void **state G_GNUC_UNUSED)
{
	static const struct {
		const char *module, *name;
		enum wp_code code;
	} cases[] = {
		{"/app", "<alloc::vec::Vec<u64> as app::Rest>::rest", WP_CODE_PROGRAM},
		{"/app", "<u64 as app::Hash<core::cell::Cell<u8>>>::hash", WP_CODE_PROGRAM},
		{"/app", "<app::Grid as core::fmt::Debug>::fmt", WP_CODE_PROGRAM},
		{"/app", "<alloc::vec::Vec<app::Cell> as core::clone::Clone>::clone", WP_CODE_SYSTEM},
		{"/app", "<i32 as core::cmp::PartialOrd>::lt", WP_CODE_SYSTEM},
		{"/app", "<rayon::iter::map::Map<I, F> as rayon::iter::ParallelIterator>::drive",
	     WP_CODE_SYSTEM},
		{"/app", "net.(*conn).Read", WP_CODE_SYSTEM},
		{"[jit]", "net.shop.Orders.load", WP_CODE_PROGRAM},
		{"/usr/lib/python3.11/threading.py", "Thread.join", WP_CODE_SYSTEM},
		{"/opt/lib/python3.12/site-packages/numpy/sort.py", "sort", WP_CODE_PROGRAM},
		{"/home/python3/threading.py", "main", WP_CODE_PROGRAM},
		{"[jit]", "java.lang.Thread.run", WP_CODE_SYSTEM},
		{"[jit]", "Orders.load", WP_CODE_PROGRAM},
	};
	g_autoptr(WpRuntimes) runtimes = wp_runtimes_new(NULL, NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
		assert_int_equal(
			wp_runtimes_role(runtimes, cases[i].module, cases[i].name, WP_CODE_PROGRAM).code,
			cases[i].code);
}

/* Each table gives line 11 to the first two instructions, and line 9 to the third. */
static void line_tables_are_decoded(void **state G_GNUC_UNUSED)
{
	static const uint8_t of_3_9[] = {0, 1, 4, 0xfe}, of_3_10[] = {4, 1, 2, 0xfe};
	static const uint8_t of_3_11[] = {0x80 | 11 << 3 | 1, 0, 5, 0x80 | 13 << 3, 2 << 1 | 1};
	const struct wp_python_lines old = {of_3_9, sizeof(of_3_9), 10, 9};
	const struct wp_python_lines middle = {of_3_10, sizeof(of_3_10), 10, 10};
	const struct wp_python_lines recent = {of_3_11, sizeof(of_3_11), 10, 14};

	for (int instruction = 0; instruction < 3; instruction++) {
		uint32_t line = instruction < 2 ? 11 : 9;

		assert_int_equal(wp_python_line(&old, 2 * instruction), line);
		assert_int_equal(wp_python_line(&middle, instruction), line);
		assert_int_equal(wp_python_line(&recent, 2 * instruction), line);
	}
	assert_int_equal(wp_python_line(&recent, -2), 10);
	assert_int_equal(wp_python_line(&recent, 6), 0);
}

static void python_frames_go_to_their_calls_of_the_loop(void **state G_GNUC_UNUSED)
{
	/* _start, the interpreter, qsort, and the interpreter, which is just entering its loop again.
	 */
	const struct wp_native_part parts[] = {{1, 0}, {0, 1}, {2, 0}, {0, 2}};
	const struct wp_python_frame frames[] = {
		{.is_entry = true}, {.is_entry = false}, {.is_entry = true}};
	uint32_t taken[G_N_ELEMENTS(parts)];

	wp_python_interleave(parts, 4, frames, 3, true, taken);
	assert_memory_equal(taken, ((uint32_t[]){0, 2, 0, 1}), sizeof(taken));

	/* A native stack that is cut: the frames that are left over go to its outermost run. */
	const struct wp_native_part cut[] = {{0, 0}, {2, 0}, {0, 1}, {3, 0}};

	wp_python_interleave(cut, 4, frames, 3, false, taken);
	assert_memory_equal(taken, ((uint32_t[]){2, 0, 1, 0}), sizeof(taken));
}

/* The test writes over its own arguments, as a server's child does. */
static void a_title_is_seen_once(void **state G_GNUC_UNUSED)
{
	const uint64_t second = 1000000000;
	size_t room = strlen(program_invocation_name);
	struct wp_title_watch watch = {0};

	assert_null(wp_title_poll(&watch, getpid(), second));
	assert_null(wp_title_poll(&watch, getpid(), 2 * second));
	strncpy(program_invocation_name, "db: writer", room);

	g_autofree char *title = wp_title_poll(&watch, getpid(), 4 * second);

	assert_string_equal(title, "db: writer");
	assert_null(wp_title_poll(&watch, getpid(), 8 * second));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(jit_labels_become_source_names),
		cmocka_unit_test(symbols_of_fortran_and_of_versions),
		cmocka_unit_test(code_has_its_owner),
		cmocka_unit_test(line_tables_are_decoded),
		cmocka_unit_test(python_frames_go_to_their_calls_of_the_loop),
		cmocka_unit_test(a_title_is_seen_once),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
