/* wallprof what-if */
#include "analysis/scale/inflated_run.h"
#include "cli/changes.h"
#include "cli/session.h"
#include "views/json/advice.h"
#include "views/json/inferences.h"
#include "views/text/advice.h"
#include "views/text/inferences.h"

/* `reliances` may be NULL. */
static void show(const struct wp_session *session, const struct wp_prediction *prediction,
                 const struct wp_reliances *reliances)
{
	if (session->json) {
		struct wp_json json = wp_session_begin_json(session);
		wp_json_put_all(&json, wp_prediction_json(session->run, prediction));
		if (reliances)
			wp_json_put(&json, "inferences", wp_reliances_json(reliances));
		wp_json_end(&json);
	} else {
		wp_session_print_notes(session);
		wp_prediction_print(&session->term, session->run, prediction);
		if (reliances)
			wp_reliances_print(&session->term, reliances);
	}
}

static int run_what_if(int argc, char **argv)
{
	g_auto(WpChangeOptions) changes = {0};
	bool explain = false;
	const struct wp_option options[] = {
		{"speedup", 0, "TARGET=FACTOR", "Make TARGET faster by FACTOR", .list = &changes.speedups},
		{"parallelize", 0, "FUNC=N", "Split a function's work among N threads",
	     .list = &changes.parallelized},
		{"schedule", 0, "PLACE=KIND[,CHUNK]", "Give an OpenMP loop another schedule",
	     .list = &changes.schedules},
		{"balance", 0, "PLACE", "Even out the work ahead of a barrier, region or join",
	     .list = &changes.balanced},
		{"overlap", 0, "PLACE", "Let no rank wait for a message there",
	     .list = &changes.overlapped},
		{"start-first", 0, "PROCESS", "Give that job of a build the first slot",
	     .text = &changes.first_job},
		{"uncontend", 0, "LOCK", "Let nobody wait for a lock", .list = &changes.uncontended},
		{"threads", 0, "N", "Give each pool N threads, on N CPUs", .count = &changes.threads,
	     .least = 1, .most = WP_MAX_CPUS},
		{"cpus", 0, "N", "Run on N CPUs", .count = &changes.cpus, .least = 1, .most = WP_MAX_CPUS},
		{"jobs", 'j', "N", "Give a build N job slots", .count = &changes.jobs, .least = 1,
	     .most = WP_MAX_JOBS},
		{"unpin", 0, NULL, "Let every thread run on every CPU", .flag = &changes.unpin},
		{"idle-machine", 0, NULL, "Let no other program take a CPU", .flag = &changes.idle},
		{"pools", 0, "HOW", "Take inferred pools' work as shared or separate",
	     .text = &changes.pools},
		{"explain", 0, NULL, "Show the inferences that the prediction rests on", .flag = &explain},
		{0},
	};
	const struct wp_cli_usage usage = {
		.description =
			"Predicts how long the run would take after some changes, by replaying it. A TARGET "
			"is a function, FILE:LINE, module:NAME, region:NAME, thread:NAME, process:NAME, "
			"overhead:KIND[:PLACE] with a kind such as runtime or fault, or "
			"wait:KIND[:FUNC] with a kind such as disk or timer. A PLACE is a function or "
			"FILE:LINE. "
			"Changes combine, "
			"and filters confine --speedup, --parallelize and --balance to a part of the run.",
		.examples = "wallprof what-if --speedup load_input=2\n"
					"wallprof what-if --speedup wait:disk=10 --speedup solve.c:120=1.5\n"
					"wallprof what-if --parallelize load_input=8 --cpus 8\n"
					"wallprof what-if --threads 64 --explain\n"
					"wallprof what-if --jobs 16 --cpus 16",
		.options = options,
		.takes_study = true,
	};
	g_autoptr(WpSession) session = wp_session_new(&usage, &argc, &argv);
	g_autoptr(GError) error = NULL;
	if (!wp_change_options_check(&changes, &error) || !wp_session_load(session, &error))
		return wp_cli_fail(error);
	g_autoptr(WpScenario) scenario =
		wp_change_options_resolve(&changes, session->run, session->path, &error);
	if (!scenario)
		return wp_cli_fail(error);

	if (session->selection && session->inflated)
		return wp_cli_usage_error("--study applies to the whole run, so leave out %s",
		                          session->selection);
	if (session->selection && !changes.speedups && !changes.parallelized && !changes.balanced)
		wp_cli_warning(
			"%s has no effect here: filters confine --speedup, --parallelize and --balance%s",
			session->selection,
			session->filter.cpus ? "\nFor another number of CPUs, give --cpus N." : "");
	wp_progress("Replaying");
	g_auto(wp_reliances) reliances = {0};
	struct wp_reliances *wanted = explain ? &reliances : NULL;
	g_autoptr(WpPrediction) prediction =
		session->inflated
			? wp_predict_inflated(session->inflated, session->path, scenario, wanted, &error)
			: wp_predict_once(session->path, session->selection ? &session->filter : NULL, scenario,
	                          wanted, &error);
	if (!prediction)
		return wp_cli_fail(error);
	show(session, prediction, wanted);
	return WP_EXIT_OK;
}

WP_CLI_COMMAND(.name = "what-if", .summary = "Predict what a change would gain", .order = 50,
               .run = run_what_if);
