/* wallprof scale */
#include <math.h>

#include "analysis/load/calls/runtimes.h"
#include "analysis/scale/load.h"
#include "cli/memory_limit.h"
#include "cli/replacement.h"
#include "cli/running.h"
#include "cli/session.h"
#include "cli/study_options.h"
#include "collector/study/runner.h"
#include "collector/study/thread_count.h"
#include "recording/study_folder.h"
#include "views/export/scale_csv.h"
#include "views/export/scale_page.h"
#include "views/json/scale.h"
#include "views/text/scale.h"

#define SECOND_NS 1e9
#define MINUTE_NS (60 * SECOND_NS)

/* A line for each run, and no moving one: the recorder may ask for a password on the terminal. */
static void show_run(const struct wp_study_progress *progress, void *context G_GNUC_UNUSED)
{
	struct wp_term term = wp_term_for(stderr);

	if (progress->resumed == progress->total) {
		wp_cli_warning("%s has all %u runs already, so none was made again\n"
		               "To measure anew, name another folder with -o.",
		               progress->folder, progress->total);
		return;
	}
	if (progress->resumed && progress->done == progress->resumed)
		wp_term_print(&term, WP_PLAIN, "Resuming the study in %s, which has %u of its %u runs.\n",
		              progress->folder, progress->resumed, progress->total);
	if (!progress->threads) {
		wp_term_print(&term, WP_PLAIN, "The recordings and the command's output are in %s.\n\n",
		              progress->folder);
		return;
	}
	wp_term_print(&term, WP_PLAIN, "Run %u of %u: %u thread%s", progress->done + 1, progress->total,
	              progress->threads, progress->threads == 1 ? "" : "s");
	if (progress->left_ns >= 2 * MINUTE_NS)
		wp_term_print(&term, WP_DIM, " (about %.0f min left)", progress->left_ns / MINUTE_NS);
	else if (progress->left_ns >= 0)
		wp_term_print(&term, WP_DIM, " (about %.0f s left)", ceil(progress->left_ns / SECOND_NS));
	wp_term_print(&term, WP_PLAIN, "\n");
}

static bool run_study(const struct wp_study_options *options, struct wp_study_outcome *outcome,
                      GError **error)
{
	struct wp_study_plan plan;
	bool done = wp_study_options_plan(options, &plan, error);

	if (done && wp_counts_ranks(plan.command))
		fputs("{threads} counts ranks here, so each rank gets one thread.\n", stderr);
	done = done &&
	       wp_study_run(&plan, &(struct wp_study_observer){.progress = show_run}, outcome, error);
	wp_ids_clear(&plan.counts);
	return done;
}

static void show_reading(double done, void *context G_GNUC_UNUSED)
{
	wp_progress_share("Reading the recordings", done);
}

static void print(const struct wp_study_options *options, const struct wp_scale_view *view)
{
	struct wp_term term = wp_term_for(stdout);

	if (options->json) {
		struct wp_json json = wp_json_begin(stdout);

		wp_scale_put_json(&json, view);
		wp_json_end(&json);
	} else if (options->csv) {
		for (char **caveat = view->caveats; *caveat; caveat++)
			wp_cli_warning("%s", *caveat);
		wp_scale_write_csv(stdout, view);
	} else if (g_strcmp0(options->html, "-") != 0) {
		wp_scale_print(&term, view);
	}
}

static bool write_page(const struct wp_study_options *options, const struct wp_scale_view *view,
                       GError **error)
{
	g_autoptr(WpReplacement) file = wp_replacement_open(options->html, error);

	if (file)
		wp_scale_write_page(file->stream, view);
	return file && wp_replacement_commit(file, error);
}

static bool show(const struct wp_study_options *options, const struct wp_study *study,
                 struct wp_load_options load, GError **error)
{
	const struct wp_study_point *focus =
		options->at ? wp_study_point(study, options->at) : wp_study_focus(study);

	if (!focus || focus == study->points.at)
		return wp_study_options_reject_at(options, error);
	wp_progress("Replaying");
	load.progress = NULL;

	g_autoptr(WpStudyForecasts) forecasts =
		wp_study_forecasts_new(study, options->up_to, &load, error);

	if (!forecasts)
		return false;

	g_auto(WpScaleView) view = wp_scale_view_of(study, forecasts, focus, options->limit);

	wp_progress_end();
	print(options, &view);
	return !options->html || write_page(options, &view, error);
}

/* `recorded` is NULL for a study that was not run just now. */
static bool analyse(const struct wp_study_options *options, char *const *recorded, GError **error)
{
	g_auto(GStrv) runtimes = wp_cli_runtime_files(options->runtime_files);
	g_auto(wp_ids) counts = {0};

	if (!wp_limit_memory(error) || (!recorded && !wp_study_options_counts(options, &counts, error)))
		return false;

	const struct wp_study_source source = {
		.paths = recorded ?: options->paths,
		.counts = counts,
		.weak = options->weak,
		.may_fail = options->may_fail,
		.load = {.runtime_files = (const char *const *)runtimes,
	             .symbol_dirs = (const char *const *)options->symbol_dirs,
	             .progress = show_reading},
	};
	g_autoptr(WpStudy) study = wp_study_load(&source, error);

	return study && show(options, study, source.load, error);
}

/* A mistake that shows only after hours of runs would be a poor one. */
static bool check_files(const struct wp_study_options *options, GError **error)
{
	if (options->html && g_str_has_suffix(options->html, WP_STUDY_RECORDING))
		return wp_cli_reject(error,
		                     "--html takes the page to write, and %s is named as a recording\n"
		                     "Give a name such as study.html.",
		                     options->html);

	g_autoptr(WpRuntimes) runtimes =
		wp_runtimes_new((const char *const *)options->runtime_files, error);

	return runtimes && wp_cli_check_directories("--symbols", options->symbol_dirs, error);
}

static int run_scale(int argc, char **argv)
{
	g_auto(WpStudyOptions) options = {0};
	g_auto(WpStudyOutcome) outcome = {0};
	g_autoptr(GError) error = NULL;

	if (!wp_study_options_parse(&options, argc, argv, &error) || !check_files(&options, &error))
		return wp_cli_fail(error);
	if (options.command && !run_study(&options, &outcome, &error)) {
		int status = wp_cli_fail(error);

		return outcome.signal ? wp_cli_pass_on_status(outcome.signal, true) : status;
	}
	return analyse(&options, outcome.recordings, &error) ? WP_EXIT_OK : wp_cli_fail(error);
}

WP_CLI_COMMAND(.name = "scale", .summary = "Measure why more threads do not help", .order = 55,
               .run = run_scale);
