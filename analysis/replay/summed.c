#include "analysis/replay/summed.h"

#include <math.h>

/* A barrier is a tree at best, and one counter that every thread updates at worst. */
double wp_team_cost_factor(uint32_t size, uint32_t recorded, bool pessimistic)
{
	double tree = (1 + log2(size)) / (1 + log2(recorded));

	return pessimistic ? MAX(tree, (double)size / recorded) : tree;
}

/* Tasks take at least their share of the work and their span, and under any scheduler that leaves
 * no thread idle beside a ready task at most the sum of the two. */
static double time_of(const struct wp_summed_work *work, uint32_t threads, bool pessimistic)
{
	double n = work->team ?: threads, share = work->ns / n, span = MIN(work->span_ns, work->ns);

	if (span > 0)
		return pessimistic ? share + span * (1 - 1 / n) : MAX(share, span);
	return MIN(work->ns, share * wp_rounding_loss(work->pieces, n) * work->skew);
}

static double busy_time(const struct wp_model *model, const struct wp_summed *summed,
                        uint32_t threads, bool pessimistic)
{
	double ns = 0;

	for (uint32_t i = 0; i < summed->n_works; i++)
		ns += time_of(&model->summed_works.at[summed->first_work + i], threads, pessimistic);
	return MAX(ns, summed->held_ns);
}

static enum wp_scaling_limit limit_of(const struct wp_summed_work *work, uint32_t threads)
{
	if (work->span_ns > 0)
		return WP_SCALING_CHAIN;
	if (work->pieces > 0 && work->pieces < threads)
		return work->pieces > 1 ? WP_SCALING_FEW_CHUNKS : WP_SCALING_SERIAL;
	return work->team ? WP_SCALING_FEW_CHUNKS : WP_SCALING_IMBALANCE;
}

/* Each construct's time beyond its even share counts for its limit. */
static enum wp_scaling_limit main_limit(const struct wp_model *model,
                                        const struct wp_summed *summed, uint32_t threads)
{
	double ns[WP_SCALING_LIMIT_COUNT] = {0}, all = 0;

	for (uint32_t i = 0; i < summed->n_works; i++) {
		const struct wp_summed_work *work = &model->summed_works.at[summed->first_work + i];
		double time = time_of(work, threads, false);

		all += time;
		ns[WP_SCALING_WORK] += work->ns / threads;
		ns[limit_of(work, threads)] += time - work->ns / threads;
	}
	enum wp_scaling_limit most = WP_SCALING_WORK;

	for (enum wp_scaling_limit limit = 0; limit < WP_SCALING_LIMIT_COUNT; limit++)
		most = ns[limit] > ns[most] ? limit : most;
	return summed->held_ns > all ? WP_SCALING_LOCK : most;
}

struct wp_summed_forecast wp_forecast_summed(const struct wp_model *model,
                                             const struct wp_summed *summed, uint32_t threads,
                                             bool pessimistic)
{
	struct wp_summed_forecast forecast = {.limit = main_limit(model, summed, threads)};
	double total = 0;
	bool has_tasks = false;

	for (uint32_t i = 0; i < summed->n_works; i++) {
		const struct wp_summed_work *work = &model->summed_works.at[summed->first_work + i];

		total += work->ns;
		has_tasks |= work->span_ns > 0;
	}

	/* What the recorded time holds beyond the work: barriers, the handing out of chunks and tasks,
	 * and imbalance that moved from thread to thread. */
	double recorded = busy_time(model, summed, summed->size, false);
	double shared = summed->shared_ns / summed->size;
	double rest = MAX(0, summed->length_ns - recorded - shared);
	double barriers = summed->size > 1 || has_tasks ? MIN(rest, summed->barriers_ns) : rest;
	double uneven = has_tasks || threads == 1 ? 0 : rest - barriers;
	double busy = busy_time(model, summed, threads, pessimistic);

	shared += has_tasks ? rest - barriers : 0;
	forecast.work_ns = busy + uneven * busy / MAX(recorded, 1);
	forecast.ways = (uint32_t)CLAMP(round(total / MAX(forecast.work_ns, 1)), 1, threads);

	/* A loop's counter, like libgomp's queue of tasks, serves one thread at a time. */
	double factor = wp_team_cost_factor(threads, summed->size, pessimistic);
	bool in_turn = summed->one_queue || !has_tasks;
	double spread = shared * summed->size / threads;

	if (pessimistic)
		forecast.overhead_ns =
			MAX(spread, shared * wp_team_cost_factor(threads, summed->size, false));
	else if (in_turn)
		forecast.overhead_ns = MAX(MIN(spread, shared), shared - forecast.work_ns);
	else
		forecast.overhead_ns = spread;
	forecast.overhead_ns += barriers * factor;
	return forecast;
}
