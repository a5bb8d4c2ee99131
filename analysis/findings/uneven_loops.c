/* Load imbalance in OpenMP loops whose iterations the hooks counted. Such a loop can be replayed
 * under another schedule, with what handing out its chunks costs, so its remedy is that clause. */
#include <math.h>

#include "analysis/findings/searches.h"

/* A chunk of this length costs under 2% to hand out, even where many threads share the counter. */
#define CHUNK_NS 50000
/* With fewer chunks than this for each thread, the last ones leave an imbalance of their own. */
#define MIN_CHUNKS_PER_THREAD 16

/* The calls of one loop. */
struct loop {
	double calls, iterations, threads;
	double work;               /* of all threads */
	double longest;            /* of each call's busiest thread */
	double mean;               /* of each call's threads */
	enum wp_schedule schedule; /* of its last call */
};

/* `ns` is by thread, and all zeros before and after. */
static void add_call(const struct wp_survey *survey, const struct wp_task *task, double *ns,
                     struct loop *loop)
{
	const struct wp_model *model = survey->graph->model;
	const struct wp_task_stretch *first = &model->stretches.at[task->first_stretch];
	const struct wp_task_stretch *end = first + task->n_stretches;
	double work = 0, longest = 0;

	if (!wp_survey_covers(survey, first->thread, first->start, first->end))
		return;
	for (const struct wp_task_stretch *stretch = first; stretch < end; stretch++) {
		ns[stretch->thread] += (double)(stretch->end - stretch->start);
		work += (double)(stretch->end - stretch->start);
		longest = MAX(longest, ns[stretch->thread]);
		loop->iterations += (double)stretch->iterations;
	}
	for (const struct wp_task_stretch *stretch = first; stretch < end; stretch++)
		ns[stretch->thread] = 0;
	loop->calls++;
	loop->threads += model->pools.at[task->pool].size;
	loop->work += work;
	loop->longest += longest;
	loop->mean += work / model->pools.at[task->pool].size;
	loop->schedule = task->schedule;
}

static bool is_counted_loop(const struct wp_survey *survey, const struct wp_task *task)
{
	const bool *stacks = survey->filter->stacks;

	return task->schedule && task->counted && task->site && task->n_stretches &&
	       (!stacks || stacks[task->site]);
}

/* A power of two, so that it stays the same from one recording to the next. */
static uint64_t choose_chunk(const struct loop *loop)
{
	double cheap = CHUNK_NS * loop->iterations / MAX(loop->work, 1);
	double even = loop->iterations / loop->threads / MIN_CHUNKS_PER_THREAD;

	return (uint64_t)exp2(floor(log2(MAX(MIN(cheap, even), 1))));
}

static void try_dynamic(struct wp_survey *survey, uint32_t site, const struct loop *loop)
{
	g_autofree char *argument = NULL;
	g_autofree bool *sites = wp_nodes_of_place(&survey->run->calls, site, &argument);
	uint64_t chunk = choose_chunk(loop);
	g_autofree char *schedule =
		chunk > 1 ? g_strdup_printf("dynamic,%" G_GUINT64_FORMAT, chunk) : g_strdup("dynamic");
	g_autoptr(WpScenario) remedy = wp_scenario_new(survey->run);

	wp_scenario_set_schedule(remedy, sites, WP_SCHEDULE_DYNAMIC, chunk, schedule);
	struct wp_finding *finding =
		wp_try_remedy(survey, WP_FINDING_IMBALANCE, site, loop->longest - loop->mean, remedy);
	if (!finding)
		return;
	g_autofree char *name = wp_own_name(survey->own, finding->function);

	finding->title = g_strdup_printf("Load imbalance in %s", name);
	finding->evidence = g_strdup_printf(
		"This loop has a %s schedule and %.0f iterations a call. Its busiest thread takes %.2f "
		"times the mean, and the others wait for it.",
		wp_schedule_names[loop->schedule], loop->iterations / loop->calls,
		loop->longest / loop->mean);
	finding->assumption = g_strdup_printf("with schedule(%s)", schedule);
	finding->advice = g_strdup_printf(
		"Give the loop schedule(%s), or set OMP_SCHEDULE=%s if it has schedule(runtime).", schedule,
		schedule);
	wp_finding_add_option(finding, "--schedule", "%s=%s", argument, schedule);

	const struct wp_model *model = survey->graph->model;
	WP_EACH (stretch, model->stretches)
		if (model->tasks.at[stretch->task].site == site)
			wp_survey_explain(survey, stretch->thread, stretch->start, stretch->end);
}

void wp_find_uneven_loops(struct wp_survey *survey)
{
	const struct wp_run *run = survey->run;
	if (!run->openmp)
		return;
	g_autofree struct loop *loops = g_new0(struct loop, run->calls.n_nodes);
	g_autofree double *excess = g_new(double, run->calls.n_nodes);
	g_autofree double *ns = g_new0(double, run->n_threads);

	WP_EACH (task, survey->graph->model->tasks)
		if (is_counted_loop(survey, task))
			add_call(survey, task, ns, &loops[task->site]);
	for (uint32_t id = 0; id < run->calls.n_nodes; id++)
		excess[id] = loops[id].longest - loops[id].mean;
	for (int i = 0; i < WP_MAX_CANDIDATES; i++) {
		uint32_t site = wp_index_of_max(excess, run->calls.n_nodes);

		if (excess[site] > survey->notable)
			try_dynamic(survey, site, &loops[site]);
		excess[site] = 0;
	}
}
