/* wallprof bottlenecks */
#include "views/json/bottlenecks.h"
#include "analysis/scale/inflated_run.h"
#include "base/parallel.h"
#include "cli/session.h"
#include "views/text/bottlenecks.h"

#define DEFAULT_LIMIT 5

/* The analyses of the page. Those of one step run side by side. */
typedef struct parts {
	const struct wp_session *session;
	struct wp_graph *graph;
	struct wp_phases *phases;
	struct wp_cpu_time *cpu_time;
	struct wp_findings *findings;
	struct wp_scaling scaling;
	GError *refusal, *scaling_refusal;
} Parts;

static void clear_parts(struct parts *parts)
{
	wp_findings_free(parts->findings);
	wp_graph_free(parts->graph);
	wp_phases_free(parts->phases);
	wp_cpu_time_free(parts->cpu_time);
	g_clear_error(&parts->refusal);
	g_clear_error(&parts->scaling_refusal);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Parts, clear_parts)

static void read_run(void *context, size_t index, G_GNUC_UNUSED unsigned worker)
{
	struct parts *parts = context;
	const struct wp_session *session = parts->session;

	if (index == 0) {
		parts->graph = wp_graph_new(session->run);
		return;
	}
	wp_costs_remember(session->run, session->path);
	if (index == 1)
		parts->cpu_time = wp_cpu_time_new(session->run, session->path, &session->filter);
	else
		parts->phases = wp_phases_new(session->run, session->path);
}

static void replay(void *context, size_t index, G_GNUC_UNUSED unsigned worker)
{
	struct parts *parts = context;
	const struct wp_session *session = parts->session;

	if (index == 0)
		parts->findings =
			wp_findings_new(parts->graph, session->path, &session->filter, &parts->refusal);
	else
		wp_scaling_compute_inflated(parts->graph, wp_inflation_for_scaling(session->inflated),
		                            &parts->scaling, &parts->scaling_refusal);
}

static int run_bottlenecks(int argc, char **argv)
{
	const struct wp_cli_usage usage = {
		.description =
			"Says what to change, ranked by the time that it would gain. Then shows the run's "
			"phases, and how it would scale. Filters select where to look for findings.",
		.examples = "wallprof bottlenecks\n"
					"wallprof bottlenecks --phase 2",
		.takes_study = true,
		.rows = "findings",
		.default_limit = DEFAULT_LIMIT,
	};
	g_autoptr(WpSession) session = wp_session_new(&usage, &argc, &argv);
	g_autoptr(GError) error = NULL;
	if (!wp_session_load(session, &error))
		return wp_cli_fail(error);

	g_auto(Parts) parts = {.session = session};
	wp_progress("Linking the dependencies");
	wp_parallel_for(3, wp_workers_for(session->run->quality.events, 3), read_run, &parts);
	wp_progress("Replaying each possible change");
	wp_parallel_for(2, wp_workers_for(session->run->quality.events, 2), replay, &parts);
	struct wp_bottlenecks_view view = {
		.run = session->run,
		.phases = parts.phases,
		.cpu_time = parts.cpu_time,
		.findings = parts.findings,
		.scaling = parts.scaling,
		.refusal = parts.refusal,
		.scaling_refusal = parts.scaling_refusal,
	};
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
