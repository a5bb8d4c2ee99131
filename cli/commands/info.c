/* wallprof info */
#include "views/json/info.h"
#include "cli/session.h"
#include "views/text/info.h"

static int run_info(int argc, char **argv)
{
	const struct wp_cli_usage usage = {
		.description = "Describes a recording: what ran and where, how its threads spent their "
					   "time, and what was lost. Filters apply to the threads and their time.",
		.examples = "wallprof info\n"
					"wallprof info -i build.data --json",
		.accepts_empty = true,
	};
	g_autoptr(WpSession) session = wp_session_new(&usage, &argc, &argv);
	g_autoptr(GError) error = NULL;
	if (!wp_session_load(session, &error))
		return wp_cli_fail(error);

	struct wp_thread_times times =
		wp_thread_times_of(session->run, session->path, &session->filter);
	if (session->json) {
		struct wp_json json = wp_session_begin_json(session);
		wp_info_json(&json, session->run, &times);
		wp_json_end(&json);
	} else {
		wp_session_print_notes(session);
		wp_info_print(&session->term, session->input, session->run, &times);
	}
	return WP_EXIT_OK;
}

WP_CLI_COMMAND(.name = "info", .summary = "Describe a recording and its quality", .order = 110,
               .run = run_info);
