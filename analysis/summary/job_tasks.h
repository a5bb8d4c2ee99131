/* The jobs of a build or of `xargs -P`: the model's tasks whose workers are job slots. */
#pragma once

#include "analysis/model/model.h"

/* The stretch in which a job's process ran. The task is one of a pool of job slots. */
static inline const struct wp_task_stretch *wp_job_process(const struct wp_model *model,
                                                           uint32_t task)
{
	const struct wp_task *job = &model->tasks.at[task];

	return &model->stretches.at[job->first_stretch + job->n_stretches - 1];
}

static inline bool wp_task_is_job(const struct wp_model *model, uint32_t task)
{
	const struct wp_task *job = &model->tasks.at[task];

	return job->pool && job->n_stretches && model->pools.at[job->pool].policy == WP_POLICY_JOBS;
}

/* The task of the longest job whose process began as one of the marked threads, or 0. */
uint32_t wp_longest_job_of(const struct wp_run *run, const bool *threads);
