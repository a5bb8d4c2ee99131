/* Follows the tasks through the points, in time order: which task each thread is in, which tasks
 * each one waits for, the longest chain of work that leads to it, and what ended each wait. */
#include "analysis/load/openmp/openmp.h"
#include "base/keys.h"

/* The latest of some tasks to end, and the longest chain among them. */
struct ending {
	uint32_t point;
	uint64_t chain_ns;
};

struct task_state {
	struct ending children;
	uint32_t group; /* its innermost open one, or that around it */
	uint32_t wait;  /* the point at which it began to wait, or 0 */
	bool is_pattern;
};

struct group {
	struct ending tasks;
	uint32_t outer;
};

/* A variable of `depend` clauses, among the children of one task. */
struct variable {
	struct wp_scoped_address key; /* its scope is that task */
	uint32_t writer;
	struct wp_ids readers; /* since that one */
};

WP_DEFINE_ARRAY(task_states, struct task_state)
WP_DEFINE_ARRAY(groups, struct group)

struct thread_state {
	struct wp_ids tasks; /* that it is in the middle of */
	uint32_t last;       /* point */
	uint32_t clauses;    /* the task that its DEPEND steps are of */
};

struct follower {
	const struct wp_run *run;
	struct wp_openmp *openmp;
	struct thread_state *threads;
	struct task_states states;
	struct groups groups;
	GHashTable *ids;       /* by process and id: the task */
	GHashTable *releases;  /* by process and lock: the last point */
	GHashTable *variables; /* struct variable */
};

static void free_variable(void *variable)
{
	wp_ids_clear(&((struct variable *)variable)->readers);
	g_free(variable);
}

/* A task's id or a lock's address, set apart from those of other processes. */
static void *process_key(const struct follower *follower, const struct wp_omp_point *point)
{
	uint64_t process = follower->run->threads[point->thread].process;

	return GSIZE_TO_POINTER(point->value ^ process * UINT64_C(0x9e3779b97f4a7c15));
}

static uint32_t add_task(struct follower *follower, struct wp_omp_task task)
{
	task_states_add(&follower->states, (struct task_state){.group = task.group});
	wp_omp_tasks_add(&follower->openmp->tasks, task);
	return follower->states.n - 1;
}

static uint32_t add_child(struct follower *follower, const struct wp_omp_point *point,
                          uint32_t parent)
{
	const struct wp_openmp *openmp = follower->openmp;

	return add_task(follower, (struct wp_omp_task){.construct = point->construct,
	                                               .parent = parent,
	                                               .interval = openmp->tasks.at[parent].interval,
	                                               .created = point - openmp->points.at,
	                                               .group = follower->states.at[parent].group,
	                                               .chain_ns = openmp->tasks.at[parent].chain_ns});
}

static void add_depend(struct wp_openmp *openmp, uint32_t task, uint32_t earlier)
{
	if (!earlier || earlier == task)
		return;
	wp_omp_depends_add(&openmp->depends,
	                   (struct wp_omp_depend){earlier, openmp->tasks.at[task].depends});
	openmp->tasks.at[task].depends = openmp->depends.n - 1;
}

/* A wait's clauses order nothing after it, as its task never runs. */
static void take_clause(struct follower *follower, uint32_t task, uint64_t clause)
{
	struct wp_openmp *openmp = follower->openmp;
	struct variable key = {.key = {clause >> 1, openmp->tasks.at[task].parent}};
	struct variable *variable = g_hash_table_lookup(follower->variables, &key);
	bool runs = openmp->points.at[openmp->tasks.at[task].created].step != WP_OMP_WAIT_DEPEND;

	if (!variable)
		g_hash_table_add(follower->variables, variable = g_memdup2(&key, sizeof(key)));
	add_depend(openmp, task, variable->writer);
	if (clause & 1)
		WP_EACH (reader, variable->readers)
			add_depend(openmp, task, *reader);
	if (runs && clause & 1) {
		variable->writer = task;
		variable->readers.n = 0;
	} else if (runs) {
		wp_ids_add(&variable->readers, task);
	}
}

static void note_ending(struct ending *ending, uint32_t point, uint64_t chain_ns)
{
	ending->point = MAX(ending->point, point);
	ending->chain_ns = MAX(ending->chain_ns, chain_ns);
}

static struct ending ending_of_depends(const struct wp_openmp *openmp, uint32_t task)
{
	struct ending ending = {0};

	for (uint32_t at = openmp->tasks.at[task].depends; at; at = openmp->depends.at[at].next) {
		const struct wp_omp_task *earlier = &openmp->tasks.at[openmp->depends.at[at].task];

		note_ending(&ending, earlier->ended, earlier->chain_ns);
	}
	return ending;
}

static void begin_task(struct follower *follower, struct wp_omp_point *point)
{
	struct wp_openmp *openmp = follower->openmp;
	uint32_t id =
		GPOINTER_TO_UINT(g_hash_table_lookup(follower->ids, process_key(follower, point)));

	if (follower->states.at[id].is_pattern)
		id = add_task(follower, openmp->tasks.at[id]);
	struct ending before = ending_of_depends(openmp, id);

	if (id)
		openmp->tasks.at[id].chain_ns = MAX(openmp->tasks.at[id].chain_ns, before.chain_ns);
	point->cause = MAX(openmp->tasks.at[id].created, before.point);
	point->value = id;
	wp_ids_add(&follower->threads[point->thread].tasks, id);
}

static void end_task(struct follower *follower, uint32_t id, uint32_t point)
{
	struct wp_omp_task *task = &follower->openmp->tasks.at[id];

	if (!id)
		return;
	task->ended = point;
	if (task->undeferred)
		follower->openmp->tasks.at[task->parent].chain_ns = task->chain_ns;
	note_ending(&follower->states.at[task->parent].children, point, task->chain_ns);
	note_ending(&follower->groups.at[task->group].tasks, point, task->chain_ns);
}

static void end_wait(struct follower *follower, struct wp_omp_point *point, uint32_t id)
{
	struct wp_openmp *openmp = follower->openmp;
	struct task_state *state = &follower->states.at[id];
	const struct wp_omp_point *wait = &openmp->points.at[state->wait];
	struct ending ending = wait->step == WP_OMP_WAIT_CHILDREN ? state->children
	                       : wait->step == WP_OMP_WAIT_GROUP
	                           ? follower->groups.at[wait->value].tasks
	                           : ending_of_depends(openmp, wait->value);

	point->cause = ending.point;
	openmp->tasks.at[id].chain_ns = MAX(openmp->tasks.at[id].chain_ns, ending.chain_ns);
	state->wait = 0;
}

/* `id` is the task that the thread was in, and is not 0. */
static void take_in_task(struct follower *follower, struct wp_omp_point *point, uint32_t id)
{
	struct thread_state *own = &follower->threads[point->thread];
	uint32_t at = point - follower->openmp->points.at;

	switch (point->step) {
	case WP_OMP_CREATE:
	case WP_OMP_CREATE_MANY:
	case WP_OMP_CREATE_UNDEFERRED:
		own->clauses = add_child(follower, point, id);
		follower->states.at[own->clauses].is_pattern = point->step == WP_OMP_CREATE_MANY;
		follower->openmp->tasks.at[own->clauses].undeferred =
			point->step == WP_OMP_CREATE_UNDEFERRED;
		g_hash_table_insert(follower->ids, process_key(follower, point),
		                    GUINT_TO_POINTER(own->clauses));
		point->value = own->clauses;
		break;
	case WP_OMP_DEPEND:
		if (own->clauses)
			take_clause(follower, own->clauses, point->value);
		break;
	case WP_OMP_GROUP_BEGIN:
		groups_add(&follower->groups, (struct group){.outer = follower->states.at[id].group});
		follower->states.at[id].group = follower->groups.n - 1;
		break;
	case WP_OMP_WAIT_GROUP:
		point->value = follower->states.at[id].group;
		follower->states.at[id].group = follower->groups.at[point->value].outer;
		follower->states.at[id].wait = at;
		break;
	case WP_OMP_WAIT_DEPEND:
		point->value = own->clauses = add_child(follower, point, id);
		/* fall through */
	case WP_OMP_WAIT_CHILDREN:
		follower->states.at[id].wait = at;
		break;
	case WP_OMP_SWITCH:
		if (follower->states.at[id].wait)
			end_wait(follower, point, id);
		break;
	case WP_OMP_CHUNK: /* any member could have run it */
		follower->openmp->tasks.at[id].chain_ns = 0;
		break;
	case WP_OMP_ARRIVE:
		follower->openmp->tasks.at[id].ended = at;
		break;
	default:
		break;
	}
}

static void begin_phase(struct follower *follower, struct wp_omp_point *point, uint32_t interval)
{
	struct wp_openmp *openmp = follower->openmp;
	struct wp_ids *tasks = &follower->threads[point->thread].tasks;
	struct wp_omp_member member = wp_omp_unpack_member(point->value);
	uint32_t fork = openmp->intervals.at[interval].fork;

	if (fork && member.index)
		point->cause = fork;
	if (!member.nested || member.index)
		tasks->n = 0;
	else if (!fork)
		tasks->n -= tasks->n > 0;
	wp_ids_add(tasks,
	           add_task(follower, (struct wp_omp_task){.construct = point->construct,
	                                                   .interval = interval,
	                                                   .created = point - openmp->points.at}));
}

static bool has_index(enum wp_omp_step step)
{
	return step == WP_OMP_CREATE || step == WP_OMP_CREATE_MANY ||
	       step == WP_OMP_CREATE_UNDEFERRED || step == WP_OMP_WAIT_DEPEND ||
	       step == WP_OMP_WAIT_GROUP;
}

static void take(struct follower *follower, uint32_t at)
{
	struct wp_openmp *openmp = follower->openmp;
	struct wp_omp_point *point = &openmp->points.at[at];
	struct thread_state *own = &follower->threads[point->thread];
	const struct wp_omp_point *last = &openmp->points.at[own->last];
	uint32_t interval = openmp->parts.at[point->part].interval;
	uint32_t left = openmp->parts.at[last->part].interval;

	if (last->task && last->activity == WP_OMP_WORK && !wp_omp_point_is_folded(last))
		openmp->tasks.at[last->task].chain_ns += point->time - last->time;
	if (left != interval && last->activity == WP_OMP_WAIT)
		point->cause = openmp->intervals.at[left].done;
	if (last->task)
		take_in_task(follower, point, last->task);
	else if (has_index(point->step))
		point->value = 0;

	if (point->step == WP_OMP_PHASE) {
		begin_phase(follower, point, interval);
	} else if (point->step == WP_OMP_TASK_BEGIN) {
		begin_task(follower, point);
	} else if (point->step == WP_OMP_FOLD) {
		own->tasks.n = 0;
		if (last->activity == WP_OMP_OUTSIDE &&
		    openmp->intervals.at[interval].kind == WP_OMP_FOLDED)
			point->cause = openmp->intervals.at[interval].fork;
	} else if (point->step == WP_OMP_RELEASE) {
		g_hash_table_insert(follower->releases, process_key(follower, point), GUINT_TO_POINTER(at));
	} else if (point->step == WP_OMP_ACQUIRED) {
		point->cause =
			GPOINTER_TO_UINT(g_hash_table_lookup(follower->releases, process_key(follower, point)));
	} else if (point->step == WP_OMP_TASK_END || point->step == WP_OMP_TASK_PAUSE ||
	           point->step == WP_OMP_JOIN) {
		end_task(follower, point->step == WP_OMP_TASK_END ? last->task : 0, at);
		own->tasks.n -= own->tasks.n > 0;
	}
	if (interval && (point->step == WP_OMP_ARRIVE || point->step == WP_OMP_TASK_END))
		openmp->intervals.at[interval].done = at;
	if (openmp->points.at[point->cause].thread == point->thread || point->cause >= at)
		point->cause = 0;
	point->task = own->tasks.n ? WP_LAST(own->tasks) : 0;
	own->last = at;
}

void wp_openmp_find_tasks(struct wp_run *run)
{
	g_autofree struct thread_state *threads = g_new0(struct thread_state, run->n_threads);
	g_autoptr(GHashTable) ids = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) releases = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) variables =
		g_hash_table_new_full(wp_scoped_address_hash, wp_scoped_address_equal, free_variable, NULL);
	struct follower follower = {run, run->openmp, threads, .ids = ids, releases, variables};

	task_states_add(&follower.states, (struct task_state){0});
	groups_add(&follower.groups, (struct group){0});
	for (uint32_t at = 1; at < run->openmp->points.n; at++)
		take(&follower, at);
	run->openmp->n_groups = follower.groups.n;
	for (uint32_t id = 0; id < run->n_threads; id++)
		wp_ids_clear(&threads[id].tasks);
	task_states_clear(&follower.states);
	groups_clear(&follower.groups);
}
