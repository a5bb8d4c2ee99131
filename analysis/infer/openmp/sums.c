/* Describes the intervals for which the hooks kept only aggregate totals, so that a replay can work
 * out how long they would take with another team: see analysis/replay/summed.c. */
#include "analysis/infer/openmp/openmp.h"

/* One construct in one interval, over all members. */
struct total {
	double work_ns, most_ns, span_ns, calls, pieces;
	double tasks_ns; /* for a region with tasks: all its work */
	bool listed, has_tasks;
};

struct summer {
	struct wp_inference *inference;
	const struct wp_openmp *openmp;
	GHashTable *locks;
	struct total *totals; /* by construct */
	struct wp_ids listed;
	struct wp_times held; /* by resource */
};

static struct total *total_of(struct summer *summer, uint32_t construct)
{
	if (!summer->totals[construct].listed)
		wp_ids_add(&summer->listed, construct);
	summer->totals[construct].listed = true;
	return &summer->totals[construct];
}

static uint32_t region_of(const struct summer *summer, const struct wp_omp_interval *interval,
                          uint32_t construct)
{
	return interval->region ?: summer->openmp->constructs.at[construct].region;
}

static void add_held(struct summer *summer, struct wp_summed *summed, const struct wp_omp_sum *sum)
{
	uint32_t resource = wp_omp_resource(summer->inference, summer->locks, summed->master, sum->lock,
	                                    sum->construct);

	while (summer->held.n <= resource)
		wp_times_add(&summer->held, 0);
	summer->held.at[resource] += sum->ns[WP_OMP_HELD];
	summed->held_ns = MAX(summed->held_ns, (double)summer->held.at[resource]);
}

static void gather(struct summer *summer, const struct wp_omp_interval *interval,
                   struct wp_summed *summed, const struct wp_omp_sum *sum)
{
	const struct wp_omp_construct *construct = &summer->openmp->constructs.at[sum->construct];
	struct total *total = total_of(summer, sum->construct);
	bool is_task = construct->kind == WP_OMP_TASK || construct->kind == WP_OMP_TASKLOOP;

	total->work_ns += (double)sum->ns[WP_OMP_WORK];
	total->most_ns = MAX(total->most_ns, (double)sum->ns[WP_OMP_WORK]);
	total->span_ns = MAX(total->span_ns, (double)sum->ns[WP_OMP_SPAN]);
	total->calls += (double)sum->count[WP_OMP_CALLS];
	total->pieces += (double)sum->count[WP_OMP_PIECES];
	total_of(summer, region_of(summer, interval, sum->construct))->has_tasks |= is_task;
	if (construct->kind != WP_OMP_PARALLEL)
		summed->shared_ns += (double)sum->ns[WP_OMP_OVERHEAD];
	if (sum->lock)
		add_held(summer, summed, sum);
	for (int activity = WP_OMP_WORK; activity < WP_OMP_ACTIVITY_COUNT && !sum->index; activity++)
		summed->length_ns += (double)sum->ns[activity];
	if (construct->kind == WP_OMP_PARALLEL || construct->kind == WP_OMP_BARRIER)
		summed->barriers_ns +=
			(double)sum->count[WP_OMP_CALLS] *
			(double)(construct->kind == WP_OMP_PARALLEL ? interval->fork_ns : interval->barrier_ns);
}

static struct wp_summed_work describe(const struct summer *summer,
                                      const struct wp_omp_interval *interval, uint32_t id)
{
	const struct wp_omp_construct *construct = &summer->openmp->constructs.at[id];
	const struct wp_omp_construct *region =
		&summer->openmp->constructs.at[region_of(summer, interval, id)];
	const struct total *total = &summer->totals[id];
	struct wp_summed_work work = {
		.ns = total->work_ns, .skew = 1, .team = region->fixed ? region->team : 0};
	bool is_loop = construct->kind == WP_OMP_FOR || construct->kind == WP_OMP_SECTIONS;
	bool lone = interval->size > 1 && wp_omp_is_lone(total->work_ns, total->most_ns);

	if (total->has_tasks) {
		work.ns = total->tasks_ns;
		work.span_ns = MAX(total->span_ns, 1);
	} else if (construct->kind == WP_OMP_SINGLE || (lone && !is_loop)) {
		work.pieces = 1;
	} else {
		/* A loop that began in an earlier fold is a long one. */
		work.pieces = is_loop && total->calls > 0 ? total->pieces / total->calls : 0;
		if (!is_loop || construct->loop.schedule == WP_OMP_STATIC)
			work.skew = total->most_ns * (work.team ?: interval->size) / MAX(total->work_ns, 1);
		if (work.pieces > 0 && work.pieces < WP_OMP_MAX_TEAM)
			work.skew =
				MAX(1, work.skew / wp_rounding_loss(work.pieces, work.team ?: interval->size));
	}
	return work;
}

/* In a region with tasks, they run beside all its other work. */
static void add_works(struct summer *summer, const struct wp_omp_interval *interval)
{
	WP_EACH (id, summer->listed) {
		struct total *region = &summer->totals[region_of(summer, interval, *id)];

		if (region->has_tasks) {
			region->tasks_ns += summer->totals[*id].work_ns;
			summer->totals[*id].work_ns = 0;
		}
	}
	WP_EACH (id, summer->listed) {
		struct wp_summed_work work = describe(summer, interval, *id);

		if (work.ns > 0)
			wp_summed_works_add(&summer->inference->model->summed_works, work);
	}
	WP_EACH (id, summer->listed)
		summer->totals[*id] = (struct total){0};
	summer->listed.n = 0;
}

static void compare_with_spans(const struct wp_run *run, struct wp_summed *summed)
{
	const struct wp_thread *master = &run->threads[summed->master];
	uint64_t end = MIN(summed->end, master->end);
	double serial = (double)(summed->end - summed->start) - summed->length_ns, sampled_serial = 0;

	for (const struct wp_span *span = wp_span_at(run, summed->master, summed->start);
	     span->start < end; span++) {
		double ns =
			(double)(MIN(end, wp_span_end(span)) - MAX(summed->start, (uint64_t)span->start));

		if (wp_summed_covers(run, summed, span->stack))
			summed->sampled_ns += span->state == WP_RUNNING ? ns : 0;
		else if (span->state == WP_RUNNING)
			sampled_serial += ns;
		else
			serial -= ns;
	}
	summed->serial_scale = sampled_serial > 0 ? MAX(serial, 0) / sampled_serial : 1;
}

/* The hooks' clock runs on while a member is preempted, and the others wait for that one. A team of
 * another size would not have lost that time. */
static void take_out_preemptions(struct wp_model *model, const struct wp_omp_interval *interval,
                                 struct wp_summed *summed)
{
	const struct wp_run *run = model->run;
	struct wp_summed_work *works = &model->summed_works.at[summed->first_work];
	double lost = 0, lost_at_work = 0, work = 0;

	for (uint32_t id = interval->parts; id; id = run->openmp->parts.at[id].next) {
		uint32_t thread = run->openmp->parts.at[id].thread;
		uint64_t start = MAX(summed->start, run->threads[thread].start);
		uint64_t end = MIN(summed->end, run->threads[thread].end);

		for (const struct wp_span *span = wp_span_at(run, thread, start);
		     start < end && span->start < end; span++) {
			if (!wp_span_preempted(span) ||
			    (thread == summed->master && !wp_summed_covers(run, summed, span->stack)))
				continue;
			double ns = (double)(MIN(end, wp_span_end(span)) - MAX(start, (uint64_t)span->start));

			lost += ns;
			lost_at_work += span->reason ? 0 : ns;
		}
	}
	for (uint32_t i = 0; i < summed->n_works; i++)
		work += works[i].ns;
	double kept = MAX(1 - lost_at_work / (work + summed->shared_ns), 0);

	for (uint32_t i = 0; i < summed->n_works; i++)
		works[i].ns *= kept;
	summed->held_ns *= kept;
	summed->shared_ns *= kept;
	double least = work * kept / summed->size + summed->barriers_ns;

	summed->length_ns = MAX(summed->length_ns - lost, MIN(summed->length_ns, least));
}

static void add_interval(struct summer *summer, const struct wp_omp_interval *interval)
{
	const struct wp_openmp *openmp = summer->openmp;
	struct wp_model *model = summer->inference->model;
	struct wp_summed summed = {.start = interval->start,
	                           .end = interval->end,
	                           .master = interval->master,
	                           .size = interval->size,
	                           .first_work = model->summed_works.n,
	                           .has_serial = interval->kind == WP_OMP_FOLDED,
	                           .one_queue = interval->runtime == WP_OMP_GNU};

	summer->held.n = 0;
	for (uint32_t i = 0; i < interval->n_sums; i++)
		gather(summer, interval, &summed, &openmp->sums.at[interval->first_sum + i]);
	add_works(summer, interval);
	summed.n_works = model->summed_works.n - summed.first_work;
	compare_with_spans(model->run, &summed);
	if (!summed.has_serial) {
		summed.length_ns = (double)(interval->end - interval->start);
		summed.barriers_ns = (double)(interval->fork ? interval->fork_ns : interval->barrier_ns);
	}
	bool resizable = false;
	for (uint32_t i = 0; i < summed.n_works; i++)
		resizable |= !model->summed_works.at[summed.first_work + i].team;
	if (!resizable)
		return;
	take_out_preemptions(model, interval, &summed);
	wp_summeds_add(&model->summed, summed);
	for (uint32_t id = interval->parts; id; id = openmp->parts.at[id].next) {
		const struct wp_omp_part *part = &openmp->parts.at[id];
		uint64_t start = openmp->points.at[part->first].time,
				 end = openmp->points.at[part->last].time;

		wp_summed_members_add(&model->summed_members,
		                      (struct wp_summed_member){part->index ? start : interval->start,
		                                                part->index ? end : interval->end,
		                                                part->thread, model->summed.n - 1});
	}
}

void wp_add_openmp_sums(struct wp_inference *inference, GHashTable *locks)
{
	const struct wp_openmp *openmp = inference->run->openmp;
	g_autofree struct total *totals = g_new0(struct total, openmp->constructs.n);
	struct summer summer = {inference, openmp, locks, .totals = totals};

	WP_EACH (interval, openmp->intervals)
		if (interval->kind == WP_OMP_FOLDED ||
		    (interval->kind == WP_OMP_SUMMED_PHASE && !interval->nested))
			add_interval(&summer, interval);
	wp_ids_clear(&summer.listed);
	wp_times_clear(&summer.held);
}
