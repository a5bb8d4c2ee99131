#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <glib.h>

#include "symbols/names/demangle.h"

static void symbols_become_source_names(void **state G_GNUC_UNUSED)
{
	static const char *const cases[][2] = {
		{"solve", "solve"},
		{"pthread_cond_wait@@GLIBC_2.3.2", "pthread_cond_wait"},
		{"__GI___nanosleep", "__nanosleep"},
		{"solve.constprop.0.isra.12", "solve"},
		{"solve.part.0.cold", "solve"},
		{"solve.cold.1", "solve"},
		{"solve.lto_priv.0", "solve"},
		{"solve.llvm.1234567890123", "solve"},
		{"solve.partial", "solve.partial"},
		{"main._omp_fn.3", "main._omp_fn.3"},
		{"main._omp_fn.3.cold", "main._omp_fn.3"},
		{"solve.constprop.0._omp_fn.1", "solve._omp_fn.1"},
		{".omp_outlined..2", ".omp_outlined..2"},
		{"_ZN7physics5solveEid", "physics::solve"},
		{"_ZN7physics5solveIlEET_S1_.isra.0", "physics::solve<long>"},
		{"_ZN7physics5solveEid._omp_fn.0", "physics::solve._omp_fn.0"},
		{"_ZNSt6vectorIiSaIiEED2Ev", "std::vector<int, std::allocator<int> >::~vector"},
		{"_ZN4grid5relax17h0123456789abcdefE", "grid::relax"},
		{"_ZN4grid5relax17h0123456789abcdefE.llvm.9F3A0", "grid::relax"},
		{"_ZN3std2rt10lang_start28_$u7b$$u7b$closure$u7d$$u7d$17h5e1b7c40d9a3f862E",
	     "std::rt::lang_start::{{closure}}"},
		{"_RNvNtCs1234_7weather4grid5relax", "weather::grid::relax"},
		{"__physics_MOD_relax", "physics::relax"},
		{"_Znot_mangled", "_Znot_mangled"},
		{"", ""},
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *name = wp_source_name(cases[i][0]);

		assert_string_equal(name, cases[i][1]);
	}
}

/* Each template argument names the one before it twice, so the whole has 2^30 parts. */
static void a_name_that_explodes_is_cut(void **state G_GNUC_UNUSED)
{
	g_autoptr(GString) symbol = g_string_new("_Z1fI1AIiiE");

	for (int i = 1; i <= 30; i++) {
		char previous = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[i];

		g_string_append_printf(symbol, "S0_IS%c_S%c_E", previous, previous);
	}
	g_string_append(symbol, "Evv");

	g_autofree char *name = wp_source_name(symbol->str);

	assert_true(g_str_has_prefix(name, "f<A<int, int>, A<A<int, int>, A<int, int> >"));
	assert_true(g_str_has_suffix(name, "..."));
	assert_int_equal(strlen(name), WP_MAX_NAME_BYTES);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(symbols_become_source_names),
		cmocka_unit_test(a_name_that_explodes_is_cut),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
