#include "analysis/infer/builds/builds.h"

#include "analysis/infer/builds/passes.h"

struct wp_builds *wp_builds_new(const struct wp_run *run)
{
	struct wp_builds *builds = g_new(struct wp_builds, 1);

	*builds = (struct wp_builds){.run = run,
	                             .names = g_string_chunk_new(0),
	                             .job_of = g_new0(uint32_t, run->n_threads),
	                             .launcher_of = g_new0(uint32_t, run->n_threads)};
	wp_launchers_add(&builds->launchers, (struct wp_launcher){0});
	wp_targets_add(&builds->targets, (struct wp_target){0});
	wp_jobs_add(&builds->jobs, (struct wp_job){0});
	wp_find_jobs(builds);
	wp_find_targets(builds);
	wp_infer_needs(builds);
	return builds;
}
