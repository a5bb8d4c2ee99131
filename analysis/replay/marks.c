/* Pins the model's edges, critical sections, loads and affinities to positions in programs. */
#include "analysis/replay/builder.h"
#include "base/keys.h"

struct place {
	uint32_t program;
	uint64_t position;
};

static void mark(struct wp_builder *builder, struct place place, enum wp_rank rank,
                 struct wp_step step)
{
	wp_marks_add(&builder->marks[place.program],
	             (struct wp_mark){place.position * WP_RANKS + rank, step});
}

static struct place place_in(const struct wp_segment *segment, uint64_t time)
{
	return (struct place){segment->program, wp_segment_position(segment, time)};
}

/* An edge leaves what was done up to its source. In an idle time, that is the stretch before. */
static struct place source_of(const struct wp_builder *builder, struct wp_point point)
{
	if (point.task)
		return (struct place){builder->segments.n_threads + point.task, WP_AFTER_TASK};
	const struct wp_segment *segment =
		wp_segment_before(&builder->segments, point.thread, point.time);
	return place_in(segment->program ? segment : segment - 1, point.time);
}

/* An edge holds up what comes after its target. A task does not take a worker only to wait. */
static struct place target_of(const struct wp_builder *builder, struct wp_point point)
{
	uint32_t n_threads = builder->segments.n_threads;
	if (point.task)
		return (struct place){n_threads + point.task, WP_BEFORE_TASK};
	const struct wp_segment *segment =
		wp_segment_after(&builder->segments, point.thread, point.time);
	struct place place = place_in(segment->program ? segment : segment + 1, point.time);
	if (place.program >= n_threads && place.position == 1)
		place.position = WP_BEFORE_TASK;
	return place;
}

static bool share_latch(const struct wp_edge *a, const struct wp_edge *b)
{
	return a->to.time == b->to.time && a->to.thread == b->to.thread && a->to.task == b->to.task &&
	       a->kind == b->kind && a->rule == b->rule && a->belief == b->belief &&
	       a->latency_ns == b->latency_ns && a->team == b->team && !a->awaited && !b->awaited;
}

/* The step of an edge that a thread did wait for stands where its wait does, unless that is idle.
 */
static void mark_wait(struct wp_builder *builder, const struct wp_edge *edge, uint32_t latch)
{
	if (edge->awaited &&
	    wp_segment_before(&builder->segments, edge->to.thread, edge->to.time)->program)
		return;
	struct place place = target_of(builder, edge->to);
	enum wp_rank rank = edge->kind == WP_EDGE_DEPARTURE ? WP_RANK_DEPARTURE : WP_RANK_WAIT;
	bool starts_thread = edge->kind == WP_EDGE_FORK;
	mark(builder, place, rank,
	     (struct wp_step){.ns = edge->to.time,
	                      .kind = WP_STEP_WAIT,
	                      .reason = starts_thread ? WP_REASON_OTHER : WP_REASON_NONE,
	                      .arg = latch});
	if (edge->latency_ns)
		mark(builder, place, rank,
		     (struct wp_step){.ns = edge->latency_ns,
		                      .kind = WP_STEP_DELAY,
		                      .reason = WP_REASON_BARRIER,
		                      .arg = edge->team});
	builder->has_start[edge->to.thread] |= starts_thread;
	builder->has_start[place.program] |= place.position == WP_BEFORE_TASK;
}

/* The queue behind a pool grows with the pool, and its items are not the pieces that a replay hands
 * out. So its guessed bound holds no task of an inferred pool back. */
static bool is_left_out(const struct wp_builder *builder, const struct wp_edge *edge)
{
	const struct wp_graph *graph = builder->graph;
	return !wp_graph_has_task(graph, edge->from.task) || !wp_graph_has_task(graph, edge->to.task) ||
	       (graph->beliefs && edge->rule == WP_RULE_BOUNDED_QUEUE &&
	        target_of(builder, edge->to).program >= builder->segments.n_threads);
}

static void mark_edges(struct wp_builder *builder)
{
	const struct wp_edges *edges = &builder->graph->model->edges;
	struct wp_latches *latches = &builder->graph->latches;
	WP_EACH (edge, *edges) {
		if (is_left_out(builder, edge))
			continue;
		if (edge == edges->at || !share_latch(edge, edge - 1)) {
			wp_latches_add(latches, (struct wp_latch){0, edge->kind, edge->rule, edge->belief});
			mark_wait(builder, edge, latches->n - 1);
		}
		WP_LAST(*latches).signals++;
		builder->latch_of[edge - edges->at] = latches->n - 1;
		mark(builder, source_of(builder, edge->from), WP_RANK_SIGNAL,
		     (struct wp_step){.kind = WP_STEP_SIGNAL, .arg = latches->n - 1});
	}
}

/* A section that runs on into other segments takes its lock anew in each. */
static void mark_section(struct wp_builder *builder, const struct wp_section *section)
{
	const struct wp_segment *first = (section->awaited ? wp_segment_before : wp_segment_after)(
		&builder->segments, section->thread, section->start);
	const struct wp_segment *last =
		wp_segment_before(&builder->segments, section->thread, section->end);
	for (const struct wp_segment *segment = first; segment <= last; segment++) {
		uint64_t start = MAX(section->start, segment->start), end = MIN(section->end, segment->end);
		bool awaited =
			section->awaited && segment == first; /* its wait is the step that acquires */
		if (!segment->program || (!awaited && start >= end))
			continue;
		if (!awaited)
			mark(builder, place_in(segment, start), WP_RANK_ACQUIRE,
			     (struct wp_step){.ns = start,
			                      .kind = WP_STEP_ACQUIRE,
			                      .flags = section->rule ? WP_STEP_UNSEEN_START : 0,
			                      .stack = section->belief == WP_LIKELY ? section->rule : 0,
			                      .arg = section->resource});
		mark(builder, place_in(segment, end), WP_RANK_RELEASE,
		     (struct wp_step){.ns = end, .kind = WP_STEP_RELEASE, .arg = section->resource});
	}
}

/* A pool evens out its tasks by itself, so only a thread's own work has loads. */
static void mark_load(struct wp_builder *builder, const struct wp_thread_load *load, uint32_t id)
{
	const struct wp_segment *segment =
		wp_segment_after(&builder->segments, load->thread, load->start);
	if (segment->program != load->thread || load->end > segment->end)
		return;
	mark(builder, place_in(segment, load->start), WP_RANK_STATE,
	     (struct wp_step){.kind = WP_STEP_LOAD, .arg = id + 1});
	mark(builder, place_in(segment, load->end), WP_RANK_LOAD_END,
	     (struct wp_step){.kind = WP_STEP_LOAD});
}

/* The master's empty piece of work carries the overhead that a resized team would have. */
static void mark_summed(struct wp_builder *builder, const struct wp_summed_member *member)
{
	const struct wp_summed *summed = &builder->graph->model->summed.at[member->summed];
	const struct wp_segment *segment =
		wp_segment_after(&builder->segments, member->thread, member->start);
	if (segment->program != member->thread || member->start >= member->end)
		return;
	struct place start = place_in(segment, member->start);
	mark(builder, start, WP_RANK_STATE,
	     (struct wp_step){.kind = WP_STEP_SUMMED, .arg = member->summed + 1});
	if (member->thread == summed->master)
		mark(builder, start, WP_RANK_STATE,
		     (struct wp_step){.kind = WP_STEP_WORK, .flags = WP_STEP_OVERHEAD});
	mark(builder, place_in(segment, MIN(member->end, segment->end)), WP_RANK_LOAD_END,
	     (struct wp_step){.kind = WP_STEP_SUMMED});
}

/* A change of affinity inside a task counts from the thread's next own segment. */
static void mark_affinities(struct wp_builder *builder, uint32_t id)
{
	const struct wp_model *model = builder->graph->model;
	const struct wp_thread *thread = &model->run->threads[id];
	const struct wp_segments *segments = &builder->segments.by_thread[id];
	const struct wp_segment *segment = segments->at;
	for (uint32_t i = 0; thread->n_spans && i < thread->n_affinities; i++) {
		const struct wp_change *change = &thread->affinities[i];
		while (segment < &WP_LAST(*segments) &&
		       (segment->end <= change->time || segment->program != id))
			segment++;
		if (segment->program == id)
			mark(builder, place_in(segment, change->time), WP_RANK_STATE,
			     (struct wp_step){.kind = WP_STEP_PIN, .arg = model->cpu_set_of[change->id]});
	}
}

/* A worker keeps to the CPU set that its thread had when it last stopped serving the pool. */
static void find_worker_sets(struct wp_graph *graph)
{
	const struct wp_model *model = graph->model;
	g_autoptr(GHashTable) seen = wp_pair_table_new();
	for (size_t i = model->workers.n; model->cpu_sets.n > 1 && i-- > 0;) {
		const struct wp_worker *worker = &model->workers.at[i];
		const struct wp_thread *thread = &model->run->threads[worker->thread];
		if (!g_hash_table_add(seen, wp_pair(worker->pool, worker->thread)))
			continue;
		uint32_t last = wp_change_at(thread->affinities, thread->n_affinities, worker->end);
		wp_ids_add(&graph->worker_sets[worker->pool],
		           thread->n_affinities ? model->cpu_set_of[thread->affinities[last].id] : 0);
	}
}

void wp_place_marks(struct wp_builder *builder)
{
	const struct wp_model *model = builder->graph->model;
	mark_edges(builder);
	WP_EACH (section, model->sections)
		mark_section(builder, section);
	WP_EACH (load, model->loads)
		mark_load(builder, load, load - model->loads.at);
	WP_EACH (member, model->summed_members)
		mark_summed(builder, member);
	for (uint32_t id = 1; model->cpu_sets.n > 1 && id < model->run->n_threads; id++)
		mark_affinities(builder, id);
	find_worker_sets(builder->graph);
}
