#include "cli/perf_hints.h"

#include <glib.h>

static const struct {
	const char *command; /* NULL where the words are commands themselves */
	const char *words, *advice;
} hints[] = {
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
	for (size_t i = 0; i < G_N_ELEMENTS(hints); i++) {
		g_auto(GStrv) words = g_strsplit(hints[i].words, " ", -1);
		if (g_strcmp0(command, hints[i].command) == 0 &&
		    g_strv_contains((const char *const *)words, word))
			return hints[i].advice;
	}
	return NULL;
}

const char *wp_perf_hint_for_command(const char *word)
{
	return find(NULL, word);
}

const char *wp_perf_hint_for_option(const char *command, const char *word)
{
	return find(command, word);
}
