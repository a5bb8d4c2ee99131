/* Gives ready tasks to the free workers of their pools, and cuts loops into chunks as an OpenMP
 * runtime does. */
#include <math.h>

#include "analysis/replay/machine.h"
#include "base/search.h"

/* Smaller chunks than this many for each worker would even the load out by under 2% more. A loop
 * that has more is replayed in larger ones, which cost as much as all that they stand for. */
#define MAX_CHUNKS_PER_WORKER 64

/* Handing out a chunk is an atomic addition to a counter that the team shares, so it takes at least
 * as long as a cache line needs to move between two cores. */
#define LEAST_HAND_OUT_NS 50

void wp_dispatch_init(struct wp_machine *m)
{
	const struct wp_pools *pools = &m->graph->model->pools;
	m->pools = g_new0(struct wp_pool_state, pools->n);
	for (size_t id = 1; id < pools->n; id++) {
		const struct wp_pool *pool = &pools->at[id];
		uint32_t asked = pool->policy == WP_POLICY_JOBS ? m->scenario->jobs
		                 : pool->resizable              ? m->scenario->threads
		                                                : 0;
		m->pools[id].size = asked ?: pool->size;
		if (pool->policy == WP_POLICY_STEALING && m->pools[id].size != pool->size)
			m->outcome->doubts.pessimistic |= WP_RULE_BIT(WP_RULE_TASK_ORDER);
	}
}

void wp_dispatch_clear(struct wp_machine *m)
{
	for (size_t id = 0; id < m->graph->model->pools.n; id++) {
		wp_free_workers_clear(&m->pools[id].free);
		wp_turns_clear(&m->pools[id].ready);
	}
	g_free(m->pools);
	wp_ids_clear(&m->wanted_pools);
	wp_ids_clear(&m->spare_actors);
}

static void want(struct wp_machine *m, uint32_t id)
{
	if (!m->pools[id].listed)
		wp_ids_add(&m->wanted_pools, id);
	m->pools[id].listed = true;
}

void wp_request_worker(struct wp_machine *m, uint32_t id)
{
	struct wp_actor *actor = &m->actors.at[id];
	const struct wp_task *task = wp_task_of(m, actor);
	bool reversed = m->graph->model->pools.at[task->pool].policy == WP_POLICY_STEALING &&
	                (m->variant.pessimistic & WP_RULE_BIT(WP_RULE_TASK_ORDER));
	uint64_t order = actor->program->task == m->scenario->first_task ? 0 : task->order;
	actor->waiting_since = m->now;
	wp_turns_push(&m->pools[task->pool].ready,
	              (struct wp_turn){reversed ? UINT64_MAX - order : order, id, 0});
	want(m, task->pool);
}

void wp_release_worker(struct wp_machine *m, struct wp_actor *actor)
{
	uint32_t pool = wp_task_of(m, actor)->pool;
	if (!actor->worker)
		return;
	wp_free_workers_add(&m->pools[pool].free,
	                    (struct wp_free_worker){m->now, actor->worker - 1, wp_share_node(actor)});
	actor->worker = 0;
	want(m, pool);
}

static void give_worker(struct wp_machine *m, uint32_t pool_id, uint32_t id)
{
	struct wp_pool_state *pool = &m->pools[pool_id];
	const struct wp_pool *recorded = &m->graph->model->pools.at[pool_id];
	const struct wp_ids *sets = &m->graph->worker_sets[pool_id];
	struct wp_actor *actor = &m->actors.at[id];
	struct wp_free_worker worker = pool->free.n
	                                   ? pool->free.at[--pool->free.n]
	                                   : (struct wp_free_worker){.number = pool->started++};
	if (m->now > actor->waiting_since)
		wp_follow_node(actor, worker.node);
	bool pinned = pool->size == recorded->size && worker.number < sets->n && !m->scenario->unpinned;
	actor->worker = worker.number + 1;
	actor->set = pinned ? sets->at[worker.number] : 0;
	actor->slept = worker.since < m->now || !worker.since || recorded->policy == WP_POLICY_JOBS;
	actor->sharing = recorded->policy != WP_POLICY_JOBS;
	actor->suspended = false;
	wp_ids_add(&m->runnable, id);
}

/* Whether a loop whose chunks were not seen has only as many as it must have had. That matters only
 * to more workers than ran it. */
static bool has_least_chunks(struct wp_machine *m, const struct wp_task *task)
{
	if (task->belief != WP_LIKELY || !task->least_chunks ||
	    m->pools[task->pool].size <= m->graph->model->pools.at[task->pool].size)
		return false;
	m->outcome->doubts.pessimistic |= WP_RULE_BIT(task->rule);
	return m->variant.pessimistic & WP_RULE_BIT(task->rule);
}

/* Whether the task is a loop, and one that this replay divides. */
static bool divides(struct wp_machine *m, const struct wp_task *task)
{
	uint64_t rule = WP_RULE_BIT(task->rule);
	if (!task->schedule)
		return false;
	if (task->belief == WP_UNLIKELY) {
		m->outcome->doubts.optimistic |= rule;
		return m->variant.optimistic & rule;
	}
	if (task->belief == WP_CERTAIN || task->least_chunks)
		return true;
	m->outcome->doubts.pessimistic |= rule;
	return !(m->variant.pessimistic & rule);
}

static double iterations_of(const struct wp_program *program)
{
	return program->positions[program->n_steps - 1];
}

/* Moves a chunk to the step that holds its first iteration. */
static void seek(struct wp_actor *chunk)
{
	const struct wp_program *program = chunk->program;
	size_t at = WP_COUNT_BEFORE(i, program->n_steps, program->positions[i] < chunk->from);
	if (at == 0)
		while (program->steps[at++].kind != WP_STEP_BEGIN)
			;
	else if (wp_step_takes_time(&program->steps[at - 1]) && program->positions[at] > chunk->from)
		at--;
	chunk->step = &program->steps[at];
}

/* A static loop or a team of one did not show what a shared counter costs. At worst, its workers
 * get their chunks one at a time. */
static double hand_out_ns(struct wp_machine *m, const struct wp_task *loop, enum wp_schedule kind)
{
	const struct wp_pool *pool = &m->graph->model->pools.at[loop->pool];
	uint32_t workers = m->pools[loop->pool].size;
	bool was_static = loop->schedule == WP_SCHEDULE_STATIC;
	if (!loop->counted || kind == WP_SCHEDULE_STATIC || workers == 1 ||
	    (workers <= pool->size && !was_static))
		return (double)pool->task_ns;
	double ns = (double)MAX(pool->task_ns, LEAST_HAND_OUT_NS);
	m->outcome->doubts.pessimistic |= WP_RULE_BIT(WP_RULE_TEAM_COSTS);
	return m->variant.pessimistic & WP_RULE_BIT(WP_RULE_TEAM_COSTS)
	           ? ns * wp_team_cost_factor(workers, was_static ? 1 : pool->size, true)
	           : ns;
}

/* Sets `to`, `stride` and `extra_ns` of a loop's next chunk. Returns whether it is the last. */
static bool cut_chunk(struct wp_machine *m, const struct wp_actor *loop, struct wp_actor *chunk)
{
	const struct wp_task *task = wp_task_of(m, loop);
	double total = iterations_of(loop->program), workers = m->pools[task->pool].size;
	struct wp_loop_schedule schedule = {task->schedule, task->chunk};
	if (m->scenario->schedules && m->scenario->schedules[task->site].kind)
		schedule = m->scenario->schedules[task->site];
	bool balanced = m->scenario->balanced && m->scenario->balanced[task->site];
	if (balanced)
		schedule = (struct wp_loop_schedule){WP_SCHEDULE_DYNAMIC, 1};

	double asked = (double)MAX(schedule.chunk, 1);
	double size =
		MAX(asked, floor(total / MAX(MAX_CHUNKS_PER_WORKER * workers, task->n_stretches)));
	double hand_outs = task->counted && !balanced ? size / asked : 1;
	if (has_least_chunks(m, task)) {
		size = MAX(size, ceil(total / task->least_chunks));
	} else if (schedule.kind == WP_SCHEDULE_GUIDED) {
		size = MAX(asked, ceil((total - chunk->from) / workers));
		hand_outs = 1;
	} else if (schedule.kind == WP_SCHEDULE_STATIC && !schedule.chunk) {
		size = ceil((total - chunk->from) / (workers - loop->chunks));
		hand_outs = 1;
	} else if (schedule.kind == WP_SCHEDULE_STATIC) {
		chunk->stride = size * workers;
		hand_outs = 1;
	}
	chunk->to = chunk->from + size;
	chunk->extra_ns =
		hand_outs * hand_out_ns(m, task, balanced ? WP_SCHEDULE_STATIC : schedule.kind);
	return chunk->to >= total || (chunk->stride > 0 && loop->chunks + 1 >= workers);
}

/* Returns the actor of the loop's next chunk. */
static uint32_t start_chunk(struct wp_machine *m, uint32_t loop_id, bool *last)
{
	if (!m->spare_actors.n) {
		wp_ids_add(&m->spare_actors, m->actors.n);
		wp_actors_add(&m->actors, (struct wp_actor){0});
	}
	uint32_t id = m->spare_actors.at[--m->spare_actors.n];
	struct wp_actor *chunk = &m->actors.at[id], *loop = &m->actors.at[loop_id];
	*chunk = (struct wp_actor){.program = loop->program,
	                           .waiting_since = loop->waiting_since,
	                           .left = -1,
	                           .load_scale = 1,
	                           .work_scale = 1,
	                           .from = loop->from,
	                           .loop = loop_id,
	                           .ticket = chunk->ticket,
	                           .node = wp_share_node(loop)};
	*last = cut_chunk(m, loop, chunk);
	seek(chunk);
	loop->from = *last ? INFINITY : chunk->to;
	loop->chunks++;
	loop->unfinished++;
	return id;
}

void wp_assign_workers(struct wp_machine *m)
{
	uint32_t pool_id = m->wanted_pools.at[--m->wanted_pools.n];
	struct wp_pool_state *pool = &m->pools[pool_id];
	pool->listed = false;
	while (pool->ready.n && (pool->free.n || pool->started < pool->size)) {
		uint32_t id = pool->ready.at[0].actor;
		struct wp_actor *actor = &m->actors.at[id];
		bool leaves_queue = true;
		if (!actor->suspended && divides(m, wp_task_of(m, actor)))
			id = start_chunk(m, id, &leaves_queue);
		else if (!actor->suspended)
			actor->extra_ns = (double)m->graph->model->pools.at[pool_id].task_ns;
		if (leaves_queue)
			wp_turns_pop(&pool->ready);
		give_worker(m, pool_id, id);
	}
}

bool wp_finish_chunk(struct wp_machine *m, uint32_t id)
{
	struct wp_actor *chunk = &m->actors.at[id], *loop = &m->actors.at[chunk->loop];
	if (chunk->stride > 0 && chunk->from + chunk->stride < iterations_of(chunk->program)) {
		chunk->from += chunk->stride;
		chunk->to += chunk->stride;
		seek(chunk);
		return true;
	}
	wp_release_worker(m, chunk);
	wp_ids_add(&m->spare_actors, id);
	if (--loop->unfinished == 0 && isinf(loop->from)) {
		const struct wp_step *end = &loop->program->steps[loop->program->n_steps - 1];
		while (end->kind != WP_STEP_END)
			end--;
		loop->step = end;
		wp_follow_node(loop, wp_share_node(chunk));
		wp_ids_add(&m->runnable, chunk->loop);
	}
	return false;
}
