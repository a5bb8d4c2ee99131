#include "analysis/replay/scenario.h"

#include <math.h>

#include "analysis/infer/infer.h"
#include "analysis/model/places.h"

struct wp_scenario *wp_scenario_new(const struct wp_run *run)
{
	struct wp_scenario *scenario = g_new0(struct wp_scenario, 1);
	scenario->run = run;
	scenario->labels = g_ptr_array_new_with_free_func(g_free);
	return scenario;
}

void wp_scenario_free(struct wp_scenario *scenario)
{
	if (!scenario)
		return;
	g_free(scenario->stack_scale);
	for (enum wp_blend blend = 0; blend < WP_BLEND_COUNT; blend++)
		g_free(scenario->unblended[blend]);
	g_free(scenario->thread_scale);
	for (int reason = 0; reason < WP_REASON_COUNT; reason++)
		g_free(scenario->wait_scale[reason]);
	g_free(scenario->ways);
	g_free(scenario->balanced);
	g_free(scenario->schedules);
	g_free(scenario->overlapped);
	g_free(scenario->uncontended);
	g_ptr_array_unref(scenario->labels);
	g_free(scenario);
}

/* The marked nodes and all below them. The root's mark stands for "no stack" alone. */
static bool *with_callees(const struct wp_calls *calls, const bool *stacks)
{
	bool *chosen = g_memdup2(stacks, calls->n_nodes);
	for (uint32_t id = 1; id < calls->n_nodes; id++)
		chosen[id] |= calls->nodes[id].parent && chosen[calls->nodes[id].parent];
	return chosen;
}

/* `chosen` may be NULL, for all. */
static void divide(double **scale, uint32_t count, const bool *chosen, double factor)
{
	bool fresh = !*scale;
	if (fresh)
		*scale = g_new(double, count);
	for (uint32_t i = 0; i < count; i++)
		(*scale)[i] = (fresh ? 1 : (*scale)[i]) / (!chosen || chosen[i] ? factor : 1);
}

/* Changes are blended together, so that two of them give the same as one of both their stacks. */
static void speed_up_stacks(struct wp_scenario *scenario, const bool *chosen, double factor,
                            enum wp_blend kind)
{
	uint32_t count = scenario->run->calls.n_nodes;
	divide(&scenario->unblended[kind], count, chosen, factor);
	g_clear_pointer(&scenario->stack_scale, g_free);
	divide(&scenario->stack_scale, count, NULL, 1);
	for (enum wp_blend blend = 0; blend < WP_BLEND_COUNT; blend++) {
		g_autofree double *scales = g_memdup2(scenario->unblended[blend], count * sizeof(double));
		if (scales)
			wp_blend_scales(scenario->run, blend, scales);
		for (uint32_t id = 0; scales && id < count; id++)
			scenario->stack_scale[id] *= scales[id];
	}
}

void wp_scenario_speed_up(struct wp_scenario *scenario, const bool *stacks, double factor,
                          const char *label)
{
	g_autofree bool *chosen = with_callees(&scenario->run->calls, stacks);
	speed_up_stacks(scenario, chosen, factor, WP_BLEND_TASKS);
	g_ptr_array_add(scenario->labels, g_strdup(label));
}

void wp_scenario_speed_up_overhead(struct wp_scenario *scenario, const bool *stacks, double factor,
                                   const char *label)
{
	speed_up_stacks(scenario, stacks, factor, WP_BLEND_SHORT_PHASES);
	g_ptr_array_add(scenario->labels, g_strdup(label));
}

void wp_scenario_speed_up_barriers(struct wp_scenario *scenario, double factor)
{
	g_autofree bool *stackless = g_new0(bool, scenario->run->calls.n_nodes);
	stackless[0] = true;
	divide(&scenario->wait_scale[WP_REASON_BARRIER], scenario->run->calls.n_nodes, stackless,
	       factor);
}

void wp_scenario_speed_up_function(struct wp_scenario *scenario, uint32_t function, double factor)
{
	const struct wp_calls *calls = &scenario->run->calls;
	g_autofree bool *stacks = wp_nodes_of_function(calls, function);
	g_autofree char *label =
		g_strdup_printf("%s %gx faster", calls->functions[function].name, factor);
	wp_scenario_speed_up(scenario, stacks, factor, label);
}

void wp_scenario_speed_up_threads(struct wp_scenario *scenario, const bool *threads, double factor,
                                  const char *label)
{
	divide(&scenario->thread_scale, scenario->run->n_threads, threads, factor);
	g_ptr_array_add(scenario->labels, g_strdup(label));
}

void wp_scenario_shorten_waits(struct wp_scenario *scenario, enum wp_reason reason,
                               const bool *stacks, double factor, const char *label)
{
	g_autofree bool *chosen = stacks ? with_callees(&scenario->run->calls, stacks) : NULL;
	divide(&scenario->wait_scale[reason], scenario->run->calls.n_nodes, chosen, factor);
	g_ptr_array_add(scenario->labels, g_strdup(label));
}

void wp_scenario_parallelize(struct wp_scenario *scenario, const bool *stacks, uint32_t ways,
                             const char *label)
{
	const struct wp_calls *calls = &scenario->run->calls;
	g_autofree bool *chosen = with_callees(calls, stacks);
	if (!scenario->ways)
		scenario->ways = g_new0(uint32_t, calls->n_nodes);
	for (uint32_t id = 0; id < calls->n_nodes; id++)
		if (chosen[id])
			scenario->ways[id] = MAX(scenario->ways[id], ways);
	g_ptr_array_add(scenario->labels, g_strdup(label));
}

void wp_scenario_uncontend(struct wp_scenario *scenario, const struct wp_lock *lock)
{
	const struct wp_run *run = scenario->run;
	if (!scenario->uncontended)
		scenario->uncontended = g_new0(bool, run->tables->n_objects);
	scenario->uncontended[lock->object] = true;
	/* A wait that only spun names no object, and is known by its stack. */
	g_autofree bool *waiters = g_new0(bool, run->calls.n_nodes);
	for (uint32_t i = 0; i < lock->n_waiters; i++)
		waiters[run->calls.nodes[lock->waiters[i].stack].owner] = true;
	const struct wp_model *model = wp_model_of(run);
	for (uint32_t id = 1; id < run->n_threads; id++)
		WP_EACH (wait, model->waits[id])
			if (wait->cause == WP_WAIT_MODEL && wait->reason == WP_REASON_LOCK &&
			    waiters[run->calls.nodes[wait->stack].owner] && wait->id)
				scenario->uncontended[model->resources.at[wait->id].object] = true;
	g_autofree char *label = g_strdup_printf("no waiting for %s", lock->name);
	wp_scenario_shorten_waits(scenario, WP_REASON_LOCK, waiters, INFINITY, label);
}

void wp_scenario_balance(struct wp_scenario *scenario, const bool *stacks, const char *label)
{
	bool *chosen = with_callees(&scenario->run->calls, stacks);
	for (uint32_t id = 0; scenario->balanced && id < scenario->run->calls.n_nodes; id++)
		chosen[id] |= scenario->balanced[id];
	g_free(scenario->balanced);
	scenario->balanced = chosen;
	g_ptr_array_add(scenario->labels, g_strdup(label));
}

void wp_scenario_set_schedule(struct wp_scenario *scenario, const bool *stacks,
                              enum wp_schedule kind, uint64_t chunk, const char *label)
{
	const struct wp_calls *calls = &scenario->run->calls;
	g_autofree bool *chosen = with_callees(calls, stacks);
	if (!scenario->schedules)
		scenario->schedules = g_new0(struct wp_loop_schedule, calls->n_nodes);
	for (uint32_t id = 0; id < calls->n_nodes; id++)
		if (chosen[id])
			scenario->schedules[id] = (struct wp_loop_schedule){kind, chunk};
	g_ptr_array_add(scenario->labels, g_strdup(label));
}

void wp_scenario_set_threads(struct wp_scenario *scenario, uint32_t threads)
{
	scenario->threads = threads;
	g_ptr_array_add(scenario->labels,
	                g_strdup_printf("%u thread%s", threads, threads == 1 ? "" : "s"));
}

void wp_scenario_settle_pools(struct wp_scenario *scenario, bool shared)
{
	scenario->settled |= WP_RULE_BIT(WP_RULE_SHARED_QUEUE);
	*(shared ? &scenario->optimistic : &scenario->pessimistic) |= WP_RULE_BIT(WP_RULE_SHARED_QUEUE);
}

void wp_scenario_overlap(struct wp_scenario *scenario, const bool *stacks, const char *label)
{
	bool *chosen = with_callees(&scenario->run->calls, stacks);
	for (uint32_t id = 0; scenario->overlapped && id < scenario->run->calls.n_nodes; id++)
		chosen[id] |= scenario->overlapped[id];
	g_free(scenario->overlapped);
	scenario->overlapped = chosen;
	g_ptr_array_add(scenario->labels, g_strdup(label));
}

/* A launcher that told no graph starts its jobs in batches, and needs all of one before the next.
 */
void wp_scenario_start_first(struct wp_scenario *scenario, uint32_t task, const char *label)
{
	const struct wp_model *model = wp_model_of(scenario->run);
	const struct wp_task *job = &model->tasks.at[task];
	uint32_t launcher = model->stretches.at[job->first_stretch].thread, first = task;
	uint64_t batch_start = 0;
	WP_EACH (edge, model->edges)
		if (edge->rule == WP_RULE_JOB_SLOTS && edge->kind == WP_EDGE_EXIT &&
		    edge->belief == WP_CERTAIN && edge->to.thread == launcher &&
		    edge->to.time <= job->order)
			batch_start = MAX(batch_start, edge->to.time);
	while (model->tasks.at[first - 1].pool == job->pool &&
	       model->tasks.at[first - 1].order >= batch_start)
		first--;
	scenario->first_task = task;
	scenario->first_in_batch = model->pools.at[job->pool].rule == WP_RULE_JOB_SLOTS ? first : task;
	g_ptr_array_add(scenario->labels, g_strdup(label));
}

void wp_scenario_set_cpus(struct wp_scenario *scenario, uint32_t cpus)
{
	scenario->cpus = cpus;
	g_ptr_array_add(scenario->labels, g_strdup_printf("%u CPU%s", cpus, cpus == 1 ? "" : "s"));
}

void wp_scenario_set_jobs(struct wp_scenario *scenario, uint32_t jobs)
{
	scenario->jobs = jobs;
	g_ptr_array_add(scenario->labels,
	                g_strdup_printf("%u job%s at a time", jobs, jobs == 1 ? "" : "s"));
}

void wp_scenario_unpin(struct wp_scenario *scenario)
{
	scenario->unpinned = true;
	g_ptr_array_add(scenario->labels, g_strdup("no thread pinned"));
}

void wp_scenario_idle_machine(struct wp_scenario *scenario)
{
	scenario->idle_machine = true;
	g_ptr_array_add(scenario->labels, g_strdup("an otherwise idle machine"));
}
