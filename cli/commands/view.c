/* wallprof view */
#include <unistd.h>

#include "cli/session.h"
#include "views/tui/tui.h"

static int run_view(int argc, char **argv)
{
	const struct wp_cli_usage usage = {
		.description = "Opens a recording in the terminal: a timeline of threads or CPUs with the "
					   "critical path, and for whatever is selected in it the findings, call "
					   "trees, a flame graph, locks and source. Press ? there for the keys.",
		.examples = "wallprof view\n"
					"wallprof view -i build.data --process cc1 --time 10s..20s",
		.shows_source = true,
		.no_json = true,
	};
	g_autoptr(WpSession) session = wp_session_new(&usage, &argc, &argv);
	if (!isatty(STDOUT_FILENO))
		return wp_cli_error("view needs a terminal\nOver ssh, add -t. For a file or a pipe, use "
		                    "'wallprof report'.");
	g_autoptr(GError) error = NULL;
	if (!wp_session_load(session, &error))
		return wp_cli_fail(error);

	struct wp_tui_input input = {session->run,       session->path,
	                             &session->filter,   wp_session_input_to_name(session),
	                             session->selection, session->source_dirs};
	wp_progress_end();
	enum wp_tui_end end = wp_tui_run(&input, &error);
	if (end == WP_TUI_ABANDONED)
		_exit(WP_EXIT_OK);
	return end == WP_TUI_DONE ? WP_EXIT_OK : wp_cli_fail(error);
}

WP_CLI_COMMAND(.name = "view", .summary = "Explore the timeline and call trees in the terminal",
               .order = 80, .run = run_view);
