/* wallprof targets */
#include "views/json/targets.h"
#include "analysis/infer/builds/builds.h"
#include "cli/session.h"
#include "views/text/targets.h"

#define DEFAULT_LIMIT 12

static int run_targets(int argc, char **argv)
{
	const struct wp_cli_usage usage = {
		.description = "Shows the targets of a build by make, ninja or cargo: the chain that no "
					   "number of jobs can beat, and how much slack each other target has.",
		.examples = "wallprof record -- ninja -C build\n"
					"wallprof targets --limit 30",
		.whole_run = true,
		.rows = "rows of each list",
		.default_limit = DEFAULT_LIMIT,
	};
	g_autoptr(WpSession) session = wp_session_new(&usage, &argc, &argv);
	g_autoptr(GError) error = NULL;

	if (!wp_session_load(session, &error))
		return wp_cli_fail(error);

	g_autoptr(WpBuilds) builds = wp_builds_new(session->run);
	g_autoptr(WpSlack) slack = wp_slack_new(builds);
	if (!slack->targets.n)
		return wp_cli_error("no make, ninja or cargo ran a job in %s\nFor other programs, use "
		                    "'wallprof critical-path'.",
		                    session->input);
	if (session->json) {
		struct wp_json json = wp_session_begin_json(session);

		wp_targets_put_json(&json, slack);
		wp_json_end(&json);
	} else {
		wp_session_print_notes(session);
		wp_targets_print(&session->term, slack, session->limit);
	}
	return WP_EXIT_OK;
}

WP_CLI_COMMAND(.name = "targets",
               .summary = "Show a build's longest chain, and each target's slack", .order = 63,
               .run = run_targets);
