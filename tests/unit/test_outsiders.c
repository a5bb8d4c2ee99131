/* Which other programs took CPU time: from two readings of /proc to the sentence about them. */
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include <cmocka.h>

#include "collector/os/machine.h"
#include "collector/os/process_times.h"
#include "tests/support/analysed.h"
#include "views/format/outsiders.h"

#define TIMES(...)                                                                            \
	{                                                                                         \
		.at = (struct wp_process_time[]){__VA_ARGS__},                                        \
		.n = sizeof((struct wp_process_time[]){__VA_ARGS__}) / sizeof(struct wp_process_time) \
	}

static void a_process_that_ends_counts_for_its_parent(void **state G_GNUC_UNUSED)
{
	const struct wp_process_times before =
		TIMES({10, 1, 5, 100, "make"}, {11, 10, 6, 40, "sh"}, {12, 11, 7, 300, "cc1"},
	          {20, 1, 5, 900, "idle"}, {30, 1, 5, 500, "old"});
	const struct wp_process_times after =
		TIMES({10, 1, 5, 100 + 340 + 60, "make"}, {20, 1, 5, 900, "idle"}, {30, 1, 9, 70, "a\nb"});
	g_auto(wp_other_programs) busiest = wp_busiest_processes(&before, &after);
	g_autofree char *text = wp_other_programs_format(&busiest);

	assert_string_equal(text, "70 30 a\n60 10 make\n");
}

static void a_busy_process_is_found_in_proc(void **state G_GNUC_UNUSED)
{
	struct wp_cpulist cpus;
	wp_machine_allowed_cpus(0, &cpus);
	g_auto(wp_process_times) before = wp_read_process_times(&cpus, NULL);
	pid_t child = fork();

	if (!child) {
		prctl(PR_SET_NAME, "busy) 1 (");
		while (clock() < CLOCKS_PER_SEC / 20)
			;
		raise(SIGSTOP);
		_exit(0);
	}
	waitpid(child, NULL, WUNTRACED);
	g_auto(wp_process_times) after = wp_read_process_times(&cpus, NULL);
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);

	uint64_t ns = 0;
	WP_EACH (process, after) {
		ns += g_str_equal(process->name, "busy) 1 (") && process->pid == (uint64_t)child
		          ? process->cpu_ns
		          : 0;
		assert_true(process->pid != (uint64_t)getpid() || !process->cpu_ns);
	}
	assert_in_range(ns, 30 * MS, 100 * MS);
	WP_EACH (process, before)
		assert_int_not_equal(process->pid, child);
}

/* For a run that lost 100 ms, and whose process has the pid 1001. */
static char *sentence(const char *property)
{
	g_autoptr(WpSynth) synth = wp_synth_new(1);
	uint32_t thread = wp_synth_process(synth, 0, 0, "app");

	if (property)
		wp_writer_property(wp_synth_writer(synth), WP_PROP_OTHER_PROGRAMS, property);
	wp_synth_run(synth, thread, 0, 0, 10 * MS, "main");
	wp_synth_exit(synth, thread, 10 * MS);
	g_auto(WpAnalysed) analysed = wp_analyse(wp_synth_reader(synth));
	return wp_outsiders_text(analysed.run, 100 * MS);
}

static void others_are_blamed_only_where_they_ran(void **state G_GNUC_UNUSED)
{
	g_autofree char *named =
		sentence("900000000 1001 app\n80000000 7 rsync\n50000000 8 cc1\nnoise\n50000000 9 cc1\n");
	g_autofree char *cleared = sentence("900000000 1001 app\n10000000 7 cron\n");
	g_autofree char *unknown = sentence(NULL);

	assert_true(g_str_has_suffix(named, ": cc1 (100 ms), rsync (80.0 ms)."));
	assert_non_null(strstr(cleared, "No other program was seen"));
	assert_true(g_str_has_suffix(unknown, "cost this run 100 ms."));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_process_that_ends_counts_for_its_parent),
		cmocka_unit_test(a_busy_process_is_found_in_proc),
		cmocka_unit_test(others_are_blamed_only_where_they_ran),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
