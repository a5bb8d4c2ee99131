#include "analysis/replay/scaling.h"

#include "analysis/replay/batch.h"
#include "analysis/replay/twins.h"

#define MOST_CPUS 256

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
	WP_EACH (pool, model->pools)
		if (pool->policy == WP_POLICY_JOBS)
			return true;
	WP_EACH (stretch, model->stretches) {
		const struct wp_pool *pool = &model->pools.at[model->tasks.at[stretch->task].pool];
		pooled += pool->resizable && pool->belief != WP_UNLIKELY
		              ? (stretch->end - stretch->start) / pool->size
		              : 0;
	}
	return pooled > model->unpooled_ns;
}

static void replay_point(const struct wp_graph *graph, void *context, size_t index, GError **error)
{
	struct wp_scaling *scaling = context;
	struct wp_scaling_point *point = &scaling->points[index];
	if (point->extrapolated)
		return;
	uint32_t workers = scaling->resized ? point->cpus : 0;
	const struct wp_scenario scenario = {.run = graph->run,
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
	if (variant.pessimistic && workers) {
		g_autoptr(WpOutcome) doubted = wp_simulate(graph, &scenario, &variant);
		point->high_ns = MAX(point->ns, doubted->ns);
	}
}

static void extrapolate(const struct wp_scaling *scaling, uint64_t lock_ns,
                        struct wp_scaling_point *point)
{
	uint64_t shared = (scaling->span_ns - scaling->serial_ns) / point->cpus * scaling->threads;
	uint64_t ns = scaling->serial_ns + shared;
	point->limit = lock_ns >= ns || (lock_ns > scaling->serial_ns / 2 && lock_ns > shared)
	                   ? WP_SCALING_LOCK
	               : scaling->serial_ns > shared / 4 ? WP_SCALING_SERIAL
	                                                 : WP_SCALING_WORK;
	point->ns = point->high_ns = MAX(ns, MIN(lock_ns, scaling->span_ns));
}

bool wp_scaling_compute(const struct wp_graph *graph, struct wp_scaling *scaling, GError **error)
{
	const struct wp_model *model = graph->model;
	if (!wp_graph_is_sound(graph, error) || !wp_graph_scales(graph, error))
		return false;
	const struct wp_scenario idle = {.run = graph->run,
	                                 .cpus = MAX(graph->run->n_threads - 1, model->cpus),
	                                 .idle_machine = true};
	g_autoptr(WpOutcome) unlimited = wp_simulate(graph, &idle, NULL);
	if (!finished(unlimited, error))
		return false;
	uint32_t threads = wp_outcome_threads(unlimited);
	uint64_t serial_ns = unlimited->serial_ns + wp_serial_part_of_loads(model, threads);
	*scaling = (struct wp_scaling){
		.span_ns = unlimited->ns,
		.serial_ns = MIN(serial_ns, unlimited->ns),
		.threads = threads,
		.recorded_cpus = model->cpus,
		.resized = scales_by_pools(model),
	};
	uint64_t lock_ns = scaling->resized ? 0 : wp_longest_lock_time(model);
	for (uint32_t cpus = 1; cpus <= MOST_CPUS; cpus++) {
		if ((cpus & (cpus - 1)) && cpus != threads && cpus != model->cpus)
			continue;
		struct wp_scaling_point *point = &scaling->points[scaling->n_points++];
		point->cpus = cpus;
		point->extrapolated = !scaling->resized && cpus > threads && cpus != model->cpus;
		if (point->extrapolated)
			extrapolate(scaling, lock_ns, point);
	}
	if (!wp_replay_each(graph, replay_point, scaling, scaling->n_points, error))
		return false;
	if (scaling->points[0].ns)
		scaling->serial_fraction =
			MIN(1, (double)scaling->serial_ns / (double)scaling->points[0].ns);
	return true;
}
