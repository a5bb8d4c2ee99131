/* Turns each exact phase into a pool, whose workers are the team's members.
 *
 *     master --serial--fork|  start -> tasks -> end  |  start -> tasks -> end  |join--serial--
 *     worker   ...idle...  |                         |                         |  ...idle...
 *
 * `start` and `end` are tasks with no work, which only tie edges together. Whatever a member does
 * outside its tasks is left out of a replay, so the edges between phases carry what the barrier, or
 * the fork and the join, were measured to cost. All this is observed, so nothing here is a guess.
 */
#include "analysis/infer/dependencies/rules.h"
#include "analysis/infer/openmp/openmp.h"

struct builder {
	struct wp_inference *inference;
	const struct wp_openmp *openmp;
	struct wp_task_maker *maker;
	uint32_t *before; /* by point: its thread's previous one */
	uint32_t *ends;   /* by interval: its `end` task */
};

static const struct wp_omp_interval *interval_at(const struct wp_openmp *openmp, uint32_t point)
{
	return &openmp->intervals.at[openmp->parts.at[openmp->points.at[point].part].interval];
}

void wp_omp_take_waits(struct wp_inference *inference, const struct wp_omp_point *point)
{
	const struct wp_run *run = inference->run;
	const struct wp_omp_point *points = run->openmp->points.at;
	const struct wp_waits *waits = &inference->model->waits[point->thread];
	uint64_t end = wp_omp_point_end(run, point), cause = points[points[point->next].cause].time;

	for (struct wp_wait *wait = wp_wait_from(inference->model, point->thread, point->time);
	     wait && wait < waits->at + waits->n && wait->start < end; wait++) {
		const struct wp_span *last = wp_wait_span(run, wait);

		if (wait->start < point->time)
			continue;
		wait->cause = WP_WAIT_MODEL;
		if (last->state != WP_BLOCKED && point->next)
			wait->until = CLAMP(cause, wait->start, wait->until);
	}
}

/* The time that a thread took between two instants, but for waiting for a CPU that the program's
 * other threads had, which a replay finds anew. */
static uint64_t own_time(const struct builder *builder, uint32_t id, uint64_t from, uint64_t to)
{
	const struct wp_thread *thread = &builder->inference->run->threads[id];
	uint64_t ns = 0;

	from = MAX(from, thread->start);
	to = MIN(to, thread->end);
	for (const struct wp_span *span = wp_span_at(builder->inference->run, id, from);
	     from < to && span->start < to; span++) {
		uint64_t end = MIN(to, wp_span_end(span));

		if (span->state != WP_RUNNABLE || wp_cpu_was_idle(builder->inference->model, id, end))
			ns += end - MAX(from, (uint64_t)span->start);
	}
	return ns;
}

/* How much later than the master the members began. Where they share their work, the phase lost the
 * mean of that. Otherwise it lost as much as made the last member later than the busiest. */
static uint64_t lateness(const struct builder *builder, const struct wp_omp_interval *phase,
                         uint64_t begin, bool shared)
{
	const struct wp_openmp *openmp = builder->openmp;
	uint64_t sum = 0, busiest = 0, latest = 0;

	for (uint32_t id = phase->parts; id; id = openmp->parts.at[id].next) {
		const struct wp_omp_part *part = &openmp->parts.at[id];
		uint64_t first = openmp->points.at[part->first].time;
		uint64_t late = own_time(builder, part->thread, begin, first);
		uint64_t busy =
			openmp->points.at[openmp->tasks.at[openmp->points.at[part->first].task].ended].time;

		busy = MAX(busy, first) - first;
		sum += late;
		busiest = MAX(busiest, busy);
		latest = MAX(latest, late + busy);
	}
	return shared ? sum / phase->size : latest - busiest;
}

/* A worker is idle from its last step before the phase to its first after it, unless that one
 * begins an interval in which it keeps its own program. Returns where its service ends. */
static uint64_t add_worker(struct builder *builder, const struct wp_omp_interval *phase,
                           uint32_t id, uint32_t pool)
{
	const struct wp_openmp *openmp = builder->openmp;
	const struct wp_omp_part *part = &openmp->parts.at[id];
	const struct wp_omp_point *first = &openmp->points.at[part->first];
	const struct wp_omp_point *last = &openmp->points.at[part->last];
	const struct wp_omp_point *idle = &openmp->points.at[builder->before[part->first]];
	struct wp_worker worker = {first->time, wp_omp_point_end(builder->inference->run, last),
	                           part->thread, pool};
	bool leaves =
		last->activity == WP_OMP_OUTSIDE && !wp_omp_is_replayed(interval_at(openmp, last->next));

	if (part->index && idle->thread && idle->activity == WP_OMP_OUTSIDE &&
	    idle->step != WP_OMP_RUNTIME &&
	    !wp_omp_is_replayed(interval_at(openmp, builder->before[part->first]))) {
		worker.start = idle->time;
		wp_omp_take_waits(builder->inference, idle);
	}
	if (leaves)
		worker.end = MIN(worker.end, openmp->points.at[phase->done].time);
	WP_OMP_EACH_POINT(point, openmp, id)
	if ((point->activity == WP_OMP_WAIT || point->activity == WP_OMP_OUTSIDE) &&
	    !(leaves && point == last))
		wp_omp_take_waits(builder->inference, point);
	wp_workers_add(&builder->inference->model->workers, worker);
	return worker.end;
}

static const struct wp_omp_part *master_of(const struct wp_openmp *openmp,
                                           const struct wp_omp_interval *phase)
{
	uint32_t id = phase->parts;

	while (openmp->parts.at[id].index)
		id = openmp->parts.at[id].next;
	return &openmp->parts.at[id];
}

static uint32_t add_knot(struct wp_model *model, uint64_t time)
{
	return wp_model_add_task(model, (struct wp_task){.order = time});
}

/* Of a phase's cost, what such a phase usually costs depends on the team's size. The rest was this
 * one's bad luck. Returns the task after both. */
static uint32_t add_cost(struct builder *builder, const struct wp_omp_interval *phase,
                         uint32_t pool, uint32_t done, uint64_t ns)
{
	struct wp_model *model = builder->inference->model;
	uint64_t usual = MIN(ns, phase->fork ? phase->fork_ns : phase->barrier_ns);
	uint64_t time = model->tasks.at[done].order;

	for (uint64_t part = usual; ns; ns -= part, part = ns, pool = 0) {
		uint32_t next = add_knot(model, time);

		model->tasks.at[next].site = builder->openmp->constructs.at[phase->region].node;
		part = MIN(part, UINT32_MAX);
		wp_add_edge(builder->inference, wp_task_end(model, done), wp_task_start(model, next),
		            (struct wp_edge){.kind = WP_EDGE_ORDER, .latency_ns = part, .team = pool});
		done = next;
	}
	return done;
}

static bool has_shared_work(const struct wp_model *model, struct wp_phase_tasks tasks)
{
	for (uint32_t id = tasks.first; id < tasks.end; id++)
		if (model->tasks.at[id].schedule != WP_SCHEDULE_STATIC)
			return true;
	return false;
}

static void add_phase(struct builder *builder, uint32_t id)
{
	struct wp_inference *inference = builder->inference;
	struct wp_model *model = inference->model;
	const struct wp_openmp *openmp = builder->openmp;
	const struct wp_omp_interval *phase = &openmp->intervals.at[id];
	const struct wp_omp_part *master = master_of(openmp, phase);
	uint64_t begin = openmp->points.at[master->first].time;
	uint64_t done_time = CLAMP(openmp->points.at[phase->done].time, phase->start, phase->end);
	uint32_t previous = phase->fork
	                        ? 0
	                        : builder->ends[interval_at(openmp, builder->before[master->first]) -
	                                        openmp->intervals.at];
	uint32_t pool =
		wp_model_add_pool(model, (struct wp_pool){.size = phase->size, .resizable = !phase->fixed});
	uint32_t start = previous ?: add_knot(model, begin);

	if (!previous)
		wp_add_edge(inference, wp_point_at(phase->master, begin), wp_task_start(model, start),
		            (struct wp_edge){.kind = WP_EDGE_ORDER});

	struct wp_phase_tasks tasks = wp_make_phase_tasks(builder->maker, phase, pool, start);
	uint32_t done = add_knot(model, done_time);
	wp_add_edge(inference, wp_task_end(model, start), wp_task_start(model, done),
	            (struct wp_edge){.kind = WP_EDGE_ARRIVAL});
	for (uint32_t task = tasks.first; task < tasks.end; task++)
		wp_add_edge(inference, wp_task_end(model, task), wp_task_start(model, done),
		            (struct wp_edge){.kind = WP_EDGE_ARRIVAL});

	uint32_t end = builder->ends[id] =
		add_cost(builder, phase, pool, done,
	             lateness(builder, phase, begin, has_shared_work(model, tasks)) +
	                 tasks.dropped_ns / phase->size +
	                 own_time(builder, phase->master, done_time, phase->end));
	for (uint32_t at = phase->parts; at; at = openmp->parts.at[at].next) {
		const struct wp_omp_part *part = &openmp->parts.at[at];
		uint64_t time = add_worker(builder, phase, at, pool);
		uint32_t next = openmp->points.at[part->last].next;

		/* A worker that leaves before the join has the join's cost in its own spans. */
		if (!wp_omp_is_replayed(interval_at(openmp, next)))
			wp_add_edge(
				inference, wp_task_end(model, part->index && time <= done_time ? done : end),
				wp_point_at(part->thread, time), (struct wp_edge){.kind = WP_EDGE_DEPARTURE});
	}
}

void wp_add_openmp(struct wp_inference *inference)
{
	const struct wp_openmp *openmp = inference->run->openmp;

	if (!openmp)
		return;
	g_autoptr(GHashTable) locks = wp_omp_locks_new();
	g_autoptr(WpTaskMaker) maker = wp_task_maker_new(inference);
	g_autofree uint32_t *before = g_new0(uint32_t, openmp->points.n);
	g_autofree uint32_t *ends = g_new0(uint32_t, openmp->intervals.n);
	struct builder builder = {inference, openmp, maker, before, ends};

	for (uint32_t id = 1; id < openmp->points.n; id++)
		before[openmp->points.at[id].next] = id;
	for (uint32_t id = 1; id < openmp->intervals.n; id++)
		if (wp_omp_is_replayed(&openmp->intervals.at[id]))
			add_phase(&builder, id);
	wp_add_openmp_sections(inference, locks);
	wp_add_openmp_sums(inference, locks);
}
