#include "cli/running.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>

#include "cli/suggest.h"
#include "collector/counters/events.h"
#include "collector/launch/child.h"

bool wp_cli_parse_pids(char *const *lists, GArray *pids, GError **error)
{
	for (char *const *list = lists; list && *list; list++) {
		g_auto(GStrv) words = g_strsplit_set(*list, ", \t\r\n", -1);
		guint before = pids->len;
		for (char **word = words; *word; word++) {
			guint64 number;
			if (!**word)
				continue;
			if (!g_ascii_string_to_unsigned(*word, 10, 1, G_MAXINT32, &number, NULL))
				return wp_cli_reject(error, "-p takes the number of a process, not '%s'", *word);
			g_array_append_vals(pids, &(pid_t){(pid_t)number}, 1);
		}
		if (pids->len == before)
			return wp_cli_reject(error, "-p takes the number of a process, but got nothing");
	}
	return true;
}

/* Sets `error` if a plain name in the list is unknown, but near one that is known. */
static bool find_misspelling(const char *list, GError **error)
{
	g_auto(GStrv) words = g_strsplit(strchr(list, '/') ? "" : list, ",", -1);
	g_autoptr(GPtrArray) known = wp_perf_event_names();

	for (char **word = words; *word; word++) {
		g_autofree char *name = g_strndup(*word, strcspn(*word, ":"));
		g_autoptr(GArray) events = wp_perf_events_parse(name, WP_PMU_DIRECTORY, NULL);
		g_autofree char *nearest = wp_suggest(name, known, 2);

		if (!events && *nearest)
			return !wp_cli_reject(
				error, "no event is called '%s'%s\n'perf list' names those of this machine.", name,
				nearest);
	}
	return false;
}

GArray *wp_cli_parse_events(char **lists, GError **error)
{
	g_autofree char *list = g_strjoinv(",", lists);
	g_autoptr(GError) mistake = NULL;
	GArray *events = wp_perf_events_parse(list, WP_PMU_DIRECTORY, &mistake);

	if (!events && !find_misspelling(list, error))
		wp_cli_reject(error, "%s", mistake->message);
	return events;
}

int wp_cli_fail_to_run(const GError *error)
{
	int status = wp_cli_fail(error);
	if (error->domain == WP_CHILD_ERROR)
		return error->code;
	return status == WP_EXIT_USAGE ? status : WP_EXIT_CANNOT_WATCH;
}

int wp_cli_pass_on_status(int wait_status, bool interrupted)
{
	if (WIFEXITED(wait_status))
		return WEXITSTATUS(wait_status);
	/* A shell leaves its loop or script on Ctrl-C only if its child died of the signal. */
	if (WTERMSIG(wait_status) == SIGINT && interrupted)
		raise(SIGINT);
	return 128 + WTERMSIG(wait_status);
}
