/* Takes the programs' steps, and keeps their latches and locks. */
#include "analysis/replay/simulator.h"

#include "analysis/replay/machine.h"

#define MAX_DEADLOCKS 1000
/* Waits at likely edges that add up to less than this part of the run deserve no second replay. */
#define NOTABLE_DIVISOR 200

struct latch {
	uint32_t missing; /* signals */
	uint32_t waiter;  /* the first of a list */
};

struct lock {
	uint32_t holder;
	uint32_t released;       /* in the trace: where it last was */
	bool contested;          /* listed in `contested` */
	bool overtaken;          /* the holder's section; see `overtaken_ns2` */
	uint64_t taken, latest;  /* in recorded time: by its holder, and by any so far */
	struct wp_turns waiters; /* by recorded time */
};

struct simulation {
	struct wp_machine machine;
	struct latch *latches;
	struct lock *locks;
	struct wp_ids contested;           /* locks that are free and wanted */
	uint64_t likely_ns[WP_RULE_COUNT]; /* waited at likely edges and sections */
	uint32_t alive;
	bool over;
};

static struct wp_actor *actor_of(const struct simulation *s, uint32_t id)
{
	return &s->machine.actors.at[id];
}

/* The latch of a step that waits at one. For a lock, one that has its section's rule. */
static struct wp_latch latch_of(const struct simulation *s, const struct wp_step *step)
{
	if (step->kind == WP_STEP_WAIT)
		return s->machine.graph->latches.at[step->arg];
	if (step->stack)
		return (struct wp_latch){.rule = step->stack, .belief = WP_LIKELY};
	return (struct wp_latch){0};
}

/* Ends the actor's wait. `cause` is a node of the trace. */
static void wake(struct simulation *s, uint32_t id, uint32_t cause)
{
	struct wp_machine *m = &s->machine;
	struct wp_actor *actor = actor_of(s, id);
	const struct wp_step *wait = actor->waiting;
	struct wp_latch latch = latch_of(s, wait);
	uint64_t waited = m->now - actor->waiting_since;
	bool spinning = (actor->step->flags & WP_STEP_FILLER) && actor->step->kind == WP_STEP_WORK;
	bool spins = (wait[1].flags & WP_STEP_FILLER) || latch.kind == WP_EDGE_DEPARTURE;
	wp_unschedule(m, id);
	while (actor->step->flags & WP_STEP_FILLER)
		actor->step++;
	/* A task that has not begun keeps no thread waiting. */
	if (actor->worker || !actor->program->task || latch.belief != WP_CERTAIN)
		m->outcome->waited_ns[latch.rule] += waited;
	s->likely_ns[latch.rule] += latch.belief == WP_LIKELY ? waited : 0;
	actor->held_up = wait->reason ? 0 : actor->held_up + waited;
	/* A lock that was free is taken without a sleep, and so without the cost of waking. */
	actor->slept |= waited || (!spinning && wait->kind != WP_STEP_ACQUIRE);
	actor->waiting = NULL;
	if (waited)
		wp_follow_node(actor, cause);
	/* A wake-up that found no idle CPU in the recording, or that did not happen there, would take
	 * the usual time. */
	const struct wp_step *next = actor->step;
	if (actor->suspended)
		wp_request_worker(m, id);
	else if (waited && !spins && m->graph->wakeup_ns && !actor->set && !actor->worker &&
	         m->used + m->ready.n + m->runnable.n + 1 < m->cpus && next->kind == WP_STEP_WORK &&
	         !(next->flags & WP_STEP_OVERHEAD))
		wp_schedule_pause(m, id, m->graph->wakeup_ns);
	else
		wp_ids_add(&m->runnable, id);
}

static void begin_waiting(struct simulation *s, struct wp_actor *actor)
{
	actor->waiting = actor->step;
	actor->waiting_since = s->machine.now;
}

/* Whether the replay's variant or its scenario lets the actor pass a step that would wait. */
static bool is_waived(const struct simulation *s, const struct wp_step *step)
{
	const struct wp_machine *m = &s->machine;
	struct wp_latch latch = latch_of(s, step);
	uint64_t rule = WP_RULE_BIT(latch.rule);
	if (latch.belief == WP_LIKELY && (m->variant.optimistic & rule))
		return true;
	if (latch.belief == WP_UNLIKELY && !(m->variant.pessimistic & rule)) {
		m->outcome->doubts.pessimistic |= rule;
		return true;
	}
	if (m->scenario->overlapped && step->kind == WP_STEP_WAIT && step->reason == WP_REASON_MESSAGE)
		return m->scenario->overlapped[step->stack];
	if (!m->scenario->uncontended)
		return false;
	if (step->kind == WP_STEP_ACQUIRE)
		return m->scenario->uncontended[m->graph->model->resources.at[step->arg].object];
	return step->reason == WP_REASON_LOCK &&
	       m->scenario->wait_scale[WP_REASON_LOCK][step->stack] == 0;
}

/* A job that is to start first is ready when the first of its batch is. */
static uint32_t awaited_latch(const struct wp_machine *m, const struct wp_actor *actor,
                              const struct wp_step *step)
{
	uint32_t task = actor->program->task;
	if (!task || task != m->scenario->first_task || step != actor->program->steps)
		return step->arg;
	const struct wp_step *first =
		m->graph->programs[m->graph->run->n_threads + m->scenario->first_in_batch].steps;
	return first->kind == WP_STEP_WAIT ? first->arg : step->arg;
}

static void wait_at(struct simulation *s, uint32_t id, const struct wp_step *step)
{
	struct wp_actor *actor = actor_of(s, id);
	struct latch *latch = &s->latches[awaited_latch(&s->machine, actor, step)];
	if (!latch->missing || is_waived(s, step))
		return;
	actor->next_waiter = latch->waiter;
	latch->waiter = id;
	begin_waiting(s, actor);
	if (actor->worker && latch_of(s, step).kind == WP_EDGE_TASK) {
		actor->suspended = true;
		wp_release_worker(&s->machine, actor);
	}
}

static void open_latch(struct simulation *s, struct latch *latch, uint32_t cause)
{
	latch->missing = 0;
	for (; latch->waiter; latch->waiter = actor_of(s, latch->waiter)->next_waiter)
		wake(s, latch->waiter, cause);
}

static void contest(struct simulation *s, uint32_t resource)
{
	struct lock *lock = &s->locks[resource];
	if (!lock->holder && lock->waiters.n && !lock->contested) {
		lock->contested = true;
		wp_ids_add(&s->contested, resource);
	}
}

static void acquire(struct simulation *s, uint32_t id, const struct wp_step *step)
{
	struct lock *lock = &s->locks[step->arg];
	if (lock->holder == id || is_waived(s, step))
		return;
	wp_turns_push(&lock->waiters, (struct wp_turn){.key = step->ns, .actor = id});
	begin_waiting(s, actor_of(s, id));
	contest(s, step->arg);
}

static void release(struct simulation *s, uint32_t resource)
{
	struct lock *lock = &s->locks[resource];
	struct wp_actor *holder = actor_of(s, lock->holder);
	lock->holder = 0;
	lock->released = wp_share_node(holder);
	holder->resource = holder->resource == resource ? 0 : holder->resource;
	contest(s, resource);
}

static void end_section(struct simulation *s, uint32_t id, const struct wp_step *step)
{
	const struct lock *lock = &s->locks[step->arg];
	if (lock->holder != id)
		return;
	double length = lock->overtaken ? (double)step->ns - (double)lock->taken : 0;
	s->machine.outcome->overtaken_ns2 += length * length;
	release(s, step->arg);
}

/* Locks change hands last in each instant, when all who want them have come. */
static void grant(struct simulation *s)
{
	struct wp_machine *m = &s->machine;
	uint32_t resource = s->contested.at[--s->contested.n];
	struct lock *lock = &s->locks[resource];
	struct wp_turn next = wp_turns_pop(&lock->waiters);
	struct wp_actor *actor = actor_of(s, next.actor);
	lock->contested = false;
	lock->holder = next.actor;
	lock->taken = next.key;
	lock->overtaken = next.key < lock->latest && (actor->waiting->flags & WP_STEP_UNSEEN_START);
	lock->latest = MAX(lock->latest, next.key);
	actor->resource = resource;
	uint32_t cause = m->outcome->trace.n;
	if (m->variant.traced && m->now > actor->waiting_since)
		wp_trace_add(&m->outcome->trace, (struct wp_trace_node){.kind = WP_LIMIT_LOCK,
		                                                        .previous = lock->released,
		                                                        .resource = resource});
	wake(s, next.actor, cause);
}

/* Returns whether the actor can go on to its next step now. */
static bool take_step(struct simulation *s, uint32_t id, const struct wp_step *step)
{
	struct wp_machine *m = &s->machine;
	struct wp_actor *actor = actor_of(s, id);
	switch (step->kind) {
	case WP_STEP_WAIT:
		wait_at(s, id, step);
		break;
	case WP_STEP_SIGNAL:
		if (s->latches[step->arg].missing && --s->latches[step->arg].missing == 0)
			open_latch(s, &s->latches[step->arg], wp_share_node(actor));
		break;
	case WP_STEP_ACQUIRE:
		acquire(s, id, step);
		break;
	case WP_STEP_RELEASE:
		end_section(s, id, step);
		break;
	case WP_STEP_LOAD: {
		const struct wp_thread_load *load =
			step->arg ? &m->graph->model->loads.at[step->arg - 1] : NULL;
		bool balance = load && m->scenario->balanced && m->scenario->balanced[load->site];
		actor->sharing = load;
		actor->load_scale = balance ? load->to_mean : 1;
		break;
	}
	case WP_STEP_PIN:
		actor->set = m->scenario->unpinned ? 0 : step->arg;
		break;
	case WP_STEP_BEGIN:
		if (!wp_task_of(m, actor)->pool ||
		    (m->graph->beliefs && !wp_task_of(m, actor)->n_stretches))
			break;
		actor->step++;
		wp_request_worker(m, id);
		return false;
	case WP_STEP_END:
		wp_release_worker(m, actor);
		break;
	case WP_STEP_EXIT: {
		bool counts = actor->program->task || !m->graph->run->threads[id].periodic;
		m->outcome->last_node = actor->node;
		s->alive -= counts;
		s->over = m->graph->finisher ? id == m->graph->finisher : s->alive == 0;
		return false;
	}
	default:
		return !wp_schedule(m, id);
	}
	return true;
}

static bool is_past_chunk(const struct wp_actor *actor)
{
	const double *positions = actor->program->positions;
	double position = positions[actor->step - actor->program->steps];
	return actor->step->kind == WP_STEP_END ||
	       (position >= actor->to && actor->to < positions[actor->program->n_steps - 1]);
}

/* Takes steps until the actor needs time, has to wait, or exits. */
static void proceed(struct simulation *s, uint32_t id)
{
	struct wp_actor *actor = actor_of(s, id);
	for (;;) {
		bool filler = actor->step->flags & WP_STEP_FILLER;
		if (actor->waiting && (!filler || actor->suspended))
			return;
		if (actor->loop && !filler && is_past_chunk(actor)) {
			if (!wp_finish_chunk(&s->machine, id))
				return;
		} else if ((filler && !actor->waiting) || take_step(s, id, actor->step)) {
			actor->step++;
		} else {
			return;
		}
	}
}

/* Locks may be taken in a new order, and a wrong guess may then close a circle. */
static bool break_deadlock(struct simulation *s)
{
	const struct wp_step *first = NULL;
	WP_EACH (actor, s->machine.actors)
		if (actor->waiting && (!first || actor->waiting->ns < first->ns))
			first = actor->waiting;
	if (!first || ++s->machine.outcome->deadlocks > MAX_DEADLOCKS)
		return false;
	if (first->kind == WP_STEP_ACQUIRE)
		release(s, first->arg);
	else
		open_latch(s, &s->latches[first->arg], s->machine.outcome->last_node);
	return true;
}

static void run_to_end(struct simulation *s)
{
	struct wp_machine *m = &s->machine;
	while (!s->over) {
		uint32_t id = m->runnable.n ? m->runnable.at[--m->runnable.n] : wp_next_due(m);
		if (id)
			proceed(s, id);
		else if (m->wanted_pools.n)
			wp_assign_workers(m);
		else if (s->contested.n)
			grant(s);
		else if (!wp_advance(m) && !break_deadlock(s))
			break;
	}
	m->outcome->abandoned = !s->over;
}

static void set_up(struct simulation *s)
{
	struct wp_machine *m = &s->machine;
	const struct wp_graph *graph = m->graph;
	m->outcome = g_new0(struct wp_outcome, 1);
	m->outcome->cpus = m->cpus = m->scenario->cpus ?: m->scenario->threads ?: graph->model->cpus;
	m->outcome->n_levels = MIN(m->cpus, WP_MAX_CPUS) + 1;
	m->outcome->level_ns = g_new0(uint64_t, m->outcome->n_levels);
	wp_trace_add(&m->outcome->trace, (struct wp_trace_node){0});
	wp_cpus_init(m);
	wp_dispatch_init(m);
	s->latches = g_new0(struct latch, graph->latches.n);
	for (size_t i = 0; i < graph->latches.n; i++)
		s->latches[i] = (struct latch){graph->latches.at[i].signals, 0};
	s->locks = g_new0(struct lock, graph->model->resources.n);
	for (uint32_t id = 0; id < graph->n_programs; id++) {
		const struct wp_program *program = &graph->programs[id];
		wp_actors_add(&m->actors, (struct wp_actor){.program = program,
		                                            .step = program->steps,
		                                            .left = -1,
		                                            .load_scale = 1,
		                                            .work_scale = 1,
		                                            .slept = true});
		if (program->n_steps) {
			wp_ids_add(&m->runnable, id);
			s->alive += program->task || !graph->run->threads[id].periodic;
		}
	}
	s->over = !m->runnable.n;
}

static void tear_down(struct simulation *s)
{
	struct wp_machine *m = &s->machine;
	for (size_t i = 0; i < m->graph->model->resources.n; i++)
		wp_turns_clear(&s->locks[i].waiters);
	wp_cpus_clear(m);
	wp_dispatch_clear(m);
	wp_actors_clear(&m->actors);
	wp_ids_clear(&m->runnable);
	wp_ids_clear(&s->contested);
	g_free(s->latches);
	g_free(s->locks);
}

struct wp_outcome *wp_simulate_graph(const struct wp_graph *graph,
                                     const struct wp_scenario *scenario, struct wp_variant variant)
{
	struct simulation s = {.machine = {.graph = graph, .scenario = scenario, .variant = variant}};
	set_up(&s);
	run_to_end(&s);
	tear_down(&s);

	struct wp_outcome *outcome = s.machine.outcome;
	outcome->ns = s.machine.now + graph->model->tail_ns;
	outcome->level_ns[0] += graph->model->tail_ns;
	outcome->serial_ns += graph->model->tail_ns;
	for (enum wp_rule rule = 0; rule < WP_RULE_COUNT; rule++)
		if (s.likely_ns[rule] > outcome->ns / NOTABLE_DIVISOR)
			outcome->doubts.optimistic |= WP_RULE_BIT(rule);
	return outcome;
}
