/* Gives work CPUs, and moves the simulated time on. */
#include "analysis/model/places.h"
#include "analysis/replay/machine.h"
#include "analysis/replay/teams.h"

#define SLICE_NS 1000000
/* Bounds on the slices beyond those that the steps need anyway. Slices grow to keep to these, so
 * that a small recording of a long time replays quickly. */
#define MAX_SLICES 4000000
#define SLICES_PER_EVENT 20
#define SPARE_SLICES 5000
/* With more than this many, slices are longer while no thread waits for a CPU. One of a set's CPUs
 * still comes free about every TURN_NS, as on two CPUs with the shortest slices. */
#define MANY_SLICES 500000
#define TURN_NS 500000
/* A bound on one step's length under absurd factors, which keeps sums from overflowing. */
#define MAX_NS ((double)WP_MAX_WALL)

/* The lowest and the highest of `count` factors and 1. `scales` may be NULL. */
static void find_extremes(const double *scales, uint32_t count, double *lowest, double *highest)
{
	*lowest = *highest = 1;
	for (uint32_t i = 0; scales && i < count; i++) {
		*lowest = MIN(*lowest, scales[i]);
		*highest = MAX(*highest, scales[i]);
	}
}

/* `cpu_ns` is a bound on the work of the whole replay. */
static void choose_slices(struct wp_machine *m, double cpu_ns)
{
	uint64_t most =
		MIN(SPARE_SLICES + SLICES_PER_EVENT * m->graph->run->quality.events, MAX_SLICES);
	uint32_t fewest_cpus = m->cpus;
	WP_EACH (size, m->graph->model->cpu_sets)
		fewest_cpus = MIN(fewest_cpus, *size);
	m->slice_ns = (uint64_t)CLAMP(cpu_ns / (double)most, SLICE_NS, MAX_NS);
	m->uncontended_slice_ns =
		MAX(m->slice_ns, (uint64_t)MIN(cpu_ns / MANY_SLICES, (double)fewest_cpus * TURN_NS));
}

/* For an actor that has no CPU yet. */
static uint64_t slice_now(const struct wp_machine *m)
{
	return m->used + m->ready.n + m->runnable.n < m->cpus ? m->uncontended_slice_ns : m->slice_ns;
}

void wp_cpus_init(struct wp_machine *m)
{
	const struct wp_graph *graph = m->graph;
	const struct wp_scenario *scenario = m->scenario;
	double fastest, slowest, fastest_thread, slowest_thread;
	find_extremes(scenario->stack_scale, graph->run->calls.n_nodes, &fastest, &slowest);
	find_extremes(scenario->thread_scale, graph->run->n_threads, &fastest_thread, &slowest_thread);
	m->stackless_scale = fastest < 1 ? fastest : slowest;
	choose_slices(m, (double)graph->cpu_ns * slowest * slowest_thread);
	/* Other programs take a smaller part of a larger machine. */
	bool other_run = wp_is_other_run(graph->model, scenario);
	m->outsider_scale =
		scenario->idle_machine || other_run ? 0 : MIN(1, (double)graph->model->cpus / m->cpus);
	if (other_run && graph->run->openmp)
		m->in_hooks = wp_nodes_under(&graph->run->calls, WP_PATTERNS(WP_HOOKS_MARKER));
	/* Threads that stay where a team shrinks would not be there to spin. */
	m->variant.no_spinning |= other_run && scenario->threads <= m->cpus;
	m->sets = g_new0(struct wp_cpu_set, graph->model->cpu_sets.n);
	for (size_t i = 0; i < graph->model->cpu_sets.n; i++)
		m->sets[i].size = graph->model->cpu_sets.at[i];
}

void wp_cpus_clear(struct wp_machine *m)
{
	for (size_t i = 0; i < m->graph->model->cpu_sets.n; i++)
		wp_turns_clear(&m->sets[i].parked);
	g_free(m->sets);
	g_free(m->in_hooks);
	wp_turns_clear(&m->ready);
	wp_turns_clear(&m->timers);
}

static double stack_scale(const struct wp_machine *m, uint32_t stack)
{
	const double *scales = m->scenario->stack_scale;
	if (!scales)
		return 1;
	bool stackless = m->variant.stackless_changed && scales[stack] == 1 &&
	                 (!stack || (m->graph->run->calls.nodes[stack].flags & WP_NODE_CUT));
	return stackless ? m->stackless_scale : scales[stack];
}

static bool doubts_team_costs(struct wp_machine *m)
{
	m->outcome->doubts.pessimistic |= WP_RULE_BIT(WP_RULE_TEAM_COSTS);
	return m->variant.pessimistic & WP_RULE_BIT(WP_RULE_TEAM_COSTS);
}

/* Of the master's work in the summed interval that it enters. */
static double hooks_share(const struct wp_machine *m, const struct wp_actor *master)
{
	double ns = 0;
	for (const struct wp_step *step = master->step + 1;
	     m->in_hooks && step->kind != WP_STEP_SUMMED && step->kind != WP_STEP_EXIT; step++)
		ns += step->kind == WP_STEP_WORK && !(step->flags & WP_STEP_OVERHEAD) &&
		              m->in_hooks[step->stack]
		          ? (double)step->ns
		          : 0;
	return MIN(1, ns / MAX(master->summed->sampled_ns, 1));
}

/* The actor enters a summed interval, or with NULL leaves one. */
static void enter_summed(struct wp_machine *m, struct wp_actor *actor,
                         const struct wp_summed *summed)
{
	uint32_t threads = m->scenario->threads;
	actor->sharing &= !actor->summed;
	actor->summed = summed && threads && threads != summed->size ? summed : NULL;
	if (!actor->summed || actor->program->thread != summed->master)
		return;
	actor->forecast =
		wp_forecast_summed(m->graph->model, summed, MIN(threads, m->cpus), doubts_team_costs(m));
	actor->extra_ns += actor->forecast.overhead_ns * (1 - hooks_share(m, actor)) +
	                   (summed->sampled_ns > 0 ? 0 : actor->forecast.work_ns);
}

/* Whether the actor's step is work of a master that stands for its whole team. */
static bool works_for_team(const struct wp_machine *m, const struct wp_actor *actor)
{
	const struct wp_step *step = actor->step;
	return actor->summed && actor->program->thread == actor->summed->master &&
	       step->kind == WP_STEP_WORK && !(step->flags & WP_STEP_OVERHEAD) &&
	       wp_summed_covers(m->graph->run, actor->summed, step->stack);
}

/* What a team's new size multiplies the length of the actor's step by. */
static double team_scale(struct wp_machine *m, const struct wp_actor *actor)
{
	const struct wp_step *step = actor->step;
	const struct wp_summed *summed = actor->summed;
	if (step->kind == WP_STEP_DELAY && step->arg) {
		uint32_t size = m->pools[step->arg].size,
				 recorded = m->graph->model->pools.at[step->arg].size;
		return size == recorded ? 1 : wp_team_cost_factor(size, recorded, doubts_team_costs(m));
	}
	if (!summed)
		return 1;
	if (works_for_team(m, actor))
		return actor->forecast.work_ns * actor->forecast.ways / MAX(summed->sampled_ns, 1);
	if (actor->program->thread != summed->master ||
	    wp_summed_covers(m->graph->run, summed, step->stack))
		return 0;
	return step->kind == WP_STEP_WORK && !step->reason ? summed->serial_scale : 1;
}

/* What the scenario multiplies the length of the actor's step by. */
static double scale_of(const struct wp_machine *m, struct wp_actor *actor)
{
	const struct wp_scenario *scenario = m->scenario;
	const struct wp_program *program = actor->program;
	const struct wp_step *step = actor->step;
	if ((step->flags & WP_STEP_FILLER) ||
	    (step->kind == WP_STEP_DELAY && !step->stack && !step->reason))
		return 1;
	if (m->in_hooks && m->in_hooks[step->stack])
		return 0;
	if (step->flags & WP_STEP_WAKEUP) {
		/* What is more than the usual time was spent behind another program. */
		double usual = MIN(1, (double)m->graph->wakeup_ns / (double)step->ns);
		return usual + (1 - usual) * m->outsider_scale;
	}
	double scale = step->flags & WP_STEP_OUTSIDER ? m->outsider_scale : 1;
	if (step->flags & WP_STEP_UNSELECTED)
		return scale;
	if (step->kind == WP_STEP_INTERRUPTION)
		return actor->work_scale * stack_scale(m, step->stack);
	/* A stop lasts until someone lets the program go on, whatever code it caught. */
	if (step->reason != WP_REASON_STOPPED)
		scale *= stack_scale(m, step->stack);
	if (step->reason)
		return scenario->wait_scale[step->reason]
		           ? scale * scenario->wait_scale[step->reason][step->stack]
		           : scale;
	if (scenario->thread_scale)
		scale *= scenario->thread_scale[program->threads ? program->threads[step - program->steps]
		                                                 : program->thread];
	scale *= actor->load_scale;
	if (!(step->flags & WP_STEP_OVERHEAD))
		actor->work_scale = scale;
	return scale;
}

/* The part of its step that a chunk has. */
static double part_of(const struct wp_actor *actor)
{
	if (!actor->loop)
		return 1;
	const double *position = &actor->program->positions[actor->step - actor->program->steps];
	double width = position[1] - position[0];
	return width > 0 ? (MIN(actor->to, position[1]) - MAX(actor->from, position[0])) / width : 1;
}

static struct wp_turn turn_at(const struct wp_machine *m, uint32_t id, uint64_t time)
{
	return (struct wp_turn){time, id, m->actors.at[id].ticket};
}

static bool is_void(const struct wp_machine *m, const struct wp_turn *turn)
{
	return turn->ticket != m->actors.at[turn->actor].ticket;
}

static void start_slice(struct wp_machine *m, uint32_t id)
{
	struct wp_actor *actor = &m->actors.at[id];
	const struct wp_step *step = actor->step;
	uint64_t slice = slice_now(m);
	uint32_t lanes = 1;
	/* Work that is made parallel gets the CPUs on which others only spin. */
	if (m->scenario->ways && m->scenario->ways[step->stack] &&
	    !(step->flags & (WP_STEP_OVERHEAD | WP_STEP_UNSELECTED))) {
		uint32_t most = MIN(m->scenario->ways[step->stack], m->sets[actor->set].size);
		lanes = CLAMP(m->cpus + m->filling - m->used, 1, most);
	}
	if (works_for_team(m, actor))
		lanes = CLAMP(m->cpus + m->filling - m->used, 1, actor->forecast.ways);
	if (actor->summed)
		actor->sharing = works_for_team(m, actor);
	actor->lanes = lanes;
	actor->slice_start = m->now;
	m->used += lanes;
	m->sharing += actor->sharing;
	m->sets[actor->set].used++;
	m->filling += step->flags & WP_STEP_FILLER ? 1 : 0;
	m->working += step->flags & WP_STEP_OVERHEAD ? 0 : lanes;

	double ns = lanes == 1 ? actor->left : actor->left / lanes;
	bool whole = ns <= (double)slice;
	actor->left = whole ? 0 : actor->left - (double)slice * lanes;
	wp_turns_push(&m->timers, turn_at(m, id, m->now + (whole ? (uint64_t)(ns + 0.5) : slice)));
}

static void leave_cpu(struct wp_machine *m, struct wp_actor *actor)
{
	struct wp_cpu_set *set = &m->sets[actor->set];
	m->used -= actor->lanes;
	m->sharing -= actor->sharing;
	set->used--;
	m->filling -= actor->step->flags & WP_STEP_FILLER ? 1 : 0;
	m->working -= actor->step->flags & WP_STEP_OVERHEAD ? 0 : actor->lanes;
	actor->lanes = 0;
	while (set->parked.n) {
		struct wp_turn next = wp_turns_pop(&set->parked);
		if (!is_void(m, &next)) {
			wp_turns_push(&m->ready, next);
			break;
		}
	}
}

void wp_schedule_pause(struct wp_machine *m, uint32_t id, uint64_t ns)
{
	m->actors.at[id].slice_start = m->now;
	wp_turns_push(&m->timers, turn_at(m, id, m->now + ns));
}

static bool is_plain_work(const struct wp_step *step)
{
	return step->kind == WP_STEP_WORK && !step->flags && !step->reason;
}

/* A long slice has room for many samples' work, which then takes one turn in the event queue. The
 * trace gives all of it to one of their stacks, drawn by length. */
static void fill_slice(struct wp_machine *m, struct wp_actor *actor)
{
	uint64_t slice = slice_now(m);
	if (slice == SLICE_NS || actor->loop || actor->summed || m->scenario->ways ||
	    !is_plain_work(actor->step))
		return;
	while (is_plain_work(actor->step + 1) && !actor->step[1].arg) {
		actor->step++;
		double ns = (double)actor->step->ns * scale_of(m, actor);
		if (actor->left + ns > (double)slice) {
			actor->step--;
			return;
		}
		actor->left += ns;
		if (!m->variant.traced)
			continue;
		m->draw = m->draw * 1664525 + 1013904223; /* a linear congruential generator */
		uint32_t stacks[] = {actor->stack, actor->step->stack}; /* a branch would often miss */
		actor->stack = stacks[m->draw * actor->left < ns * UINT32_MAX];
	}
}

bool wp_schedule(struct wp_machine *m, uint32_t id)
{
	struct wp_actor *actor = &m->actors.at[id];
	const struct wp_step *step = actor->step;
	uint64_t patience = 0;
	if (step->kind == WP_STEP_SUMMED) {
		enter_summed(m, actor, step->arg ? &m->graph->model->summed.at[step->arg - 1] : NULL);
		return false;
	}
	if (actor->left < 0) {
		if ((step->flags & WP_STEP_WAKEUP) && !actor->slept)
			return false;
		bool spins = (step->flags & WP_STEP_FILLER) || step->reason;
		actor->stack = step->stack;
		double scale = scale_of(m, actor) * part_of(actor) * team_scale(m, actor);
		double ns = MIN((double)step->ns * scale, MAX_NS);
		/* The master stands for a resized team, and needs its workers' CPUs. */
		bool absent = actor->summed && actor->program->thread != actor->summed->master;
		if (step->kind != WP_STEP_WORK || absent || (spins && m->variant.no_spinning)) {
			actor->left = 0;
			actor->slept = true;
			wp_schedule_pause(m, id, (uint64_t)(ns + 0.5));
			return true;
		}
		actor->left = ns + actor->extra_ns;
		actor->slept &= (step->flags & WP_STEP_WAKEUP) != 0;
		patience = (uint64_t)MIN(step->arg * scale, MAX_NS);
		patience -= MIN(patience, actor->held_up);
		actor->extra_ns = 0;
		actor->held_up = 0;
		fill_slice(m, actor);
	}
	bool has_room = m->used < m->cpus && m->sets[actor->set].used < m->sets[actor->set].size;
	if (!patience && has_room && (!m->ready.n || m->ready.at[0].key > m->now))
		start_slice(m, id);
	else
		wp_turns_push(&m->ready, turn_at(m, id, m->now + patience));
	return true;
}

void wp_unschedule(struct wp_machine *m, uint32_t id)
{
	struct wp_actor *actor = &m->actors.at[id];
	if (actor->lanes)
		leave_cpu(m, actor);
	actor->ticket++;
	actor->left = -1;
}

/* Whether a thread's work is its part of what several do: an uneven load, or in a hooked region. */
static bool is_share(const struct wp_machine *m, const struct wp_actor *actor)
{
	const struct wp_run *run = m->graph->run;
	return actor->sharing || (run->openmp && run->calls.nodes[actor->stack].region);
}

/* Adds the slice or the delay that ends now to the actor's list. */
static void trace(struct wp_machine *m, struct wp_actor *actor)
{
	const struct wp_step *step = actor->step;
	const struct wp_task *task = wp_task_of(m, actor);
	const struct wp_pool_state *pool = &m->pools[task->pool];
	struct wp_trace *nodes = &m->outcome->trace;
	bool works = step->kind == WP_STEP_WORK;
	struct wp_trace_node node = {
		.kind = works ? WP_LIMIT_WORK : WP_LIMIT_WAIT,
		.reason = works ? 0 : step->reason,
		.starving = pool->free.n || pool->started < pool->size,
		.limit = WP_SCALING_LIMIT_COUNT,
		.previous = actor->node,
		.function = wp_owner_function(m->graph->run, actor->stack),
		.resource = actor->resource,
		.task = actor->program->task,
	};
	if (task->site && !task->n_stretches) { /* a team's fork, barrier or join */
		node.reason = WP_REASON_BARRIER;
		node.function = wp_owner_function(m->graph->run, task->site);
		node.limit = WP_SCALING_OVERHEAD;
	} else if (actor->summed && works && (!step->ns || works_for_team(m, actor))) {
		node.limit = step->ns ? actor->forecast.limit : WP_SCALING_OVERHEAD;
	} else if (works && !actor->program->task && is_share(m, actor)) {
		node.limit = 2 * m->working < m->cpus ? WP_SCALING_IMBALANCE : WP_SCALING_WORK;
	}
	const struct wp_trace_node *last = &nodes->at[actor->node];
	if (!actor->owns_node || last->function != node.function || last->kind != node.kind ||
	    last->reason != node.reason || last->resource != node.resource ||
	    last->starving != node.starving || last->limit != node.limit) {
		actor->node = nodes->n;
		actor->owns_node = true;
		wp_trace_add(nodes, node);
	}
	nodes->at[actor->node].ns += m->now - actor->slice_start;
}

uint32_t wp_next_due(struct wp_machine *m)
{
	while (m->timers.n && m->timers.at[0].key == m->now) {
		struct wp_turn timer = wp_turns_pop(&m->timers);
		struct wp_actor *actor = &m->actors.at[timer.actor];
		if (is_void(m, &timer))
			continue;
		if (actor->lanes)
			leave_cpu(m, actor);
		if (m->variant.traced && actor->left >= 0 && m->now > actor->slice_start &&
		    !(actor->step->flags & (WP_STEP_FILLER | WP_STEP_WAKEUP | WP_STEP_OUTSIDER)))
			trace(m, actor);
		if (actor->left == 0) {
			actor->left = -1;
			actor->step++;
			/* Too many programs run at once for the processor to see where each goes on. */
			__builtin_prefetch((const char *)actor->step + 128);
			const struct wp_program *program = actor->program;
			if (actor->loop)
				__builtin_prefetch(&program->positions[actor->step - program->steps] + 16);
		}
		return timer.actor;
	}
	return 0;
}

static void dispatch(struct wp_machine *m)
{
	while (m->ready.n && m->used < m->cpus) {
		struct wp_turn next = wp_turns_pop(&m->ready);
		struct wp_cpu_set *set = &m->sets[m->actors.at[next.actor].set];
		if (is_void(m, &next)) {
			/* It may have been the one that was called up for its set's free CPU. */
			if (set->parked.n)
				wp_turns_push(&m->ready, wp_turns_pop(&set->parked));
		} else if (set->used < set->size) {
			start_slice(m, next.actor);
		} else {
			wp_turns_push(&set->parked, next);
		}
	}
}

bool wp_advance(struct wp_machine *m)
{
	dispatch(m);
	while (m->timers.n && is_void(m, &m->timers.at[0]))
		wp_turns_pop(&m->timers);
	if (!m->timers.n)
		return false;
	uint64_t next = m->timers.at[0].key;
	m->outcome->level_ns[MIN(m->working, m->outcome->n_levels - 1)] += next - m->now;
	m->outcome->overhead_ns += (double)(m->used - m->working) * (double)(next - m->now);
	if (m->working <= 1 && !m->sharing)
		m->outcome->serial_ns += next - m->now;
	m->now = next;
	return true;
}
