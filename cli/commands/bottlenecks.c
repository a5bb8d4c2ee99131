/* wallprof bottlenecks */
#include "views/json/bottlenecks.h"
#include "cli/session.h"
#include "views/text/bottlenecks.h"

#define DEFAULT_LIMIT 5

static int run_bottlenecks(int argc, char **argv)
{
	const struct wp_cli_usage usage = {
		.description =
			"Says what to change, ranked by the time that it would gain. Then shows the run's "
			"phases, and how it would scale. Filters select where to look for findings.",
		.examples = "wallprof bottlenecks\n"
					"wallprof bottlenecks --phase 2",
		.rows = "findings",
		.default_limit = DEFAULT_LIMIT,
	};
	g_autoptr(WpSession) session = wp_session_new(&usage, &argc, &argv);
	g_autoptr(GError) error = NULL;
	if (!wp_session_load(session, &error))
		return wp_cli_fail(error);

	wp_progress("Finding the phases");
	g_autoptr(WpPhases) phases = wp_phases_new(session->run, session->path);
	g_autoptr(WpCpuTime) cpu_time = wp_cpu_time_new(session->run, session->path, &session->filter);
	wp_progress("Linking the dependencies");
	g_autoptr(WpGraph) graph = wp_graph_new(session->run);
	struct wp_bottlenecks_view view = {.run = session->run, .phases = phases, .cpu_time = cpu_time};
	wp_progress("Replaying on other numbers of CPUs");
	g_autoptr(GError) no_scaling = NULL;
	wp_scaling_compute(graph, &view.scaling, &no_scaling);
	view.scaling_refusal = no_scaling;
	wp_progress("Replaying each possible change");
	g_autoptr(WpFindings) findings =
		wp_findings_new(graph, session->path, &session->filter, &error);
	view.findings = findings;
	view.refusal = error;
	if (session->json) {
		struct wp_json json = wp_session_begin_json(session);
		wp_bottlenecks_put_json(&json, &view);
		wp_json_end(&json);
	} else {
		wp_session_print_notes(session);
		wp_bottlenecks_print(&session->term, &view, session->limit,
		                     wp_session_input_to_name(session));
	}
	return WP_EXIT_OK;
}

WP_CLI_COMMAND(.name = "bottlenecks", .summary = "Say what to change, and what it would gain",
               .order = 20, .run = run_bottlenecks);
