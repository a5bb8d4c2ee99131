/* Which kernels can deadlock when eBPF copies user memory. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <glib/gstdio.h>

#include "collector/os/kernel_limits.h"

#define RHEL "5.14.0-362.8.1.el9_3.x86_64"
#define LOCAL "0 t find_vmap_area\n0 T find_vmap_area_exceed_addr\n0 T vfree\n"
#define GLOBAL "0 T find_vmap_area\n0 T vfree\n"

static const char *const paths[] = {"/proc/kallsyms", "/proc", WP_FIXED_KERNELS,
                                    "/etc/wallprof",  "/etc",  ""};

static void put(const char *root, const char *path, const char *text)
{
	g_autofree char *file = g_strconcat(root, path, NULL);
	g_autofree char *folder = g_path_get_dirname(file);

	g_mkdir_with_parents(folder, 0700);
	if (text)
		g_file_set_contents(file, text, -1, NULL);
}

static bool unsafe(const char *release, const char *version, const char *symbols, const char *fixed)
{
	g_autofree char *root = g_dir_make_tmp(NULL, NULL);

	put(root, "/proc/kallsyms", symbols);
	put(root, WP_FIXED_KERNELS, fixed);

	bool answer = wp_user_copy_can_deadlock(release, version, root);

	for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
		g_autofree char *path = g_strconcat(root, paths[i], NULL);

		g_remove(path);
	}
	return answer;
}

static void the_version_tells_from_5_19_on(void **state G_GNUC_UNUSED)
{
	assert_true(unsafe("5.19.0", "#1", GLOBAL, NULL));
	assert_true(unsafe("6.1.25-37.47.amzn2023.x86_64", "#1 SMP", GLOBAL, NULL));
	assert_true(unsafe("6.1.0-9-amd64", "#1 SMP Debian 6.1.27-1 (2023-05-08)", GLOBAL, NULL));
	assert_false(unsafe("6.1.0-28-amd64", "#1 SMP Debian 6.1.119-1", GLOBAL, NULL));
	assert_true(unsafe("6.3.9", "#1", GLOBAL, NULL));
	assert_false(unsafe("6.12.1", "#1", GLOBAL, NULL));
}

static void an_older_kernel_is_safe_only_if_its_symbols_say_so(void **state G_GNUC_UNUSED)
{
	assert_false(unsafe(RHEL, "#1", LOCAL, NULL));
	assert_true(unsafe(RHEL, "#1", GLOBAL, NULL));
	assert_true(unsafe(RHEL, "#1", NULL, NULL));
}

static void rhel_9_is_known_by_its_build(void **state G_GNUC_UNUSED)
{
	assert_true(unsafe("5.14.0-362.18.1.el9_3.x86_64", "#1", GLOBAL, NULL));
	assert_false(unsafe("5.14.0-362.24.1.el9_3.x86_64", "#1", GLOBAL, NULL));
	assert_true(unsafe("5.14.0-378.el9.x86_64", "#1", GLOBAL, NULL));
	assert_false(unsafe("5.14.0-427.13.1.el9_4.x86_64", "#1", GLOBAL, NULL));
	assert_false(unsafe("5.14.0-570.12.1.el9_6.aarch64", "#1", NULL, NULL));
	assert_true(unsafe("5.14.0-1042-oem", "#1", GLOBAL, NULL));
	assert_true(unsafe("6.2.1-1.el9.elrepo.x86_64", "#1", GLOBAL, NULL));
}

static void an_administrator_can_vouch_for_a_release(void **state G_GNUC_UNUSED)
{
	assert_false(unsafe(RHEL, "#1", GLOBAL, "6.2.0\r\n " RHEL "\r\n"));
	assert_true(unsafe(RHEL, "#1", GLOBAL, RHEL "+debug\n"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_version_tells_from_5_19_on),
		cmocka_unit_test(an_older_kernel_is_safe_only_if_its_symbols_say_so),
		cmocka_unit_test(rhel_9_is_known_by_its_build),
		cmocka_unit_test(an_administrator_can_vouch_for_a_release),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
