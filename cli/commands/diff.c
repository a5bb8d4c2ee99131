/* wallprof diff */
#include <math.h>

#include "cli/session.h"
#include "views/json/diff.h"
#include "views/text/diff.h"

#define DEFAULT_LIMIT 10

static int judge(const struct wp_diff_view *view, double allowed)
{
	double slowdown = wp_diff_slowdown(view->diff);
	for (enum wp_side side = WP_OLD; side < WP_SIDES; side++)
		if (view->runs[side]->quality.truncated)
			return wp_cli_error(
				"%s was cut short, so its time is not the whole run's\nRecord it again.",
				view->files[side]);
	if (slowdown <= allowed)
		return WP_EXIT_OK;
	wp_cli_error("the new run is %.1f%% slower, and %g%% is allowed", slowdown, allowed);
	return WP_EXIT_SLOWER;
}

static int run_diff(int argc, char **argv)
{
	const char *allowed = NULL;
	double percent = 0;
	g_autoptr(GError) error = NULL;
	const struct wp_option options[] = {
		{"fail-if-slower", 0, "PERCENT", "Exit with 3 if NEW takes over PERCENT longer",
	     .text = &allowed},
		{0},
	};
	const struct wp_cli_usage usage = {
		.operands = "OLD [NEW]",
		.description =
			"Shows what changed between two recordings: wall time, parallelism, the critical "
			"path and the waits. Functions are matched by name, so the binaries may differ. NEW "
			"defaults to the file of -i.",
		.examples = "wallprof diff before.data after.data\n"
					"wallprof diff --fail-if-slower 5 baseline.data",
		.options = options,
		.rows = "functions",
		.default_limit = DEFAULT_LIMIT,
	};
	g_autoptr(WpSession) common = wp_session_new(&usage, &argc, &argv);
	if (argc < 2 || argc > 3)
		return wp_cli_usage_error("diff compares two recordings: give OLD and NEW");
	if (argc == 3 && wp_session_input_to_name(common))
		return wp_cli_usage_error("-i and the second operand both name NEW; choose one");
	if (allowed && !wp_cli_parse_percent("--fail-if-slower", allowed, INFINITY, &percent, &error))
		return wp_cli_fail(error);

	g_autoptr(WpSession) old = wp_session_new_like(common, argv[1]);
	g_autoptr(WpSession) new = wp_session_new_like(common, argv[2] ?: common->input);
	if (!wp_session_load(old, &error) || !wp_session_load(new, &error))
		return wp_cli_fail(error);
	const struct wp_diff_input inputs[WP_SIDES] = {{old->run, old->path, &old->filter},
	                                               {new->run, new->path, &new->filter}};
	g_autoptr(WpDiff) diff = wp_diff_new(inputs);
	const struct wp_diff_view view = {
		diff, {old->run, new->run}, {old->input, new->input}, new->selection};
	wp_progress_yield_to(stdout);
	if (common->json) {
		struct wp_json json = wp_json_begin(stdout);
		wp_diff_put_json(&json, &view);
		wp_json_end(&json);
	} else {
		wp_diff_print(&common->term, &view, common->limit);
	}
	return allowed ? judge(&view, percent) : WP_EXIT_OK;
}

WP_CLI_COMMAND(.name = "diff", .summary = "Compare two recordings", .order = 90, .run = run_diff);
