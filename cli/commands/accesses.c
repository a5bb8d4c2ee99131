/* wallprof accesses */
#include "views/json/accesses.h"
#include "cli/session.h"
#include "views/text/accesses.h"

#define DEFAULT_LIMIT 10

static int run_accesses(int argc, char **argv)
{
	const struct wp_cli_usage usage = {
		.description = "Shows where sampled loads and stores found their data, and names the "
					   "variables and cache lines that threads contend for. It needs a recording "
					   "made with -e accesses, or imported from 'perf mem record'.",
		.examples = "wallprof record --sudo -e accesses -- ./app\n"
					"wallprof accesses",
		.rows = "cache lines and functions",
		.default_limit = DEFAULT_LIMIT,
	};
	g_autoptr(WpSession) session = wp_session_new(&usage, &argc, &argv);
	g_autoptr(GError) error = NULL;

	if (!wp_session_load(session, &error))
		return wp_cli_fail(error);

	g_autoptr(WpMemory) memory = wp_memory_new(session->run, &session->filter);

	if (session->json) {
		struct wp_json json = wp_session_begin_json(session);

		wp_accesses_put_json(&json, session->run, memory);
		wp_json_end(&json);
	} else {
		wp_session_print_notes(session);
		wp_accesses_print(&session->term, session->run, memory, session->limit);
	}
	return WP_EXIT_OK;
}

WP_CLI_COMMAND(.name = "accesses", .summary = "Name contended cache lines and slow variables",
               .order = 76, .run = run_accesses);
