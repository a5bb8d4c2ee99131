#include "collector/study/runner.h"

#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "collector/launch/recorder.h"
#include "collector/os/machine.h"
#include "collector/os/system.h"
#include "collector/study/folder.h"
#include "collector/study/step.h"
#include "collector/study/thread_count.h"
#include "recording/topology.h"

/* From this exit status on, the recorder failed, the command did not start, or a signal ended it.
 */
#define FIRST_STATUS_OF_NO_RUN 125

struct runner {
	const struct wp_study_plan *plan;
	const char *folder;
	const char *wallprof;
	const struct wp_invoker *user; /* or NULL */
	struct wp_study_progress progress;
	double *took_ns;   /* by count: its last run with all around it, or 0 */
	uint32_t *missing; /* by count: runs */
	int signal;
};

void wp_study_outcome_clear(struct wp_study_outcome *outcome)
{
	g_free(outcome->folder);
	g_strfreev(outcome->recordings);
}

static bool is_recorded(const struct runner *runner, uint32_t threads, uint32_t run)
{
	g_autofree char *path = wp_study_path(runner->folder, threads, run, WP_STUDY_RECORDING);

	return g_file_test(path, G_FILE_TEST_EXISTS);
}

/* A count that has not run yet is taken to last as long as the nearest that has. */
static double time_left(const struct runner *runner)
{
	size_t count = runner->plan->counts.n, first = 0;
	double left = 0;

	while (first < count && runner->took_ns[first] == 0)
		first++;
	if (first == count)
		return -1;
	for (size_t i = 0, nearest = first; i < count; i++) {
		nearest = runner->took_ns[i] > 0 ? i : nearest;
		left += runner->missing[i] * runner->took_ns[nearest];
	}
	return left;
}

static char *describe_end(int wait_status)
{
	if (WIFSIGNALED(wait_status))
		return g_strdup_printf("was killed (%s)", g_strsignal(WTERMSIG(wait_status)));
	return g_strdup_printf("ended with status %d", WEXITSTATUS(wait_status));
}

static void explain_stop(const struct runner *runner, const struct wp_step *step, const char *what,
                         const struct wp_step_result *result, GError **error)
{
	const struct wp_study_progress *progress = &runner->progress;
	g_autofree char *end = describe_end(result->wait_status);
	g_autofree char *words = wp_step_last_words(step);
	g_autofree char *kept =
		g_strdup_printf("%s keeps %u of the %u runs. Give the same command again to resume.",
	                    runner->folder, progress->done, progress->total);

	if (result->signal)
		wp_fail(error, "the study was interrupted\n%s", kept);
	else
		wp_fail(error, "at %u thread%s, %s %s%s%s\n%s", progress->threads,
		        progress->threads == 1 ? "" : "s", what, end, *words ? ", after printing:\n" : "",
		        words, kept);
}

static bool is_success(const struct runner *runner, const struct wp_step *step, int wait_status)
{
	return !wait_status || (runner->plan->may_fail && step->is_recorder && WIFEXITED(wait_status) &&
	                        WEXITSTATUS(wait_status) < FIRST_STATUS_OF_NO_RUN);
}

/* `name` is put before the suffixes of its output files. */
static bool take_step(struct runner *runner, struct wp_step step, uint32_t run, const char *name,
                      const char *what, GError **error)
{
	uint32_t threads = runner->progress.threads;
	g_autofree char *stem = wp_study_path(runner->folder, threads, run, name);
	g_autofree char *out = g_strconcat(stem, ".out", NULL), *err = g_strconcat(stem, ".err", NULL);
	g_auto(GStrv) environment =
		wp_environment_for_threads(wp_counts_ranks(runner->plan->command) ? 1 : threads);
	struct wp_step_result result;

	step.environment = environment;
	step.out = out;
	step.err = err;
	step.user = runner->user;
	if (!wp_step_run(&step, &result, error))
		return false;
	runner->signal = result.signal;
	if (result.signal || !is_success(runner, &step, result.wait_status)) {
		explain_stop(runner, &step, what, &result, error);
		return false;
	}
	wp_step_trim_output(&step);
	return true;
}

static bool prepare(struct runner *runner, uint32_t run, GError **error)
{
	if (!runner->plan->prepare)
		return true;

	g_autofree char *line = wp_fill_in_threads(runner->plan->prepare, runner->progress.threads);

	return take_step(runner, (struct wp_step){.arguments = (char *[]){"/bin/sh", "-c", line, NULL}},
	                 run, ".prepare", "the command of --prepare", error);
}

static char *choose_cpus(uint32_t threads)
{
	struct wp_cpulist allowed;

	wp_machine_allowed_cpus(0, &allowed);

	g_autofree char *text = wp_machine_topology(&allowed);
	g_auto(wp_topology) topology = wp_topology_parse(text, &allowed);
	struct wp_cpulist chosen = wp_topology_choose(&topology, threads);

	return wp_cpulist_format(&chosen);
}

static char **recorder_arguments(const struct runner *runner, const char *output)
{
	static const char confine[] = "--" WP_CONFINE_OPTION;
	g_autoptr(GStrvBuilder) words = g_strv_builder_new();
	g_autofree char *cpus = choose_cpus(runner->progress.threads);

	wp_add_words(words, (const char *[]){runner->wallprof, "record", "--quiet", "--output", output,
	                                     confine, cpus, NULL});
	wp_add_words(words, (const char *const *)runner->plan->record_options);
	g_strv_builder_add(words, "--");
	for (char *const *word = runner->plan->command; *word; word++) {
		g_autofree char *filled = wp_fill_in_threads(*word, runner->progress.threads);

		g_strv_builder_add(words, filled);
	}
	return g_strv_builder_end(words);
}

static bool record(struct runner *runner, uint32_t run, GError **error)
{
	uint32_t threads = runner->progress.threads;
	g_autofree char *unfinished = wp_study_path(runner->folder, threads, run, ".unfinished");
	g_autofree char *finished = wp_study_path(runner->folder, threads, run, WP_STUDY_RECORDING);
	g_auto(GStrv) arguments = recorder_arguments(runner, unfinished);

	unlink(unfinished);
	return take_step(runner, (struct wp_step){.arguments = arguments, .is_recorder = true}, run, "",
	                 "the command", error) &&
	       (rename(unfinished, finished) == 0 || wp_fail_errno(error, "cannot write %s", finished));
}

static void report(struct runner *runner, const struct wp_study_observer *observer,
                   uint32_t threads)
{
	runner->progress.threads = threads;
	runner->progress.left_ns = time_left(runner);
	observer->progress(&runner->progress, observer->context);
}

static bool run_missing(struct runner *runner, const struct wp_study_observer *observer,
                        GError **error)
{
	const struct wp_study_plan *plan = runner->plan;

	for (uint32_t run = 1; run <= plan->runs; run++)
		for (size_t i = 0; i < plan->counts.n; i++) {
			int64_t began_us = g_get_monotonic_time();

			if (is_recorded(runner, plan->counts.at[i], run))
				continue;
			report(runner, observer, plan->counts.at[i]);
			if (!prepare(runner, run, error) || !record(runner, run, error))
				return false;
			runner->took_ns[i] = 1e3 * (double)(g_get_monotonic_time() - began_us);
			runner->missing[i]--;
			runner->progress.done++;
		}
	report(runner, observer, 0);
	return true;
}

/* Returns the paths of all the plan's recordings. */
static char **take_stock(struct runner *runner)
{
	const struct wp_study_plan *plan = runner->plan;
	g_autoptr(GStrvBuilder) paths = g_strv_builder_new();

	for (size_t i = 0; i < plan->counts.n; i++)
		for (uint32_t run = 1; run <= plan->runs; run++) {
			g_autofree char *path =
				wp_study_path(runner->folder, plan->counts.at[i], run, WP_STUDY_RECORDING);
			bool there = is_recorded(runner, plan->counts.at[i], run);

			g_strv_builder_add(paths, path);
			runner->missing[i] += !there;
			runner->progress.resumed += there;
			runner->progress.total++;
		}
	runner->progress.done = runner->progress.resumed;
	return g_strv_builder_end(paths);
}

bool wp_study_run(const struct wp_study_plan *plan, const struct wp_study_observer *observer,
                  struct wp_study_outcome *outcome, GError **error)
{
	g_autofree char *wallprof = g_file_read_link("/proc/self/exe", error);
	struct wp_invoker user;
	bool behind_sudo = wp_invoker_behind_sudo(&user);

	if (!wallprof || (behind_sudo && !wp_invoker_act_as(&user, error)))
		return false;

	g_autoptr(WpOpenStudy) study = wp_study_open(plan, error);

	if (!study)
		return false;

	g_autofree double *took_ns = g_new0(double, plan->counts.n);
	g_autofree uint32_t *missing = g_new0(uint32_t, plan->counts.n);
	struct runner runner = {.plan = plan,
	                        .folder = study->folder,
	                        .wallprof = wallprof,
	                        .user = behind_sudo ? &user : NULL,
	                        .progress = {.folder = study->folder},
	                        .took_ns = took_ns,
	                        .missing = missing};

	outcome->folder = g_strdup(study->folder);
	outcome->recordings = take_stock(&runner);
	study->manifest.finished = run_missing(&runner, observer, error);
	outcome->signal = runner.signal;
	return study->manifest.finished &&
	       wp_study_manifest_write(study->folder, &study->manifest, error);
}
