/* wallprof ranks */
#include "cli/session.h"
#include "views/json/cluster.h"
#include "views/text/cluster.h"

#define DEFAULT_LIMIT 16

static int run_ranks(int argc, char **argv)
{
	const struct wp_cli_usage usage = {
		.description = "Shows how work and waiting are spread over the ranks of an MPI job, what "
					   "each MPI call costs and which rank it waits for, and who sends to whom.",
		.examples = "wallprof ranks\n"
					"wallprof ranks -i job.data --limit 0",
		.rows = "rows of each list",
		.default_limit = DEFAULT_LIMIT,
	};
	g_autoptr(WpSession) session = wp_session_new(&usage, &argc, &argv);
	g_autoptr(GError) error = NULL;

	if (!wp_session_load(session, &error))
		return wp_cli_fail(error);

	g_autoptr(WpMpiRanks) ranks = wp_mpi_ranks_new(session->run, session->path, &session->filter);
	if (!ranks->ranks->len)
		return wp_cli_error("no process in %s was started by an MPI launcher\nFor other programs, "
		                    "use 'wallprof report --by process'.",
		                    session->input);
	if (session->json) {
		struct wp_json json = wp_session_begin_json(session);

		wp_mpi_ranks_put_json(&json, session->run, ranks);
		wp_json_end(&json);
	} else {
		wp_session_print_notes(session);
		wp_mpi_ranks_print(&session->term, session->run, ranks, session->limit);
	}
	return WP_EXIT_OK;
}

WP_CLI_COMMAND(.name = "ranks", .summary = "Show the imbalance of an MPI job, by rank and by call",
               .order = 65, .run = run_ranks);
