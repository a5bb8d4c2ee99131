#include "analysis/replay/scaling.h"

#include "analysis/replay/batch.h"
#include "analysis/replay/serial_loads.h"
#include "analysis/replay/twins.h"

#define MOST_CPUS 256
/* Bounds on a time that are within this share of each other stand in for its replay. */
#define TIGHT_BOUNDS 0.02

const char *wp_scaling_limit_name(enum wp_scaling_limit limit)
{
	static const char *const names[WP_SCALING_LIMIT_COUNT] = {
		[WP_SCALING_WORK] = "work",
		[WP_SCALING_SERIAL] = "serial_code",
		[WP_SCALING_LOCK] = "critical_section",
		[WP_SCALING_LONGEST_TASK] = "longest_task",
		[WP_SCALING_FEW_CHUNKS] = "too_few_chunks",
		[WP_SCALING_CHAIN] = "dependency_chain",
		[WP_SCALING_WAITING] = "io_or_sleep",
		[WP_SCALING_IMBALANCE] = "load_imbalance",
		[WP_SCALING_OVERHEAD] = "runtime_overhead",
		[WP_SCALING_KEPT_THREADS] = "not_replayed",
	};
	return names[limit];
}

static bool finished(const struct wp_outcome *outcome, GError **error)
{
	if (outcome->abandoned)
		g_set_error_literal(
			error, WP_REPLAY_ERROR, WP_REPLAY_REFUSED,
			"no forecast for another number of CPUs: the replay keeps running into deadlocks\n"
			"Record on the number of CPUs in question.");
	return !outcome->abandoned;
}

/* Whether pools have most of the work that threads share. Else it takes more threads of some other
 * kind, such as ranks, to use more CPUs. */
static bool scales_by_pools(const struct wp_model *model)
{
	uint64_t pooled = 0;
	WP_EACH (summed, model->summed)
		pooled += (uint64_t)summed->length_ns;
	WP_EACH (stretch, model->stretches) {
		const struct wp_pool *pool = &model->pools.at[model->tasks.at[stretch->task].pool];
		pooled += pool->resizable && pool->belief != WP_UNLIKELY
		              ? (stretch->end - stretch->start) / pool->size
		              : 0;
	}
	return wp_has_job_slots(model) || pooled > model->unpooled_ns;
}

struct table {
	struct wp_scaling *scaling;
	struct wp_scaling_inflation inflation;
	const struct wp_outcome *unlimited; /* the recorded threads, with a CPU for each */
};

/* NULL for no inflation. */
static double *inflation_on(const struct table *table, uint32_t threads, bool worst)
{
	const struct wp_scaling_inflation *inflation = &table->inflation;
	return inflation->factors ? inflation->factors(inflation->context, threads, worst) : NULL;
}

/* The time on few CPUs is at least that of the work alone. It is at most that of the unlimited
 * replay, slowed down by its overhead, and wherever it has more threads than there are CPUs.
 * Returns 0 if those bounds are far apart. */
static uint64_t time_within_bounds(const struct wp_graph *graph, const struct table *table,
                                   uint32_t cpus)
{
	const struct wp_outcome *unlimited = table->unlimited;
	bool resized = table->scaling->resized;
	double least = wp_outcome_work(unlimited) / cpus;
	double most = resized ? 0 : unlimited->overhead_ns / cpus;
	uint32_t workers = table->scaling->threads;
	WP_EACH (pool, graph->model->pools)
		workers = MAX(workers, pool->size);
	/* A smaller pool's workers may wait for as much of their time as the recorded ones. */
	for (uint32_t level = 0; level < unlimited->n_levels; level++)
		most +=
			(double)unlimited->level_ns[level] * MAX(1, (double)(resized ? workers : level) / cpus);
	if (most > (1 + TIGHT_BOUNDS) * least)
		return 0;
	/* By Amdahl's law, they lose that share only in full strength, and none of it alone. */
	return (uint64_t)(resized ? least + (most - least) * (cpus - 1) / MAX(workers - 1, 1) : most);
}

/* Fills the point in from the unlimited replay, if that tells enough. */
static bool deduce_point(const struct wp_graph *graph, const struct table *table,
                         struct wp_scaling_point *point)
{
	if (table->inflation.factors)
		return false;
	if (!table->scaling->resized && point->cpus == table->unlimited->cpus) {
		point->ns = table->unlimited->ns;
		point->limit = wp_find_scaling_limit(graph, table->unlimited, &point->function);
	} else if (graph->run->quality.events >= WP_MANY_EVENTS && graph->model->cpu_sets.n == 1 &&
	           !graph->model->summed.n && point->cpus <= table->scaling->threads) {
		point->ns = time_within_bounds(graph, table, point->cpus);
	}
	point->high_ns = point->ns;
	return point->ns;
}

static void replay_point(const struct wp_graph *graph, void *context, size_t index, GError **error)
{
	const struct table *table = context;
	struct wp_scaling *scaling = table->scaling;
	struct wp_scaling_point *point = &scaling->points[index];
	if (point->extrapolated || deduce_point(graph, table, point))
		return;
	uint32_t workers = scaling->resized ? point->cpus : 0;
	uint32_t at_once = workers ?: MIN(point->cpus, scaling->threads);
	g_autofree double *likely = inflation_on(table, at_once, false);
	g_autofree double *worst =
		at_once > scaling->studied ? inflation_on(table, at_once, true) : NULL;
	struct wp_scenario scenario = {.run = graph->run,
	                               .stack_scale = likely,
	                               .cpus = point->cpus,
	                               .threads = workers,
	                               .jobs = workers,
	                               .idle_machine = true};
	struct wp_variant variant = {.no_spinning = true, .traced = true};
	g_autoptr(WpOutcome) outcome = wp_simulate(graph, &scenario, &variant);
	if (!finished(outcome, error))
		return;
	point->ns = point->high_ns = outcome->ns;
	point->limit = wp_find_scaling_limit(graph, outcome, &point->function);
	variant = (struct wp_variant){.pessimistic = outcome->doubts.pessimistic, .no_spinning = true};
	scenario.stack_scale = worst ?: likely;
	if (worst || (variant.pessimistic && workers)) {
		g_autoptr(WpOutcome) doubted = wp_simulate(graph, &scenario, &variant);
		point->high_ns = MAX(point->ns, doubted->ns);
	}
}

/* How many times as long all the work takes on `threads`. */
static double mean_inflation(const struct wp_graph *graph, const struct table *table,
                             uint32_t threads, bool worst)
{
	g_autofree double *factors = inflation_on(table, threads, worst);
	double before = 0, after = 0;
	for (uint32_t id = 1; factors && id < graph->n_programs; id++)
		for (uint32_t i = 0; i < graph->programs[id].n_steps; i++) {
			const struct wp_step *step = &graph->programs[id].steps[i];
			if (step->kind != WP_STEP_WORK)
				continue;
			before += (double)step->ns;
			after += (double)step->ns * factors[step->stack];
		}
	return before > 0 ? after / before : 1;
}

static void extrapolate(const struct wp_graph *graph, const struct table *table, uint64_t lock_ns,
                        struct wp_scaling_point *point)
{
	const struct wp_scaling *scaling = table->scaling;
	uint64_t even = (scaling->span_ns - scaling->serial_ns) / point->cpus * scaling->threads;
	uint64_t shared = (uint64_t)((double)even * mean_inflation(graph, table, point->cpus, false));
	uint64_t worst = (uint64_t)((double)even * mean_inflation(graph, table, point->cpus, true));
	uint64_t ns = scaling->serial_ns + shared;
	point->limit = lock_ns >= ns || (lock_ns > scaling->serial_ns / 2 && lock_ns > shared)
	                   ? WP_SCALING_LOCK
	               : scaling->serial_ns > shared / 4 ? WP_SCALING_SERIAL
	                                                 : WP_SCALING_WORK;
	point->ns = MAX(ns, MIN(lock_ns, scaling->span_ns));
	point->high_ns = MAX(point->ns, scaling->serial_ns + worst);
}

/* More threads do not help where a lock already held back those that there were. */
static void keep_lock_bound(struct wp_scaling *scaling)
{
	const struct wp_scaling_point *replayed = scaling->points;
	for (uint32_t i = 1; i < scaling->n_points; i++) {
		struct wp_scaling_point *point = &scaling->points[i];
		if (!point->extrapolated) {
			replayed = point;
		} else if (replayed->limit == WP_SCALING_LOCK) {
			point->ns = point->high_ns = MAX(point->ns, replayed->ns);
			point->limit = WP_SCALING_LOCK;
			point->function = replayed->function;
		}
	}
}

bool wp_scaling_compute_inflated(const struct wp_graph *graph,
                                 struct wp_scaling_inflation inflation, struct wp_scaling *scaling,
                                 GError **error)
{
	const struct wp_model *model = graph->model;
	if (!wp_graph_is_sound(graph, error) || !wp_graph_scales(graph, error))
		return false;
	const struct wp_scenario idle = {.run = graph->run,
	                                 .cpus = MAX(graph->run->n_threads - 1, model->cpus),
	                                 .idle_machine = true};
	bool resized = scales_by_pools(model);
	g_autoptr(WpOutcome) unlimited =
		wp_simulate(graph, &idle, &(struct wp_variant){.no_spinning = true, .traced = !resized});
	if (!finished(unlimited, error))
		return false;
	struct table table = {scaling, inflation, unlimited};
	uint32_t threads = wp_outcome_threads(unlimited);
	uint64_t serial_ns = unlimited->serial_ns + wp_serial_part_of_loads(model, threads);
	*scaling = (struct wp_scaling){
		.span_ns = unlimited->ns,
		.serial_ns = MIN(serial_ns, unlimited->ns),
		.threads = threads,
		.recorded_cpus = model->cpus,
		.studied = inflation.studied,
		.resized = resized,
	};
	uint64_t lock_ns = scaling->resized ? 0 : wp_longest_lock_time(model);
	for (uint32_t cpus = 1; cpus <= MOST_CPUS; cpus++) {
		if ((cpus & (cpus - 1)) && cpus != threads && cpus != model->cpus)
			continue;
		struct wp_scaling_point *point = &scaling->points[scaling->n_points++];
		point->cpus = cpus;
		point->extrapolated = !scaling->resized && cpus > threads && cpus != model->cpus;
		if (point->extrapolated)
			extrapolate(graph, &table, lock_ns, point);
	}
	if (!wp_replay_each(graph, replay_point, &table, scaling->n_points, error))
		return false;
	keep_lock_bound(scaling);
	if (scaling->points[0].ns)
		scaling->serial_fraction =
			MIN(1, (double)scaling->serial_ns / (double)scaling->points[0].ns);
	return true;
}

bool wp_scaling_compute(const struct wp_graph *graph, struct wp_scaling *scaling, GError **error)
{
	return wp_scaling_compute_inflated(graph, (struct wp_scaling_inflation){0}, scaling, error);
}
