#include "analysis/summary/job_tasks.h"

#include "analysis/infer/infer.h"

uint32_t wp_longest_job_of(const struct wp_run *run, const bool *threads)
{
	const struct wp_model *model = wp_model_of(run);
	uint64_t most = 0;
	uint32_t longest = 0;

	for (uint32_t task = 1; task < model->tasks.n; task++) {
		const struct wp_task_stretch *job =
			wp_task_is_job(model, task) ? wp_job_process(model, task) : NULL;

		if (job && threads[job->thread] && job->end - job->start > most) {
			most = job->end - job->start;
			longest = task;
		}
	}
	return longest;
}
