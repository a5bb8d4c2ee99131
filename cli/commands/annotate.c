/* wallprof annotate */
#include "cli/lookup.h"
#include "cli/session.h"
#include "views/json/annotation.h"
#include "views/text/annotation.h"

#define DEFAULT_CONTEXT 3

static void show(const struct wp_session *session, const bool *functions,
                 const struct wp_listing_options *options)
{
	const struct wp_calls *calls = &session->run->calls;
	g_autoptr(WpProfile) profile = wp_profile_new(session->run, session->path, &session->filter);
	struct wp_cost total;
	g_autoptr(GArray) lines = wp_lines_of(calls, profile, functions, &total);
	g_autoptr(GArray) listing = wp_listing_new(session->run, lines, options);
	const struct wp_annotation view = {calls, functions, &total, &profile->total[0], listing};
	if (session->json) {
		struct wp_json json = wp_session_begin_json(session);
		wp_annotation_put_json(&json, &view);
		wp_json_end(&json);
	} else {
		wp_session_print_notes(session);
		wp_annotation_print(&session->term, &view);
	}
}

static int run_annotate(int argc, char **argv)
{
	uint32_t context = DEFAULT_CONTEXT;
	const struct wp_option options[] = {
		{"context", 0, "N", "Show N lines around each that has a cost (default: 3)",
	     .count = &context, .most = G_MAXINT32},
		{0},
	};
	const struct wp_cli_usage usage = {
		.operands = "FUNCTION",
		.reads_part = true,
		.description = "Shows a function's source lines with their shares of the wall time, the "
					   "critical path and the CPU time. A line's cost includes what it calls; Self "
					   "is its wall share without that.",
		.examples = "wallprof annotate solve\n"
					"wallprof annotate Mesh::refine --source src",
		.options = options,
		.shows_source = true,
	};
	g_autoptr(WpSession) session = wp_session_new(&usage, &argc, &argv);
	if (argc != 2)
		return wp_cli_usage_error("annotate needs one function\n'wallprof report' lists them.");

	g_autoptr(GError) error = NULL;
	if (!wp_session_load(session, &error))
		return wp_cli_fail(error);
	g_autofree bool *functions = wp_lookup_functions(session->run, argv[1], &error);
	if (!functions)
		return wp_cli_fail(error);
	show(session, functions, &(struct wp_listing_options){session->source_dirs, context});
	return WP_EXIT_OK;
}

WP_CLI_COMMAND(.name = "annotate", .summary = "Show a function's source lines with their costs",
               .order = 70, .run = run_annotate);
