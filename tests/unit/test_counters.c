/* Names of events on a made-up hybrid machine, and the arithmetic of `stat`. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "collector/counters/meter.h"

#define NO_PMUS "/nonexistent"

static const char *const hybrid[][2] = {
	{"cpu_atom/type", "10"},
	{"cpu_atom/cpus", "4-7"},
	{"cpu_core/type", "4"},
	{"cpu_core/cpus", "0-3"},
	{"cpu_core/format/event", "config:0-7,32-35"},
	{"cpu_core/format/umask", "config:8-15"},
	{"cpu_core/format/inv", "config:23"},
	{"cpu_core/format/ldlat", "config1:0-15"},
	{"cpu_core/events/mem-loads", "event=0xcd,umask=0x1,ldlat=3"},
	{"cpu_core/events/mem-loads-aux", "event=0x03,umask=0x82"},
	{"cpu_core/events/mem-stores", "event=0xcd,umask=0x2"},
	{"amd/ibs_op/type", "12"},
	{"power/type", "11"},
	{"power/cpumask", "0"},
	{"power/format/event", "config:0-7"},
	{"power/events/energy-pkg", "event=0x02"},
	/* A second machine. Its small cores do not list retired branches. */
	{"arm/big/type", "9"},
	{"arm/big/cpus", "4-5"},
	{"arm/big/format/event", "config:0-15"},
	{"arm/big/events/cpu_cycles", "event=0x0011"},
	{"arm/big/events/br_retired", "event=0x0021"},
	{"arm/little/type", "8"},
	{"arm/little/cpus", "0-3"},
	{"arm/little/format/event", "config:0-15"},
	{"arm/little/events/cpu_cycles", "event=0x0011"},
};

static int make_pmus(void **state)
{
	char *root = *state = g_dir_make_tmp("pmus-XXXXXX", NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(hybrid); i++) {
		g_autofree char *path = g_build_filename(root, hybrid[i][0], NULL);
		g_autofree char *folder = g_path_get_dirname(path);

		g_mkdir_with_parents(folder, 0700);
		g_file_set_contents_full(path, hybrid[i][1], -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL);
	}
	return 0;
}

static int remove_pmus(void **state)
{
	g_autofree char *root = *state;

	return !g_spawn_sync(NULL, (char *[]){"rm", "-r", root, NULL}, NULL, G_SPAWN_SEARCH_PATH, NULL,
	                     NULL, NULL, NULL, NULL, NULL);
}

/* Each event is NAME, then TYPE:CONFIG for each PMU, in hex. */
static void assert_events(const char *list, const char *pmus, const char *expected)
{
	g_autoptr(GArray) events = wp_perf_events_parse(list, pmus, NULL);
	g_autoptr(GString) text = g_string_new(NULL);

	assert_non_null(events);
	for (guint i = 0; i < events->len; i++) {
		const struct wp_perf_event *event = &g_array_index(events, struct wp_perf_event, i);

		g_string_append_printf(text, "%s%s", i ? "; " : "", event->name);
		for (const struct wp_encoding *each = event->encodings;
		     each < event->encodings + event->n_encodings; each++) {
			g_autofree char *cpus = wp_cpulist_format(&each->cpus);

			g_string_append_printf(text, " %x:%llx%s%s%s", each->attributes.type,
			                       each->attributes.config, *cpus ? "@" : "", cpus,
			                       each->attributes.exclude_kernel ? " user" : "");
		}
	}
	assert_string_equal(text->str, expected);
}

static void names_are_perfs(G_GNUC_UNUSED void **state)
{
	assert_events("cpu-cycles,cycles,cs,LLC-store-misses,r1a8:u", NO_PMUS,
	              "cycles 0:0; context-switches 1:3; LLC-store-misses 3:10102; r1a8:u 4:1a8 user");
	assert_events("branches", NO_PMUS,
	              "cycles 0:0; instructions 0:1; branch-instructions 0:4; branch-misses 0:5");
	assert_events("paging:u", NO_PMUS, "minor-faults:u 1:5 user; major-faults:u 1:6 user");
	assert_events("cpu/event=1/", NO_PMUS, "cpu/event=1/");
}

static void each_kind_of_core_is_asked(void **state)
{
	assert_events("instructions,faults", *state,
	              "instructions 0:a00000001@4-7 0:400000001@0-3; page-faults 1:2");
	assert_events("r3c", *state, "r3c a:3c@4-7 4:3c@0-3");
	assert_events("mem-loads", *state, "mem-loads 4:1cd@0-3");
	assert_events("cpu_core/event=0x1c0,umask=2,inv/u,cs", *state,
	              "cpu_core/event=0x1c0,umask=2,inv/u 4:1008002c0@0-3 user; context-switches 1:3");
}

static void accesses_are_sampled_by_pebs_or_ibs(void **state)
{
	g_autofree char *amd = g_build_filename(*state, "amd", NULL);
	g_autoptr(GArray) events = wp_perf_events_parse("accesses", *state, NULL);
	const struct wp_encoding *loads = g_array_index(events, struct wp_perf_event, 0).encodings;

	assert_events("accesses,accesses", *state, "mem-loads 4:1cd@0-3; mem-stores 4:2cd@0-3");
	assert_int_equal(loads->attributes.config1, 30);
	assert_int_equal(loads->leader_config, 0x8203);
	assert_true(loads->attributes.precise_ip &&
	            loads->attributes.sample_type & PERF_SAMPLE_DATA_SRC);
	assert_events("accesses", amd, "ibs_op c:0");
	assert_events("accesses", NO_PMUS, "mem-loads");
}

static void arms_cores_are_asked_by_their_own_names(void **state)
{
	g_autofree char *pmus = g_build_filename(*state, "arm", NULL);

	assert_events("cpu-cycles:u,branch-instructions", pmus,
	              "cycles:u 9:11@4-5 user 8:11@0-3 user; "
	              "branch-instructions 9:21@4-5 0:800000004@0-3");
}

static void vendors_names_come_from_libpfm(G_GNUC_UNUSED void **state)
{
#ifdef __x86_64__
	g_setenv("LIBPFM_FORCE_PMU", "skl", true);
	assert_events("mem_load_retired.l3_miss", NO_PMUS, "mem_load_retired.l3_miss 4:20d1");
#endif
	assert_null(wp_perf_events_parse("no_such.event", NO_PMUS, NULL));
}

static void mistakes_are_named(void **state)
{
	static const char *const cases[][2] = {
		{"", "empty"},
		{"cycles,,cs", "empty"},
		{"cycles:x", "modifiers"},
		{"cpu_core/event=1", "form"},
		{"cpu_core/umask=256/", "fits in config:8-15"},
		{"cpu_core/colour=1/", "'colour'"},
		{"energy-pkg", "whole socket"},
		{"power/event=2/", "whole socket"},
		{"r", "no event is called 'r'"},
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(GError) error = NULL;

		assert_null(wp_perf_events_parse(cases[i][0], *state, &error));
		assert_non_null(strstr(error->message, cases[i][1]));
	}
}

static void counts_are_scaled(G_GNUC_UNUSED void **state)
{
	const struct wp_perf_reading moved[] = {{700, 100, 70}, {100, 100, 30}};
	const struct wp_perf_reading shared[] = {{350, 100, 35}, {50, 100, 15}};

	assert_int_equal(wp_reading_estimate((struct wp_perf_reading){250, 100, 25}), 1000);
	assert_int_equal(wp_reading_estimate((struct wp_perf_reading){0, 0, 0}), 0);
	assert_true(isnan(wp_reading_estimate((struct wp_perf_reading){0, 100, 0})));
	/* Time on the other kind of core is not time without a counter. */
	assert_int_equal(wp_reading_estimate(wp_reading_of_cores(moved, 2)), 800);
	assert_int_equal(wp_reading_estimate(wp_reading_of_cores(shared, 2)), 800);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names_are_perfs),
		cmocka_unit_test(each_kind_of_core_is_asked),
		cmocka_unit_test(accesses_are_sampled_by_pebs_or_ibs),
		cmocka_unit_test(arms_cores_are_asked_by_their_own_names),
		cmocka_unit_test(vendors_names_come_from_libpfm),
		cmocka_unit_test(mistakes_are_named),
		cmocka_unit_test(counts_are_scaled),
	};

	return cmocka_run_group_tests(tests, make_pmus, remove_pmus);
}
