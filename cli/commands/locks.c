/* wallprof locks */
#include "cli/session.h"
#include "views/json/advice.h"
#include "views/text/advice.h"

#define DEFAULT_LIMIT 10

static int run_locks(int argc, char **argv)
{
	const struct wp_cli_usage usage = {
		.reads_part = true,
		.description =
			"Shows the locks that threads waited for: how long, how much of it on the critical "
			"path, where they waited, and where the holder let go. With --limit 0, every lock has "
			"its stacks.",
		.examples = "wallprof locks\n"
					"wallprof locks --function insert_row",
		.rows = "locks",
		.default_limit = DEFAULT_LIMIT,
	};
	g_autoptr(WpSession) session = wp_session_new(&usage, &argc, &argv);
	g_autoptr(GError) error = NULL;
	if (!wp_session_load(session, &error))
		return wp_cli_fail(error);

	if (wp_run_lacks(session->run, "switches") || wp_run_lacks(session->run, "wait-stacks"))
		return wp_cli_error("%s does not show each wait with its stack, so locks cannot be told\n"
		                    "Record again with the bpf backend.",
		                    session->input);

	g_autoptr(WpLocks) locks = wp_locks_new(session->run, session->path, &session->filter);
	if (session->json) {
		struct wp_json json = wp_session_begin_json(session);
		wp_json_put(&json, "locks", wp_locks_json(session->run, locks));
		wp_json_end(&json);
	} else {
		wp_session_print_notes(session);
		wp_locks_print(&session->term, session->run, locks, session->limit);
	}
	return WP_EXIT_OK;
}

WP_CLI_COMMAND(.name = "locks", .summary = "Show the contended locks", .order = 60,
               .run = run_locks);
