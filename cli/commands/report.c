/* wallprof report */
#include "views/json/report.h"
#include "cli/session.h"
#include "views/text/report.h"

enum {
	DEFAULT_LIMIT = 20
};

static const char *const sort_keys[] = {"self", "total", NULL};

static void show(struct wp_session *session, struct wp_report report, bool split)
{
	const struct wp_run *run = session->run;
	const struct wp_filter *filter = &session->filter;
	g_autoptr(WpTree) tree = wp_tree_of_run(run, session->path, filter);
	g_autoptr(GPtrArray) groups =
		split ? wp_split_costs(run, session->path, filter, report.split, report.order.weight)
			  : NULL;
	g_autofree struct wp_function_cycles *cycles = wp_function_cycles(run, session->path, filter);
	report.run = run;
	report.cycles = cycles;
	report.tree = tree;
	report.groups = groups;
	if (session->json) {
		struct wp_json json = wp_session_begin_json(session);
		wp_report_json(&json, &report);
		wp_json_end(&json);
	} else {
		wp_session_print_notes(session);
		wp_report_print(&session->term, &report);
	}
}

static int run_report(int argc, char **argv)
{
	int view = 0, weight = 0, by_total = 0, split = -1;
	const char *percent_limit = NULL;
	const struct wp_option options[] = {
		{"view", 0, "VIEW",
	     "flat (default), top-down, bottom-up, or callers for each function's callers and callees",
	     .choice = &view, .choices = wp_outline_names},
		{"weight", 'w', "WEIGHT", "wall (default), path, cpu or off-cpu", .choice = &weight,
	     .choices = wp_weight_names},
		{"sort", 's', "KEY", "self (default), or total, which includes callees",
	     .choice = &by_total, .choices = sort_keys},
		{"by", 0, "KIND", "Split by thread, process or module", .choice = &split,
	     .choices = wp_split_names},
		{"percent-limit", 0, "PERCENT",
	     "Leave smaller calls out of trees (default: 1; 0 with --json or --limit 0)",
	     .text = &percent_limit},
		{0},
	};
	const struct wp_cli_usage usage = {
		.reads_part = true,
		.description = "Shows each function's share of the wall time beside its share of the CPU "
					   "time, and marks where the two disagree. Each instant of wall time is split "
					   "among the threads that do useful work in it, or else goes to the wait on "
					   "the critical path.",
		.examples = "wallprof report\n"
					"wallprof report --view top-down --weight path\n"
					"wallprof report --parallelism ..1 --hide-module libc\n"
					"wallprof report --by thread --weight off-cpu --time 2s..3s",
		.options = options,
		.rows = "functions or groups",
		.default_limit = DEFAULT_LIMIT,
	};
	g_autoptr(WpSession) session = wp_session_new(&usage, &argc, &argv);
	g_autoptr(GError) error = NULL;
	double percent = session->json || session->limit == UINT32_MAX ? 0 : 1;
	if ((percent_limit &&
	     !wp_cli_parse_percent("--percent-limit", percent_limit, 100, &percent, &error)) ||
	    !wp_session_load(session, &error))
		return wp_cli_fail(error);
	struct wp_report report = {.view = view,
	                           .order = {.weight = weight, .by_total = by_total},
	                           .split = MAX(split, 0),
	                           .limit = session->limit,
	                           .min_share = percent / 100};
	show(session, report, split >= 0);
	return WP_EXIT_OK;
}

WP_CLI_COMMAND(.name = "report", .summary = "Show functions and call trees by wall and CPU time",
               .order = 40, .run = run_report);
