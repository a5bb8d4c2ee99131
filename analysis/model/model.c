#include "analysis/model/model.h"

#include "base/search.h"

const char *const wp_schedule_names[] = {"", "static", "dynamic", "guided"};

struct wp_model *wp_model_new(const struct wp_run *run)
{
	struct wp_model *model = g_new(struct wp_model, 1);
	*model = (struct wp_model){
		.run = run,
		.waits = g_new0(struct wp_waits, run->n_threads),
		.cpus = run->cpus,
		.cpu_set_of = g_new0(uint32_t, run->tables->n_strings),
		.idle_cpus = g_new0(struct wp_times, run->n_threads),
	};
	wp_model_add_pool(model, (struct wp_pool){0});
	wp_model_add_task(model, (struct wp_task){0});
	wp_model_add_resource(model, (struct wp_resource){0});
	wp_ids_add(&model->cpu_sets, UINT32_MAX);
	return model;
}

void wp_model_free(struct wp_model *model)
{
	if (!model)
		return;
	wp_waits_free_each(model->waits, model->run->n_threads);
	wp_edges_clear(&model->edges);
	wp_resources_clear(&model->resources);
	wp_sections_clear(&model->sections);
	wp_task_table_clear(&model->tasks);
	wp_stretches_clear(&model->stretches);
	wp_pools_clear(&model->pools);
	wp_workers_clear(&model->workers);
	wp_summeds_clear(&model->summed);
	wp_summed_works_clear(&model->summed_works);
	wp_summed_members_clear(&model->summed_members);
	wp_loads_clear(&model->loads);
	wp_ids_clear(&model->cpu_sets);
	g_free(model->cpu_set_of);
	wp_times_free_each(model->idle_cpus, model->run->n_threads);
	g_free(model);
}

uint32_t wp_model_add_pool(struct wp_model *model, struct wp_pool pool)
{
	wp_pools_add(&model->pools, pool);
	return model->pools.n - 1;
}

uint32_t wp_model_add_task(struct wp_model *model, struct wp_task task)
{
	task.first_stretch = model->stretches.n;
	task.n_stretches = 0;
	wp_task_table_add(&model->tasks, task);
	return model->tasks.n - 1;
}

uint32_t wp_model_add_resource(struct wp_model *model, struct wp_resource resource)
{
	wp_resources_add(&model->resources, resource);
	return model->resources.n - 1;
}

void wp_model_add_stretch(struct wp_model *model, struct wp_task_stretch stretch)
{
	stretch.task = model->tasks.n - 1;
	WP_LAST(model->tasks).n_stretches++;
	wp_stretches_add(&model->stretches, stretch);
}

struct wp_point wp_task_start(const struct wp_model *model, uint32_t id)
{
	const struct wp_task *task = &model->tasks.at[id];
	struct wp_point start = {.time = task->order, .task = id};
	for (uint32_t i = 0; i < task->n_stretches; i++) {
		const struct wp_task_stretch *stretch = &model->stretches.at[task->first_stretch + i];
		if (i == 0 || stretch->start < start.time)
			start = (struct wp_point){stretch->start, stretch->thread, id};
	}
	return start;
}

struct wp_point wp_task_end(const struct wp_model *model, uint32_t id)
{
	const struct wp_task *task = &model->tasks.at[id];
	struct wp_point end = {.time = task->order, .task = id};
	for (uint32_t i = 0; i < task->n_stretches; i++) {
		const struct wp_task_stretch *stretch = &model->stretches.at[task->first_stretch + i];
		if (i == 0 || stretch->end >= end.time)
			end = (struct wp_point){stretch->end, stretch->thread, id};
	}
	return end;
}

struct wp_wait *wp_wait_from(const struct wp_model *model, uint32_t thread, uint64_t time)
{
	const struct wp_waits *waits = &model->waits[thread];
	size_t over = WP_COUNT_BEFORE(i, waits->n, waits->at[i].until < time);
	return over < waits->n ? &waits->at[over] : NULL;
}

bool wp_cpu_was_idle(const struct wp_model *model, uint32_t thread, uint64_t time)
{
	const struct wp_times *changes = &model->idle_cpus[thread];
	return WP_COUNT_BEFORE(i, changes->n, changes->at[i] < time) % 2;
}
