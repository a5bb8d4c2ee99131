/* Job order: a long job gets its slot late, and then runs on while the other slots stand empty. */
#include "analysis/findings/searches.h"
#include "analysis/summary/job_tasks.h"
#include "base/sort.h"

/* Whether the model doubts a need of this job, or of one that started before it. */
static bool may_need_earlier_jobs(const struct wp_model *model, const struct wp_task_stretch *job)
{
	WP_EACH (edge, model->edges)
		if ((edge->rule == WP_RULE_JOB_SLOTS || edge->rule == WP_RULE_BUILD_STALL) &&
		    edge->belief == WP_UNLIKELY && edge->to.time <= job->start)
			return true;
	return false;
}

static void try_first(struct wp_survey *survey, uint32_t task, double alone_ns)
{
	const struct wp_run *run = survey->run;
	const struct wp_model *model = survey->graph->model;
	const struct wp_task_stretch *job = wp_job_process(model, task);
	g_autoptr(WpScenario) remedy = wp_scenario_new(run);

	wp_scenario_start_first(remedy, task, "first");
	struct wp_finding *finding = wp_try_remedy(survey, WP_FINDING_JOB_ORDER, 0, alone_ns, remedy);
	if (!finding)
		return;
	uint32_t earlier = 0;
	WP_EACH (other, model->tasks)
		earlier +=
			other->pool == model->tasks.at[task].pool && other->order < model->tasks.at[task].order;
	for (uint32_t id = job->thread; id < run->n_threads; id++) {
		uint32_t ancestor = id;

		while (ancestor > job->thread && run->threads[ancestor].creator < ancestor)
			ancestor = run->threads[ancestor].creator;
		if (ancestor == job->thread)
			wp_survey_explain(survey, id, job->start, job->end);
	}
	g_autofree char *command = wp_run_command_line(run, run->threads[job->thread].command);
	g_autofree char *brief = wp_short_command(run, run->threads[job->thread].command);
	bool cut = !g_str_equal(brief, command);
	bool guessed = may_need_earlier_jobs(model, job);

	finding->title = g_strdup_printf("A long job starts late: %s", brief);
	finding->evidence = g_strdup_printf(
		"It starts after %u other jobs, takes %.0f%% of the wall time, and runs on for %.0f%% "
		"while the other slots have nothing left.%s%s",
		earlier, wp_percent((double)(job->end - job->start), survey->wall),
		wp_percent(alone_ns, survey->wall), cut ? " Its command is: " : "", cut ? command : "");
	finding->assumption = g_strdup(guessed ? "if it started first and needs no earlier job's output"
	                                       : "if it started as soon as it could");
	finding->advice =
		g_strdup("Start the longest jobs first: list this one first in the input or among "
	             "the prerequisites. Or split it into several jobs.");
	if (guessed)
		finding->gain_low_ns = 0;
	wp_finding_add_option(finding, "--start-first", "%u", run->threads[job->thread].pid);
}

struct job_end {
	uint64_t time;
	uint32_t task;
};
WP_DEFINE_ARRAY(job_ends, struct job_end)

/* By task: the time before a job's end in which no other job of its pool ended or started. Such a
 * job is the last of its batch, or holds up all that follow it. */
static void add_tails(const struct wp_survey *survey, uint32_t pool, double *tails)
{
	const struct wp_model *model = survey->graph->model;
	g_auto(job_ends) events = {0};

	for (uint32_t task = 1; task < model->tasks.n; task++)
		if (model->tasks.at[task].pool == pool && wp_task_is_job(model, task)) {
			job_ends_add(&events, (struct job_end){wp_job_process(model, task)->start, 0});
			job_ends_add(&events, (struct job_end){wp_job_process(model, task)->end, task});
		}
	WP_SORT_BY(events, time);
	uint32_t running = 0;
	for (size_t i = 0; i < events.n; i++) {
		const struct job_end *event = &events.at[i];

		if (event->task && running == 1 &&
		    wp_survey_covers(survey, wp_job_process(model, event->task)->thread, event[-1].time,
		                     event->time))
			tails[event->task] = (double)(event->time - event[-1].time);
		running += event->task ? -1 : 1;
	}
}

void wp_find_job_order(struct wp_survey *survey)
{
	const struct wp_model *model = survey->graph->model;
	g_autofree double *tails = g_new0(double, model->tasks.n);

	/* Only a replay tells a late start from a chain of dependencies. */
	for (uint32_t pool = 1; survey->replays && pool < model->pools.n; pool++)
		if (model->pools.at[pool].policy == WP_POLICY_JOBS && model->pools.at[pool].size > 1)
			add_tails(survey, pool, tails);
	for (int i = 0; i < WP_MAX_CANDIDATES; i++) {
		uint32_t task = wp_index_of_max(tails, model->tasks.n);

		if (tails[task] > survey->notable)
			try_first(survey, task, tails[task]);
		tails[task] = 0;
	}
}
