/* wallprof regions */
#include "views/json/regions.h"
#include "cli/lookup.h"
#include "cli/session.h"
#include "views/text/regions.h"

#define DEFAULT_LIMIT 20
#define DEFAULT_PATHS 3

static bool keep_named(const struct wp_run *run, const char *name, GArray *latencies,
                       GError **error)
{
	g_autofree bool *named = wp_lookup_regions(run, name, error);

	for (guint i = latencies->len; named && i-- > 0;)
		if (!named[g_array_index(latencies, struct wp_latency, i).function])
			g_array_remove_index(latencies, i);
	return named;
}

static int run_regions(int argc, char **argv)
{
	const struct wp_cli_usage usage = {
		.operands = "[NAME]",
		.description = "Shows how long the regions that a program marks with libwallprof take, and "
					   "the critical path of the slowest visit to each.",
		.examples = "wallprof regions\n"
					"wallprof regions 'request*' --time warm..",
		.rows = "rows of each list",
		.default_limit = DEFAULT_LIMIT,
	};
	g_autoptr(WpSession) session = wp_session_new(&usage, &argc, &argv);
	g_autoptr(GError) error = NULL;

	if (argc > 2)
		return wp_cli_usage_error("give one name, which may have the wildcards * and ?");
	if (!wp_session_load(session, &error))
		return wp_cli_fail(error);
	if (!session->run->regions)
		return wp_cli_error("%s has no regions\nMark them in the program with wallprof_begin() and "
		                    "wallprof_end(), and link it with libwallprof.",
		                    session->input);

	g_autoptr(WpProfile) profile = wp_profile_new(session->run, session->path, &session->filter);
	g_autoptr(GArray) latencies = wp_latencies_new(session->run, profile, &session->filter);
	struct wp_regions_view view = {session->run, profile, latencies,
	                               wp_session_input_to_name(session)};
	if (argc > 1 && !keep_named(session->run, argv[1], latencies, &error))
		return wp_cli_fail(error);
	if (session->json) {
		struct wp_json json = wp_session_begin_json(session);

		wp_regions_put_json(&json, &view);
		wp_json_end(&json);
		return WP_EXIT_OK;
	}
	wp_session_print_notes(session);
	if (latencies->len)
		wp_regions_print(&session->term, &view, session->limit,
		                 argc > 1 || session->limit == UINT32_MAX ? UINT32_MAX : DEFAULT_PATHS);
	else
		wp_term_print(&session->term, WP_PLAIN, "No visit to a region lies inside the filters.\n");
	return WP_EXIT_OK;
}

WP_CLI_COMMAND(.name = "regions",
               .summary = "Show the latencies of the regions that a program marks", .order = 66,
               .run = run_regions);
