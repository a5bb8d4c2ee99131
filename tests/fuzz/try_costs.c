/* The analyses behind report, annotate, critical-path, info, diff and view. */
#include "tests/fuzz/trial.h"

#include "analysis/explore/activity.h"
#include "analysis/explore/moment.h"
#include "analysis/explore/outline.h"
#include "analysis/summary/chain.h"
#include "analysis/summary/diff.h"
#include "analysis/summary/event_counts.h"
#include "analysis/summary/files.h"
#include "analysis/summary/latencies.h"
#include "analysis/summary/lines.h"
#include "analysis/summary/phases.h"
#include "analysis/summary/split.h"
#include "analysis/summary/thread_times.h"
#include "tests/support/promises.h"

#define COLUMNS 7

static void open_rows(const struct wp_outline *outline, struct wp_row *row, unsigned levels)
{
	const GPtrArray *children = wp_outline_children(outline, row);

	for (guint i = 0; i < children->len; i++)
		wp_contrast_name(wp_outline_contrast(outline, children->pdata[i]));
	for (guint i = 0; levels > 1 && i < MIN(children->len, 4); i++)
		open_rows(outline, children->pdata[i], levels - 1);
}

static void try_event_counts(const struct wp_trial *trial)
{
	struct wp_count_options options = {.key = wp_choose(trial, WP_COUNT_KEYS),
	                                   .innermost = wp_choose(trial, 2),
	                                   .only_faults = wp_choose(trial, 2)};
	g_autoptr(WpEventCounts) event_counts =
		wp_event_counts_new(trial->run, trial->path, trial->filter, options);
	const struct wp_figures *totals = event_counts->total->in;

	for (unsigned i = 0; i < event_counts->metrics->count; i++)
		g_assert(totals[WP_ON_PATH].amounts[i].samples <= totals[WP_OVERALL].amounts[i].samples);
	for (guint i = 0; i < event_counts->ratios->len; i++) {
		const struct wp_ratio *ratio = &g_array_index(event_counts->ratios, struct wp_ratio, i);

		g_assert(!(wp_event_counts_ratio(event_counts, &totals[WP_OVERALL], ratio) < 0));
	}
	g_assert(totals[WP_ON_PATH].waiting <= 1 + 1.000001 * (double)trial->run->wall);
	g_array_unref(wp_files_on_path(trial->run, trial->path, trial->filter, WP_REASON_NONE));
}

static void try_regions(const struct wp_run *run, const struct wp_profile *profile,
                        const struct wp_filter *filter)
{
	g_autoptr(GArray) latencies = wp_latencies_new(run, profile, filter);

	for (guint i = 0; i < latencies->len; i++) {
		const struct wp_latency *latency = &g_array_index(latencies, struct wp_latency, i);
		uint64_t sum = 0;

		g_assert(run->calls.functions[latency->function].region);
		if (!latency->slowest)
			continue;
		g_autoptr(GArray) delays = wp_visit_path_of(run, latency->slowest).delays;
		for (guint k = 0; k < delays->len; k++)
			sum += g_array_index(delays, struct wp_delay, k).ns;
		g_assert(sum == latency->max && latency->p50 <= latency->max);
	}
}

void wp_try_profiles(const struct wp_trial *trial)
{
	const struct wp_run *run = trial->run;
	const struct wp_filter *filter = trial->filter ? trial->filter : &(struct wp_filter){0};
	struct wp_order order = {.weight = wp_choose(trial, WP_WEIGHT_COUNT)};
	g_autoptr(WpProfile) profile = wp_profile_new(run, trial->path, trial->filter);
	g_autoptr(WpTree) tree = wp_tree_of_profile(&run->calls, filter->fold, profile);
	g_autoptr(WpOutline) outline =
		wp_outline_new(tree, wp_choose(trial, WP_OUTLINE_KIND_COUNT), order);
	g_autofree bool *functions = wp_choose_mask(trial, run->calls.n_functions);
	struct wp_cost total;

	open_rows(outline, outline->root, 3);
	wp_tree_find(tree, functions, order.weight, wp_choose(trial, 3));
	try_event_counts(trial);
	try_regions(run, profile, filter);
	g_array_unref(wp_lines_of(&run->calls, profile, functions, &total));
	g_assert(total.path <= 1 + 1.000001 * profile->total[0].path);
	g_ptr_array_unref(
		wp_split_costs(run, trial->path, filter, wp_choose(trial, WP_SPLIT_COUNT), order.weight));
}

void wp_try_summaries(const struct wp_trial *trial)
{
	const struct wp_run *run = trial->run;
	const struct wp_diff_input sides[] = {{run, trial->path, NULL},
	                                      {run, trial->path, trial->filter}};
	uint32_t most_steps = 4 + wp_choose(trial, 20);
	g_autoptr(GArray) chain = wp_chain_new(run, trial->path, trial->filter, most_steps);
	g_autoptr(WpPathBreakdown) breakdown = wp_path_breakdown_new(run, trial->path, trial->filter);
	g_autoptr(WpPhases) phases = wp_phases_new(run, trial->path);
	uint64_t reached = 0;

	g_assert(chain->len <= most_steps);
	g_assert(trial->filter ? breakdown->total_ns <= run->wall : breakdown->total_ns == run->wall);
	for (uint32_t i = 0; i < phases->n_phases; reached = phases->phases[i++].end)
		g_assert(phases->phases[i].start == reached);
	g_assert(reached == run->wall);
	g_assert(wp_thread_times_of(run, trial->path, trial->filter).threads < MAX(run->n_threads, 1));
	wp_diff_free(wp_diff_new(sides));
}

static void step_around(const struct wp_trial *trial, struct wp_moment moment)
{
	const struct wp_run *run = trial->run;

	for (unsigned steps = 0; steps < 8 && moment.thread && wp_moment_span(run, moment); steps++) {
		struct wp_stretch stretch = wp_moment_stretch(run, moment);
		g_autoptr(WpPath) path = wp_path_new_to(run, moment.thread, moment.time);

		g_assert(stretch.first <= stretch.last);
		wp_check_path(run, path);
		g_free(wp_run_command_line(run, wp_run_command_at(run, moment.thread, moment.time)));
		moment = wp_choose(trial, 2) ? wp_moment_of_waker(run, moment)
		                             : wp_moment_of_wait(run, moment, wp_choose(trial, 2));
	}
}

void wp_try_navigation(const struct wp_trial *trial)
{
	const struct wp_run *run = trial->run;

	if (!run->wall)
		return;
	g_autoptr(WpActivity) activity = wp_activity_new(run);
	struct wp_window window = {wp_choose(trial, run->wall), run->wall, COLUMNS};
	struct wp_moment moment = wp_moment_on_path(trial->path, window.from);
	struct wp_state_times slices[COLUMNS];
	struct wp_path_column probed;

	if (moment.thread)
		wp_activity_of_thread(activity, moment.thread, &window, slices);
	g_free(wp_activity_of_cpus(activity, &window));
	wp_path_probe(run, trial->path, &window, (int)wp_choose(trial, COLUMNS), &probed);
	step_around(trial, moment);
	step_around(trial, wp_moment_on_cpu(run, wp_choose(trial, 4), window.from));
}
