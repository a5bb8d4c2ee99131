#include "views/tui/jobs.h"

#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "analysis/profile/select.h"
#include "views/text/topics.h"

enum {
	NICENESS = 10,
	DETAILED_LOCKS = 3
};

struct wp_jobs {
	const struct wp_run *run;
	const struct wp_path *path;
	GThreadPool *workers, *discarded;
	GAsyncQueue *finished;
	struct wp_graph *graph; /* made once, by the first job that needs it */
	/* The same. They belong to the job of the topics, of which one runs at a time. */
	struct wp_scaling scaling;
	bool scaling_tried, has_scaling;
};

void wp_job_free(struct wp_job *job)
{
	if (!job)
		return;
	for (int kind = 0; kind < WP_OUTLINE_KIND_COUNT; kind++)
		wp_outline_free(job->outlines[kind]);
	wp_tree_free(job->tree);
	g_clear_pointer(&job->profile, wp_profile_free);
	g_clear_pointer(&job->locks, wp_locks_free);
	g_clear_pointer(&job->lock_uses, wp_lock_uses_free);
	g_clear_pointer(&job->phases, wp_phases_free);
	g_clear_pointer(&job->findings, wp_findings_free);
	g_clear_pointer(&job->prediction, wp_prediction_free);
	free(job->topics);
	g_clear_error(&job->error);
	wp_filter_release(&job->filter);
	g_free(job);
}

static const struct wp_graph *graph_of(struct wp_jobs *jobs)
{
	if (g_once_init_enter(&jobs->graph))
		g_once_init_leave(&jobs->graph, wp_graph_new(jobs->run));
	return jobs->graph;
}

/* NULL if the replay is refused. The tab of the findings gives the reason. */
static const struct wp_scaling *scaling_of(struct wp_jobs *jobs)
{
	if (!jobs->scaling_tried)
		jobs->has_scaling = wp_scaling_compute(graph_of(jobs), &jobs->scaling, NULL);
	jobs->scaling_tried = true;
	return jobs->has_scaling ? &jobs->scaling : NULL;
}

/* Lets the thread that draws go first. On Linux a priority belongs to one thread. */
static void lower_priority(void)
{
	setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, getpid()) + NICENESS);
}

static void print_topics(struct wp_jobs *jobs, struct wp_job *job)
{
	struct wp_topic_input input = {jobs->run, jobs->path, &job->filter, scaling_of(jobs),
	                               job->file};
	struct wp_term term = job->term;
	size_t size;
	term.out = open_memstream(&job->topics, &size);
	if (!term.out)
		return;
	wp_topics_print(&term, &input);
	fclose(term.out);
}

static void work(void *data, void *context)
{
	lower_priority();
	struct wp_job *job = data;
	struct wp_jobs *jobs = context;
	if (job->kind == WP_JOB_COSTS) {
		job->profile = wp_profile_new(jobs->run, jobs->path, &job->filter);
		job->tree = wp_tree_of_profile(&jobs->run->calls, job->filter.fold, job->profile);
		for (int kind = 0; kind < WP_OUTLINE_KIND_COUNT; kind++)
			job->outlines[kind] = wp_outline_new(job->tree, kind, job->order);
	} else if (job->kind == WP_JOB_LOCKS) {
		job->locks = wp_locks_new(jobs->run, jobs->path, &job->filter);
		job->lock_uses = wp_lock_uses_new(jobs->run, &job->filter, job->locks, DETAILED_LOCKS);
	} else if (job->kind == WP_JOB_PHASES) {
		job->phases = wp_phases_new(jobs->run, jobs->path);
	} else if (job->kind == WP_JOB_FINDINGS) {
		job->findings = wp_findings_new(graph_of(jobs), jobs->path, &job->filter, &job->error);
	} else if (job->kind == WP_JOB_TOPICS) {
		print_topics(jobs, job);
	} else {
		g_autoptr(WpScenario) scenario = wp_scenario_new(jobs->run);
		wp_scenario_speed_up_function(scenario, job->function, job->factor);
		job->prediction = wp_predict(graph_of(jobs), scenario, &job->error);
	}
	g_async_queue_push(jobs->finished, job);
}

static void discard(void *job, void *context G_GNUC_UNUSED)
{
	lower_priority();
	wp_job_free(job);
}

struct wp_jobs *wp_jobs_new(const struct wp_run *run, const struct wp_path *path)
{
	struct wp_jobs *jobs = g_new(struct wp_jobs, 1);
	*jobs = (struct wp_jobs){
		.run = run,
		.path = path,
		.workers = g_thread_pool_new(work, jobs, WP_JOB_KIND_COUNT, FALSE, NULL),
		.discarded = g_thread_pool_new(discard, NULL, 1, FALSE, NULL),
		.finished = g_async_queue_new(),
	};
	return jobs;
}

void wp_jobs_free(struct wp_jobs *jobs)
{
	g_thread_pool_free(jobs->workers, FALSE, TRUE);
	g_thread_pool_free(jobs->discarded, FALSE, TRUE);
	g_async_queue_unref(jobs->finished);
	g_clear_pointer(&jobs->graph, wp_graph_free);
	g_free(jobs);
}

void wp_jobs_start(struct wp_jobs *jobs, struct wp_job *job)
{
	g_thread_pool_push(jobs->workers, job, NULL);
}

struct wp_job *wp_jobs_collect(struct wp_jobs *jobs)
{
	return g_async_queue_try_pop(jobs->finished);
}

void wp_jobs_discard(struct wp_jobs *jobs, struct wp_job *job)
{
	if (job)
		g_thread_pool_push(jobs->discarded, job, NULL);
}
