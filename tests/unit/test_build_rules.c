/* Reading the rules of ninja and make, and matching a tool's children to them. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <glib/gstdio.h>

#include "collector/builds/make.h"
#include "collector/builds/matching.h"
#include "collector/builds/ninja.h"

/* `files` are NULL-ended pairs of a name and a text. */
static struct wp_build_graph *read_ninja(const char *command, const char *const *files)
{
	g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
	g_autofree char *line = g_strconcat(command, folder, NULL);
	g_auto(GStrv) arguments = g_strsplit(line, " ", -1);
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);

	for (; *files; files += 2) {
		g_ptr_array_add(paths, g_build_filename(folder, files[0], NULL));
		assert_true(g_file_set_contents(paths->pdata[paths->len - 1], files[1], -1, NULL));
	}
	struct wp_build_graph *graph =
		wp_ninja_read(&(struct wp_invocation){.directory = "/", .arguments = arguments});
	for (guint i = 0; i < paths->len; i++)
		g_unlink(paths->pdata[i]);
	g_rmdir(folder);
	return graph;
}

static const struct wp_declared_target *named(struct wp_build_graph *graph, const char *name)
{
	assert_true(g_hash_table_contains(graph->ids, name));
	return &graph->targets.at[wp_build_graph_target(graph, name)];
}

/* `command` is its last, or NULL if it has none. */
static void assert_target(struct wp_build_graph *graph, const char *name, const char *needs,
                          const char *command)
{
	const struct wp_declared_target *target = named(graph, name);
	g_autoptr(GString) found = g_string_new(NULL);

	WP_EACH (need, target->needs)
		g_string_append_printf(found, "%s%s", found->len ? "," : "", graph->targets.at[*need].name);
	assert_string_equal(found->str, needs);
	assert_int_equal(target->commands.n ? WP_LAST(target->commands) : 0,
	                 command ? wp_command_key(command) : 0);
}

static void ninja_files_give_needs_commands_and_pools(void **state G_GNUC_UNUSED)
{
	g_autoptr(WpBuildGraph) graph = read_ninja(
		"ninja -j 4 -fmain.ninja -vC ",
		(const char *[]){
			"main.ninja",
			"# a comment\r\nflags = -O0\r\ninclude rules.ninja\r\n\r\n"
			"build ./a.o | a.mod: cc src/../a$ b.c | a.h || gen |@ check\r\n"
			"  # between\r\n  flags = $flags -g\r\n"
			"build gen: phony\r\nbuild b.o: cc $\r\n    b.c || deps.dd\r\n  dyndep = deps.dd\r\n"
			"subninja sub.ninja\r\nflags = -O2\r\ndefault app",
			"rules.ninja",
			"pool links\n  depth = 2\nrule cc\n  command = cc $flags $in -o ${out}$$\n",
			"sub.ninja", "flags = -s\nbuild app: cc a.o b.o\n  pool = links\n", "deps.dd",
			"ninja_dyndep_version = 1\nbuild b.o: dyndep | a.mod\n", NULL});

	assert_non_null(graph);
	assert_target(graph, "a.o", "a b.c,a.h,gen,main.ninja", "cc -O0 -g 'a b.c' -o a.o$");
	assert_target(graph, "a.mod", "a.o", NULL);
	assert_target(graph, "gen", "", NULL);
	assert_target(graph, "b.o", "b.c,deps.dd,a.mod,main.ninja", "cc -O2 b.c -o b.o$");
	assert_target(graph, "app", "a.o,b.o,main.ninja", "cc -s a.o b.o -o app$");
	assert_int_equal(named(graph, "app")->pool_depth, 2);
	assert_int_equal(named(graph, "a.o")->pool_depth, 0);
}

static void bad_ninja_files_give_no_graph(void **state G_GNUC_UNUSED)
{
	static const char *const texts[] = {
		"include build.ninja", "include missing", "build: cc", "build a", "rule\n", "\t",
		"words without sense", "build a: b\n  c"};

	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
		assert_null(read_ninja("ninja -C", (const char *[]){"build.ninja", texts[i], NULL}));
	assert_null(read_ninja("ninja -C", (const char *[]){NULL}));
	g_autoptr(WpBuildGraph) graph = read_ninja(
		"ninja -C",
		(const char *[]){"build.ninja",
	                     "rule r\n  command = $command$command$command\nbuild a: r\nx = ${\ny = $",
	                     NULL});
	assert_non_null(graph);
}

static void a_dry_run_of_make_gives_needs_and_commands(void **state G_GNUC_UNUSED)
{
	char output[] =
		"make: Entering directory '/src'\n"
		"<builtin>: update target 'a.o' due to: a.c\ncc -c a.c\n"
		"Makefile:4: target 'x.c' does not exist\nyacc x.y\n"
		"Makefile:9: update target 'app' due to: target does not exist\necho link\ncc a.o \\\n  "
		"x.o\n"
		"# Make data base, printed on Sunday\n# Variables\nA = b: c\n#  no\n\n# Files\n\n"
		"# makefile (from 'Makefile', line 2)\na.o: CFLAGS += -O2\na.o: a.c | obj\n#  Implicit "
		"rule search has been done.\n\techo a: b\n\n"
		"x.c: x.y\n#  Also makes: x.h\n\n"
		"app:: a.o .WAIT x.o\n#  Phony target\n\n.NOTPARALLEL:\n#  Last modified\n";
	g_autoptr(WpBuildGraph) graph = wp_make_parse(output);

	assert_target(graph, "a.o", "a.c,obj",
	              "/usr/bin/cc\x1f-c\x1f"
	              "a.c");
	assert_target(graph, "x.h", "x.c", NULL);
	assert_target(graph, "x.o", "a.o", NULL);
	assert_target(graph, "app", "a.o,x.o", "cc a.o x.o");
	assert_int_equal(named(graph, "app")->pool_depth, 1);
	assert_null(wp_make_parse((char[]){"usage: make [-abc]\n"}));
}

struct child {
	uint64_t start, end;
	const char *path, *command, *target;
};

/* Each rule is a target, what it needs or "", and its commands. */
static void assert_matches(const char *const (*rules)[4], const struct child *expected)
{
	g_autoptr(WpBuildGraph) graph = wp_build_graph_new();
	g_auto(wp_tool_children) children = {0};

	for (; (*rules)[0]; rules++) {
		uint32_t id = wp_build_graph_target(graph, (*rules)[0]);

		wp_build_graph_add_need(graph, id, (*rules)[1]);
		for (size_t i = 2; i < 4 && (*rules)[i]; i++)
			wp_times_add(&graph->targets.at[id].commands, wp_command_key((*rules)[i]));
	}
	for (const struct child *child = expected; child->end; child++) {
		g_autofree char *arguments = g_strdelimit(g_strdup(child->command), ",", '\x1f');

		wp_tool_child_set_command(
			wp_tool_children_add(&children,
		                         (struct wp_tool_child){child->start, child->end, .thread = 1}),
			child->path, arguments);
	}
	g_auto(wp_ids) order = wp_build_graph_order(graph);
	wp_match_children(graph, &order, &children);
	for (size_t i = 0; i < children.n; i++)
		assert_string_equal(children.at[i].target == WP_NO_TARGET
		                        ? "none"
		                        : graph->targets.at[children.at[i].target].name,
		                    expected[i].target);
}

static void a_command_matches_however_it_was_started(void **state G_GNUC_UNUSED)
{
	assert_matches(
		(const char *const[][4]){{"direct", "", "cc -DA='b c' a.c"},
	                             {"shell", "", "cd x && cc b.c"},
	                             {"script", "", "gen.py -v"},
	                             {0}},
		(struct child[]){{0, 1, "/bin/cc", "cc,-DA=b c,a.c", "direct"},
	                     {0, 1, "/bin/sh", "/bin/sh,-c,cd x && cc b.c", "shell"},
	                     {0, 1, "/opt/gen.py", "/usr/bin/env,python3,/opt/gen.py,-v", "script"},
	                     {0, 1, "/bin/cc", "cc,other.c", "none"},
	                     {0}});
}

static void a_shared_command_goes_to_the_target_that_ran_beside_it(void **state G_GNUC_UNUSED)
{
	assert_matches((const char *const[][4]){{"fresh", "", "mkdir o", "cc fresh"},
	                                        {"a", "", "mkdir o", "cc a"},
	                                        {"b", "", "mkdir o", "cc b"},
	                                        {0}},
	               (struct child[]){{0, 2, "mkdir", "mkdir,o", "b"},
	                                {3, 9, "cc", "cc,b", "b"},
	                                {10, 12, "mkdir", "mkdir,o", "a"},
	                                {13, 19, "cc", "cc,a", "a"},
	                                {0}});
}

static void equal_commands_go_to_targets_that_were_ready(void **state G_GNUC_UNUSED)
{
	assert_matches((const char *const[][4]){{"a2", "group", "work"},
	                                        {"group", "a1"},
	                                        {"a1", "", "work"},
	                                        {"b1", "b2", "work"},
	                                        {"b2", "b1"},
	                                        {0}},
	               (struct child[]){{0, 5, "work", "work", "a1"},
	                                {1, 6, "work", "work", "b1"},
	                                {7, 9, "work", "work", "a2"},
	                                {10, 11, "work", "work", "none"},
	                                {0}});
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(ninja_files_give_needs_commands_and_pools),
		cmocka_unit_test(bad_ninja_files_give_no_graph),
		cmocka_unit_test(a_dry_run_of_make_gives_needs_and_commands),
		cmocka_unit_test(a_command_matches_however_it_was_started),
		cmocka_unit_test(a_shared_command_goes_to_the_target_that_ran_beside_it),
		cmocka_unit_test(equal_commands_go_to_targets_that_were_ready),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
