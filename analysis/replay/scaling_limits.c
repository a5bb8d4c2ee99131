#include "analysis/replay/scaling_limits.h"

#include "analysis/model/places.h"
#include "analysis/replay/graph.h"
#include "analysis/replay/teams.h"

/* With its CPUs this busy, nothing but the amount of work limits a run. */
#define BUSY_SHARE 0.8
/* A time that may be this much shorter says little of what limits the program. */
#define UNKNOWN_SHARE 0.25
/* A task or a chunk is a long one if it has this many times the work of the usual one. */
#define LONG_FACTOR 2

/* The mean length of a loop's recorded chunks, or of the other tasks of a pool. */
static double usual_length(const struct wp_model *model, const struct wp_task *task,
                           double *by_pool)
{
	double total = 0;
	for (uint32_t i = 0; task->schedule && i < task->n_stretches; i++)
		total += (double)(model->stretches.at[task->first_stretch + i].end -
		                  model->stretches.at[task->first_stretch + i].start);
	return task->schedule ? total / MAX(task->n_stretches, 1) : by_pool[task->pool];
}

static double *mean_task_lengths(const struct wp_model *model)
{
	double *means = g_new0(double, model->pools.n);
	g_autofree double *counts = g_new0(double, model->pools.n);
	WP_EACH (stretch, model->stretches) {
		const struct wp_task *task = &model->tasks.at[stretch->task];
		means[task->pool] += (double)(stretch->end - stretch->start);
		counts[task->pool] +=
			task->schedule || stretch == &model->stretches.at[task->first_stretch];
	}
	for (size_t pool = 0; pool < model->pools.n; pool++)
		means[pool] /= MAX(counts[pool], 1);
	return means;
}

/* The time of the path's stay in the task of node `at`, from there backwards. */
static uint64_t stay_length(const struct wp_trace *trace, uint32_t at)
{
	uint64_t ns = 0;
	for (uint32_t task = trace->at[at].task; at && trace->at[at].task == task;
	     at = trace->at[at].previous)
		ns += trace->at[at].ns;
	return ns;
}

static bool has_block_for_each(const struct wp_model *model, const struct wp_task *loop,
                               uint32_t workers)
{
	uint64_t iterations = 0;
	for (uint32_t i = 0; i < loop->n_stretches && loop->schedule == WP_SCHEDULE_STATIC; i++)
		iterations += model->stretches.at[loop->first_stretch + i].iterations;
	return model->pools.at[loop->pool].resizable && iterations / MAX(loop->chunk, 1) >= workers;
}

static enum wp_scaling_limit limit_at(const struct wp_model *model,
                                      const struct wp_trace_node *node, bool long_task,
                                      uint32_t workers)
{
	const struct wp_task *task = &model->tasks.at[node->task];
	const struct wp_pool *pool = &model->pools.at[task->pool];
	if (node->limit != WP_SCALING_LIMIT_COUNT)
		return node->limit;
	if (node->kind == WP_LIMIT_WAIT)
		return WP_SCALING_WAITING;
	if (!task->pool)
		return WP_SCALING_SERIAL;
	if (!node->starving)
		return WP_SCALING_WORK;
	/* In an OpenMP phase without tasks, all but the loops is `single` and `master` blocks. */
	if (!task->schedule && pool->policy == WP_POLICY_QUEUE && pool->rule == WP_RULE_OBSERVED)
		return WP_SCALING_SERIAL;
	if (has_block_for_each(model, task, workers))
		return WP_SCALING_IMBALANCE;
	return long_task        ? WP_SCALING_LONGEST_TASK
	       : task->schedule ? WP_SCALING_FEW_CHUNKS
	                        : WP_SCALING_CHAIN;
}

enum wp_scaling_limit wp_find_scaling_limit(const struct wp_graph *graph,
                                            const struct wp_outcome *outcome, uint32_t *function)
{
	*function = 0;
	const struct wp_model *model = graph->model;
	double totals[WP_SCALING_LIMIT_COUNT] = {0};
	if (wp_outcome_work(outcome) >= BUSY_SHARE * (double)outcome->ns * outcome->cpus)
		return WP_SCALING_WORK;
	if (wp_unreplayed_gain(model, outcome->cpus) > UNKNOWN_SHARE * (double)outcome->ns)
		return WP_SCALING_KEPT_THREADS;

	uint32_t n_functions = graph->run->calls.n_functions, wanted = 0, last_task = 0;
	g_autofree double *means = mean_task_lengths(model);
	g_autofree double *by_function = g_new0(double, (size_t)WP_SCALING_LIMIT_COUNT *n_functions);
	bool build = wp_has_job_slots(model), long_task = false;
	for (uint32_t at = outcome->last_node; at; at = outcome->trace.at[at].previous) {
		const struct wp_trace_node *node = &outcome->trace.at[at];
		const struct wp_task *task = &model->tasks.at[node->task];
		if (node->kind == WP_LIMIT_LOCK || !node->resource)
			wanted = node->resource;
		if (node->task != last_task && node->starving)
			long_task = (double)stay_length(&outcome->trace, at) >
			            LONG_FACTOR * usual_length(model, task, means);
		last_task = node->starving ? node->task : 0;
		enum wp_scaling_limit limit = wanted  ? WP_SCALING_LOCK
		                              : build ? WP_SCALING_CHAIN
		                                      : limit_at(model, node, long_task, outcome->cpus);
		totals[limit] += (double)node->ns;
		by_function[(size_t)limit * n_functions + node->function] += (double)node->ns;
	}
	enum wp_scaling_limit found = WP_SCALING_WORK;
	totals[found] = 0;
	for (enum wp_scaling_limit limit = 0; limit < WP_SCALING_LIMIT_COUNT; limit++)
		found = totals[limit] > totals[found] ? limit : found;
	const double *ns = &by_function[(size_t)found * n_functions];
	for (uint32_t id = 0; found && !build && id < n_functions; id++)
		*function = ns[id] > ns[*function] ? id : *function;
	return found;
}

uint64_t wp_longest_lock_time(const struct wp_model *model)
{
	g_autofree uint64_t *held = g_new0(uint64_t, model->resources.n);
	g_autofree uint32_t *cursors = g_new0(uint32_t, model->run->n_threads);
	uint64_t longest = 0;
	WP_EACH (section, model->sections) {
		held[section->resource] +=
			wp_work_between(&model->run->threads[section->thread], section->start, section->end,
		                    &cursors[section->thread]);
		longest = MAX(longest, held[section->resource]);
	}
	return longest;
}
