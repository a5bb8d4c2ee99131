#include "collector/builds/make.h"

#include <string.h>

#include "collector/builds/sandbox.h"

/* The shell gets each command as $0 of this script. $(shell ...) reads from a pipe, while a recipe
 * prints to the sandbox's file, so only the former's commands are run. */
#define IDLE_SHELL "--eval=%: override .SHELLFLAGS := -c 'test ! -p /dev/stdout || eval \"$$0\"'"
#define SERIAL_POOL ".NOTPARALLEL"

/* Ends the line at `*at`, moves past it and returns it; NULL at the end of the text. */
static char *next_line(char **at)
{
	char *line = *at;

	if (!*line)
		return NULL;
	char *end = strchrnul(line, '\n');
	while (*end && end > line && end[-1] == '\\')
		end = strchrnul(end + 1, '\n');
	*at = end + (*end != 0);
	*end = 0;
	return line;
}

/* The name in a line such as "Makefile:3: update target 'a.o' due to: a.c", or NULL. */
static char *traced_target(char *line)
{
	static const char *const openings[] = {": update target '", ": target '"};

	for (size_t i = 0; i < G_N_ELEMENTS(openings); i++) {
		char *name = strstr(line, openings[i]);
		char *end = name ? strstr(name, "' due to: ") ?: strstr(name, "' does not exist") : NULL;

		if (end && end >= name + strlen(openings[i])) {
			*end = 0;
			return name + strlen(openings[i]);
		}
	}
	return NULL;
}

/* The trace names each target, and then prints its commands. */
static void parse_trace(struct wp_build_graph *graph, char *text)
{
	int64_t target = -1;

	for (char *line; (line = next_line(&text));) {
		const char *name = traced_target(line);

		if (name)
			target = wp_build_graph_target(graph, name);
		else if (target >= 0)
			wp_times_add(&graph->targets.at[target].commands, wp_command_key(line));
	}
}

/* A .WAIT holds back the prerequisites after it until those before it are made. */
static void parse_prerequisites(struct wp_build_graph *graph, uint32_t target, char *text)
{
	g_auto(GStrv) words = g_strsplit(g_strstrip(text), " ", -1);
	size_t awaited = 0;

	for (size_t i = 0; words[i]; i++) {
		if (g_str_equal(words[i], ".WAIT")) {
			awaited = i;
		} else if (!g_str_equal(words[i], "|")) {
			wp_build_graph_add_need(graph, target, words[i]);
			for (size_t before = 0; before < awaited; before++)
				wp_build_graph_add_need(graph, wp_build_graph_target(graph, words[i]),
				                        words[before]);
		}
	}
}

/* One recipe may make several files. The trace has it under one of them. */
static void parse_siblings(struct wp_build_graph *graph, uint32_t target, char *text)
{
	g_auto(GStrv) names = g_strsplit(g_strstrip(text), " ", -1);

	for (char **name = names; *name && graph->targets.at[target].commands.n; name++) {
		uint32_t id = wp_build_graph_target(graph, *name);

		if (!graph->targets.at[id].commands.n)
			wp_ids_add(&graph->targets.at[id].needs, target);
	}
}

/* Each file has a line "NAME: PREREQUISITES" that comments follow. A line for a variable of the
 * target looks much the same, but it follows a comment that tells where it was set. Returns whether
 * the makefile forbids parallel jobs. */
static bool parse_files(struct wp_build_graph *graph, char *text)
{
	static const char siblings[] = "#  Also makes:";
	int64_t target = -1;
	bool serial = false;

	for (char *line; (line = next_line(&text));) {
		char *colon = strstr(line, ": ") ?: strrchr(line, ':');

		if (target >= 0 && g_str_has_prefix(line, siblings))
			parse_siblings(graph, target, line + strlen(siblings));
		if (!colon || *line == '#' || *line == '\t' || strncmp(text, "#  ", 3) != 0)
			continue;
		*(colon > line && colon[-1] == ':' ? colon - 1 : colon) = 0;
		serial |= g_str_equal(line, SERIAL_POOL) && !colon[1];
		target = wp_build_graph_target(graph, line);
		parse_prerequisites(graph, target, colon + 1);
	}
	return serial;
}

struct wp_build_graph *wp_make_parse(char *output)
{
	char *database = g_strrstr(output, "\n# Make data base, printed on");
	char *files = database ? strstr(database, "\n# Files\n") : NULL;

	if (!files)
		return NULL;
	struct wp_build_graph *graph = wp_build_graph_new();
	*database = 0;
	parse_trace(graph, output);
	if (parse_files(graph, files + 1))
		WP_EACH (target, graph->targets) {
			target->pool = SERIAL_POOL;
			target->pool_depth = 1;
		}
	return graph;
}

struct wp_build_graph *wp_make_ask(const struct wp_invocation *invocation, int64_t deadline_us)
{
	static const char *const dry_options[] = {"--dry-run", "--always-make",     "--keep-going",
	                                          "--trace",   "--print-data-base", "--jobs=1",
	                                          IDLE_SHELL};
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	char **argument = invocation->arguments;

	/* The last -j counts, and no option may follow "--". */
	for (; *argument && !g_str_equal(*argument, "--"); argument++)
		g_strv_builder_add(builder, *argument);
	for (size_t i = 0; i < G_N_ELEMENTS(dry_options); i++)
		g_strv_builder_add(builder, dry_options[i]);
	for (; *argument; argument++)
		g_strv_builder_add(builder, *argument);
	g_auto(GStrv) arguments = g_strv_builder_end(builder);
	g_auto(GStrv) environment =
		g_environ_setenv(g_strdupv(invocation->environment), "LANGUAGE", "C", true);

	const struct wp_invocation dry_run = {invocation->path, invocation->directory, arguments,
	                                      environment};
	g_autofree char *output = wp_sandbox_run(&dry_run, deadline_us);
	return output ? wp_make_parse(output) : NULL;
}
