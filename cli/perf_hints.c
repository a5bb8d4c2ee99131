#include "cli/perf_hints.h"

#include <glib.h>

static const struct {
	const char *command; /* NULL where the words are commands themselves */
	const char *words, *advice;
} habits[] = {
	{NULL, "top", "'wallprof stat -p PID' watches a program live."},
	{NULL, "sched timechart", "'wallprof view' shows the threads' timelines."},
	{NULL, "script flamegraph", "'wallprof export --format folded' or 'html' writes the stacks."},
	{NULL, "list", "-e takes the names that 'perf list' gives."},
	{"record", "-g --call-graph", "Leave it out: whole stacks are always recorded."},
	{"record", "--switch-events --off-cpu", "Leave it out: waits are always recorded."},
	{"record", "-a --all-cpus", "Name a command, -p PID or --cgroup PATH."},
	{"stat", "-a --all-cpus", "Name a command or -p PID."},
	{"report", "--stdio", "Leave it out: report prints text, and 'wallprof view' is interactive."},
	{"report", "-g --call-graph", "Use --view top-down, bottom-up or callers."},
	{"report", "--children --no-children", "Both are shown; --sort total or self orders by one."},
	{"report", "--tid", "Use --thread."},
	{"report", "--pid -c --comms", "Use --process."},
	{"report", "-d --dsos", "Use --module."},
};

static const char *find(const char *command, const char *word)
{
	for (size_t i = 0; i < G_N_ELEMENTS(habits); i++) {
		g_auto(GStrv) words = g_strsplit(habits[i].words, " ", -1);
		if (g_strcmp0(command, habits[i].command) == 0 &&
		    g_strv_contains((const char *const *)words, word))
			return habits[i].advice;
	}
	return NULL;
}

const char *wp_habit_of_command(const char *word)
{
	return find(NULL, word);
}

const char *wp_habit_of_option(const char *command, const char *word)
{
	return find(command, word);
}
