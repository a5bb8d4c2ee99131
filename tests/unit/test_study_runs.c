/* How the runs of a scaling study get their CPUs and their number of threads. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "collector/study/thread_count.h"
#include "recording/topology.h"

static void assert_placed(const char *machine, const char *allowed, uint32_t count,
                          const char *expected)
{
	struct wp_cpulist set;

	assert_true(wp_cpulist_parse(&set, allowed));
	g_auto(wp_topology) topology = wp_topology_parse(machine, &set);
	set = wp_topology_choose(&topology, count);

	g_autofree char *chosen = wp_cpulist_format(&set);

	assert_string_equal(chosen, expected);
}

static void takes_whole_cores_first_and_one_node_at_a_time(void **state G_GNUC_UNUSED)
{
	/* Two packages of two cores. Siblings are neighbours in the first, and packages alternate in
	 * the second. */
	static const char adjacent[] =
		"0:0:0:0 1:0:0:0 2:1:0:0 3:1:0:0 4:0:1:1 5:0:1:1 6:1:1:1 7:1:1:1";
	static const char spread[] = "0:0:0:0 1:0:1:1 2:1:0:0 3:1:1:1 4:0:0:0 5:0:1:1 6:1:0:0 7:1:1:1";

	assert_placed(adjacent, "0-7", 2, "0,2");
	assert_placed(adjacent, "0-7", 4, "0,2,4,6");
	assert_placed(adjacent, "0-7", 5, "0-2,4,6");
	assert_placed(adjacent, "1-3,5", 3, "1-2,5");
	assert_placed(spread, "0-7", 2, "0,2");
	assert_placed(spread, "0-7", 4, "0-3");
	assert_placed(spread, "4-5", 8, "4-5");
	assert_placed("0:0:0:0 1:x:0:0 2:2:0:0", "0-2", 2, "0,2");
}

static bool counts_ranks(const char *line)
{
	g_auto(GStrv) words = NULL;

	assert_true(g_shell_parse_argv(line, NULL, &words, NULL));
	return wp_counts_ranks(words);
}

static void tells_ranks_from_threads(void **state G_GNUC_UNUSED)
{
	assert_true(counts_ranks("mpiexec -n {threads} ./app"));
	assert_true(counts_ranks("/usr/bin/mpirun.openmpi --bind-to none -np {threads} ./app"));
	assert_true(counts_ranks("sh -c 'cd run && srun --ntasks={threads} ./app'"));
	assert_false(counts_ranks("mpiexec -n 1 ./app --threads {threads}"));
	assert_false(counts_ranks("mpiexec -n 1 ./app -n {threads}"));
	assert_false(counts_ranks("./app -n {threads}"));
	assert_false(counts_ranks("make -j{threads}"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(takes_whole_cores_first_and_one_node_at_a_time),
		cmocka_unit_test(tells_ranks_from_threads),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
