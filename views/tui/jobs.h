/* Analyses that may take seconds, run on other threads so that keys are answered meanwhile. */
#pragma once

#include "analysis/explore/outline.h"
#include "analysis/findings/findings.h"
#include "analysis/summary/lock_use.h"
#include "analysis/summary/phases.h"
#include "views/format/term.h"

enum wp_job_kind {
	WP_JOB_COSTS,
	WP_JOB_LOCKS,
	WP_JOB_PHASES,
	WP_JOB_FINDINGS,
	WP_JOB_WHAT_IF,
	WP_JOB_TOPICS,
	WP_JOB_KIND_COUNT
};

/* A question and, once it is collected, its answer. It owns both. */
struct wp_job {
	enum wp_job_kind kind;
	unsigned version; /* the asker's own count of its questions */
	struct wp_filter filter;
	struct wp_order order;
	uint32_t function; /* to speed up by `factor` */
	double factor;
	struct wp_term term; /* how to print the topics; its `out` is not used */
	const char *file;    /* borrowed: as in struct wp_topic_input */

	struct wp_profile *profile;
	struct wp_tree *tree;
	struct wp_outline *outlines[WP_OUTLINE_KIND_COUNT];
	struct wp_locks *locks;
	struct wp_lock_uses *lock_uses;
	struct wp_phases *phases;
	struct wp_findings *findings;
	struct wp_prediction *prediction;
	char *topics; /* as they were printed; from malloc() */
	GError *error;
};

void wp_job_free(struct wp_job *job);

/* Borrows both. */
struct wp_jobs *wp_jobs_new(const struct wp_run *run, const struct wp_path *path);
/* Every job has been collected. */
void wp_jobs_free(struct wp_jobs *jobs);

void wp_jobs_start(struct wp_jobs *jobs, struct wp_job *job);
/* A finished job, or NULL. Does not wait. */
struct wp_job *wp_jobs_collect(struct wp_jobs *jobs);
/* Frees a job on another thread, since large trees take a while. */
void wp_jobs_discard(struct wp_jobs *jobs, struct wp_job *job);
