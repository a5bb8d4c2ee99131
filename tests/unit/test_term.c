/* Text for terminals: escaping, fitting, shortening and numbers. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "views/format/shorten.h"
#include "views/format/term.h"

static const struct wp_term utf8 = {.utf8 = true}, ascii = {0};

#define assert_made(made, expected)          \
	do {                                     \
		g_autofree char *text = (made);      \
		assert_string_equal(text, expected); \
	} while (0)

static void escapes_all_that_a_terminal_would_obey(void **state G_GNUC_UNUSED)
{
	assert_made(wp_term_safe(&utf8, "a\033[1m\n\x7f"), "a\\x1b[1m\\x0a\\x7f");
	assert_made(wp_term_safe(&utf8, "\xc2\x9b é \xe6\x97"), "\\u009b é \\xe6\\x97");
	assert_made(wp_term_safe(&ascii, "é"), "\\u00e9");
}

static void shortens_names_from_the_inside(void **state G_GNUC_UNUSED)
{
	const char *name = "void geo::Mesh<std::vector<double> >::refine<int>(Cell const&, long) const";
	assert_made(wp_term_fit_function(&utf8, name, 0), name);
	assert_made(wp_term_fit_function(&utf8, name, 70),
	            "void geo::Mesh<std::vector<…> >::refine<int>(Cell const&, long) const");
	assert_made(wp_term_fit_function(&utf8, name, 34), "geo::Mesh<…>::refine<…>(…) const");
	assert_made(wp_term_fit_function(&utf8, name, 7), "refine…");
	assert_made(wp_term_fit_function(&ascii, "Big<long>::operator<<(Big<long>&)", 26),
	            "Big<..>::operator<<(..)");
	assert_made(wp_term_fit_path(&utf8, "/src/日本/a.c", 8), "…本/a.c");
}

static void strips_names_for_lookup(void **state G_GNUC_UNUSED)
{
	assert_made(wp_name_without_parameters("A<int>::operator()(int) const"), "A<int>::operator()");
	assert_made(wp_name_without_parameters("solve.constprop.0.isra.0"), "solve");
	assert_made(wp_name_bare("int (anonymous namespace)::f<int>(int)"), "(anonymous namespace)::f");
}

static void any_bytes_fit_any_width(void **state G_GNUC_UNUSED)
{
	static const char *const parts[] = {"<",  ">",  "(",  ")",    "::",   " ",        "name",
	                                    "->", "日", "\n", "\xe2", "\033", "operator", "(anonymous"};
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	for (int round = 0; round < 5000; round++) {
		g_autoptr(GString) raw = g_string_new(NULL);
		for (int i = g_rand_int_range(random, 0, 30); i--;)
			g_string_append(raw, parts[g_rand_int_range(random, 0, G_N_ELEMENTS(parts))]);
		const struct wp_term *term = round % 2 ? &utf8 : &ascii;
		int columns = g_rand_int_range(random, 2, 40);
		g_autofree char *function = wp_term_fit_function(term, raw->str, columns);
		g_autofree char *path = wp_term_fit_path(term, raw->str, columns);
		g_auto(GStrv) lines = wp_term_wrap(term, raw->str, columns);
		assert_in_range(wp_term_columns(function), 0, columns);
		assert_in_range(wp_term_columns(path), 0, columns);
		for (char **line = lines; *line; line++)
			assert_in_range(wp_term_columns(*line), 0, columns);
		assert_made(wp_term_safe(term, function), function);
	}
}

static void numbers_keep_three_digits(void **state G_GNUC_UNUSED)
{
	assert_string_equal(wp_duration(0).text, "0");
	assert_string_equal(wp_duration(999.6e6).text, "1.00 s");
	assert_string_equal(wp_duration(-12345).text, "-12.3 us");
	assert_string_equal(wp_duration(4321e9).text, "4321 s");
	assert_string_equal(wp_count(1234567).text, "1,234,567");
	assert_string_equal(wp_share(1, 0).text, "-");
	assert_string_equal(wp_bar(&utf8, 0.375, 4).text, "█▌  ");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(escapes_all_that_a_terminal_would_obey),
		cmocka_unit_test(shortens_names_from_the_inside),
		cmocka_unit_test(strips_names_for_lookup),
		cmocka_unit_test(any_bytes_fit_any_width),
		cmocka_unit_test(numbers_keep_three_digits),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
