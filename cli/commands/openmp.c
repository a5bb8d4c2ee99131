/* wallprof openmp */
#include "views/text/openmp.h"

#include "cli/session.h"
#include "views/json/openmp.h"

#define DEFAULT_LIMIT 12

static int run_openmp(int argc, char **argv)
{
	const struct wp_cli_usage usage = {
		.description = "Shows each OpenMP region, with the loops, tasks and critical sections in "
					   "it: how often it ran, and where its threads' time went.",
		.examples = "wallprof openmp\n"
					"wallprof openmp --limit 0",
		.rows = "regions, and constructs in each",
		.default_limit = DEFAULT_LIMIT,
		.whole_run = true,
	};
	g_autoptr(WpSession) session = wp_session_new(&usage, &argc, &argv);
	g_autoptr(GError) error = NULL;

	if (!wp_session_load(session, &error))
		return wp_cli_fail(error);

	g_autoptr(WpConstructRows) rows = wp_construct_rows_new(session->run);
	if (!rows->order.n)
		return wp_cli_error(
			"the OpenMP hooks saw no parallel region in %s\nThey need a dynamically "
			"linked program that 'wallprof record' started, without --hooks off. "
			"Otherwise, 'wallprof critical-path' shows regions from samples.",
			session->input);
	if (session->json) {
		struct wp_json json = wp_session_begin_json(session);

		wp_constructs_put_json(&json, session->run, rows);
		wp_json_end(&json);
	} else {
		wp_session_print_notes(session);
		wp_constructs_print(&session->term, session->run, rows, session->limit);
	}
	return WP_EXIT_OK;
}

WP_CLI_COMMAND(.name = "openmp", .summary = "Show each OpenMP region, loop and task construct",
               .order = 64, .run = run_openmp);
