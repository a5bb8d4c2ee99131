#include "analysis/model/builds.h"

void wp_builds_free(struct wp_builds *builds)
{
	WP_EACH (launcher, builds->launchers)
		wp_ids_clear(&launcher->targets);
	WP_EACH (target, builds->targets) {
		wp_ids_clear(&target->jobs);
		wp_needs_clear(&target->needs);
	}
	wp_launchers_clear(&builds->launchers);
	wp_targets_clear(&builds->targets);
	wp_jobs_clear(&builds->jobs);
	g_string_chunk_free(builds->names);
	g_free(builds->job_of);
	g_free(builds->launcher_of);
	g_free(builds);
}

const struct wp_job *wp_target_main_job(const struct wp_builds *builds,
                                        const struct wp_target *target)
{
	const struct wp_job *longest = &builds->jobs.at[target->jobs.at[0]];

	WP_EACH (id, target->jobs) {
		const struct wp_job *job = &builds->jobs.at[*id];

		if (job->end - job->start > longest->end - longest->start)
			longest = job;
	}
	return longest;
}

uint64_t wp_target_ready(const struct wp_builds *builds, const struct wp_target *target)
{
	uint64_t ready = builds->launchers.at[target->launcher].start;

	WP_EACH (need, target->needs)
		if (need->belief != WP_UNLIKELY)
			ready = MAX(ready, need->time);
	return ready;
}
