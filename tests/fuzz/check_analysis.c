/* Checks a run, its path and its weights, and then tries two groups of the other analyses. */
#include "tests/fuzz/fuzz.h"

#include <math.h>

#include "analysis/explore/narrow.h"
#include "analysis/profile/select.h"
#include "tests/fuzz/trial.h"
#include "tests/support/promises.h"

static void follow_level(uint64_t start, uint64_t end, uint32_t level, void *context)
{
	uint64_t *reached = context;

	g_assert(start == *reached && end >= start && level < INT32_MAX);
	*reached = end;
}

static void check_weights(const struct wp_run *run, const struct wp_path *path)
{
	g_autoptr(WpProfile) profile = wp_profile_new(run, path, NULL);
	double wall = (double)run->wall;
	uint64_t reached = 0;

	g_assert(fabs(profile->total[0].wall - wall) <= 1 + 1e-6 * wall);
	g_assert(fabs(profile->total[0].path - wall) <= 1 + 1e-6 * wall);
	wp_levels_visit(run, 0, run->wall, follow_level, &reached);
	g_assert(reached == run->wall);
}

static struct wp_filter choose_filter(const struct wp_trial *trial)
{
	const struct wp_run *run = trial->run;
	g_autofree bool *functions = wp_choose_mask(trial, run->calls.n_functions);
	struct wp_filter filter = {0};

	if (wp_choose(trial, 2)) {
		filter.from = wp_choose(trial, run->wall);
		filter.to = filter.from + 1 + wp_choose(trial, run->wall - filter.from);
	}
	if (!wp_choose(trial, 4))
		filter.min_level = filter.max_level = wp_choose(trial, 3), filter.limit_level = true;
	if (!wp_choose(trial, 4))
		filter.threads = wp_choose_mask(trial, run->n_threads);
	if (!wp_choose(trial, 4))
		filter.stacks = wp_select_through(&run->calls, functions);
	else if (!wp_choose(trial, 4))
		filter.fold = wp_select_fold(&run->calls, functions);
	if (!filter.stacks && !wp_choose(trial, 8))
		filter.stacks = wp_select_ending(&run->calls, functions, filter.fold);
	return filter;
}

/* As the viewer does. Releases `base`. */
static struct wp_filter narrow(const struct wp_trial *trial, struct wp_filter base)
{
	const struct wp_run *run = trial->run;
	struct wp_narrowing narrowing = {.thread = wp_choose(trial, run->n_threads),
	                                 .cpu = wp_choose(trial, 3)};

	if (wp_choose(trial, 2))
		narrowing.function = &run->calls.functions[wp_choose(trial, run->calls.n_functions)];

	struct wp_filter filter = wp_filter_narrow(run, &base, &narrowing);

	wp_filter_release(&base);
	return filter;
}

void wp_fuzz_check_analysis(GBytes *recording, const struct wp_run *run, GRand *choices)
{
	/* Replay is the most intricate, and has the most turns. */
	static void (*const groups[])(const struct wp_trial *) = {
		wp_try_profiles, wp_try_summaries, wp_try_navigation, wp_try_exports, wp_try_what_if,
		wp_try_what_if,  wp_try_what_if,   wp_try_advice,     wp_try_cluster, wp_try_sketches,
	};

	wp_check_run(run);
	g_strfreev(wp_run_caveats(run));
	g_autoptr(WpPath) path = wp_path_new(run);
	g_assert(path->end == run->wall);
	wp_check_path(run, path);
	check_weights(run, path);

	struct wp_trial trial = {recording, run, path, NULL, choices};
	struct wp_filter filter = choose_filter(&trial);
	if (!wp_choose(&trial, 4))
		filter = narrow(&trial, filter);
	trial.filter = run->wall && wp_choose(&trial, 2) ? &filter : NULL;
	/* Loading costs more than most groups do. */
	for (unsigned turn = 0; turn < 2; turn++)
		groups[wp_choose(&trial, G_N_ELEMENTS(groups))](&trial);
	wp_filter_release(&filter);
}
