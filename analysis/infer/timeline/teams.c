/* Who may end whose spin, as the threads' stacks show.
 *
 *     rank 0  master  ---MPI_Recv~~~---     MPI team: both masters
 *             worker  ---~~~~~~~~~~~---     OpenMP team: rank 0's master and worker
 *     rank 1  master  -------work------
 *
 * An OpenMP team is a master and the runtime's threads that it created. The MPI team is every
 * thread that called MPI. A thread that spins anywhere else may be waiting for any thread that runs
 * the same command: those of its process, and of processes forked from it.
 *
 * The guess is wrong for a spin on memory that is shared with another program, and where one
 * process has several groups of threads that never wait for each other. */
#include "analysis/infer/timeline/rules.h"

enum behaviour {
	IS_WORKER = 1 << 0,
	CALLS_MPI = 1 << 1,
	SPINS_ALONE = 1 << 2,
};

static unsigned behaviour_at(const struct wp_calls *calls, const struct wp_stack_class *classes,
                             uint32_t stack)
{
	const struct wp_node *node = &calls->nodes[stack];
	unsigned behaviour = node->flags & WP_NODE_WORKER ? IS_WORKER : 0;

	if (classes[stack].runtime == WP_CODE_MPI) {
		/* Launchers and progress threads use the same libraries, but not through MPI_ calls. */
		if (classes[stack].reason || wp_mpi_call_name(calls, node->entry))
			behaviour |= CALLS_MPI;
	} else if (classes[stack].spinning && classes[stack].runtime != WP_CODE_OPENMP) {
		behaviour |= SPINS_ALONE;
	}
	return behaviour;
}

static uint8_t *find_behaviour(const struct wp_run *run, const struct wp_stack_class *classes)
{
	g_autofree uint8_t *by_node = g_new(uint8_t, run->calls.n_nodes);
	uint8_t *by_thread = g_new0(uint8_t, run->n_threads);
	unsigned any = 0;

	for (uint32_t node = 0; node < run->calls.n_nodes; node++)
		any |= by_node[node] = behaviour_at(&run->calls, classes, node);
	for (uint32_t id = 1; id < run->n_threads; id++)
		by_thread[id] = run->threads[id].n_mpi_notes ? CALLS_MPI : 0;
	for (uint32_t id = 1; any && id < run->n_threads; id++)
		for (uint32_t i = 0; i < run->threads[id].n_spans; i++)
			by_thread[id] |= by_node[run->threads[id].spans[i].stack];
	return by_thread;
}

static uint32_t add_team(struct wp_run *run, enum wp_team_kind kind)
{
	WP_GROW(run->teams, run->n_teams);
	run->teams[run->n_teams] = (struct wp_team){.kind = kind};
	return run->n_teams++;
}

static void join(struct wp_run *run, uint32_t team_id, uint32_t thread)
{
	struct wp_team *team = &run->teams[team_id];

	WP_GROW(team->members, team->n_members);
	team->members[team->n_members++] = thread;
	if (!run->threads[thread].team)
		run->threads[thread].team = team_id;
}

static void find_openmp_teams(struct wp_run *run, const uint8_t *behaviour)
{
	g_autofree uint32_t *first_of = g_new0(uint32_t, run->tables->n_processes);

	for (uint32_t id = 1; id < run->n_threads; id++) {
		const struct wp_thread *thread = &run->threads[id];
		uint32_t master = thread->creator;

		if (thread->n_spans && !first_of[thread->process])
			first_of[thread->process] = id;
		if (!master || run->threads[master].process != thread->process)
			master = first_of[thread->process];
		if (!(behaviour[id] & IS_WORKER) || master == id || thread->team)
			continue;
		if (!run->threads[master].team)
			join(run, add_team(run, WP_TEAM_OPENMP), master);
		join(run, run->threads[master].team, id);
	}
}

static uint32_t program_of(const struct wp_run *run, const struct wp_thread *thread)
{
	return run->tables->commands[thread->command].path;
}

/* A rank that is always late may never be seen in MPI, but it runs the same program. */
static void find_mpi_team(struct wp_run *run, const uint8_t *behaviour)
{
	g_autofree bool *is_mpi = g_new0(bool, run->tables->n_strings);
	g_autofree bool *has_member = g_new0(bool, run->tables->n_processes);
	uint32_t team = 0;

	for (uint32_t id = 1; id < run->n_threads; id++)
		if (behaviour[id] & CALLS_MPI) {
			is_mpi[program_of(run, &run->threads[id])] = true;
			has_member[run->threads[id].process] = true;
			team = team ? team : add_team(run, WP_TEAM_MPI);
		}
	for (uint32_t id = 1; id < run->n_threads; id++) {
		const struct wp_thread *thread = &run->threads[id];

		if ((behaviour[id] & CALLS_MPI) ||
		    (thread->n_execs && is_mpi[program_of(run, thread)] && !has_member[thread->process]))
			join(run, team, id);
	}
}

static void find_thread_teams(struct wp_run *run, const uint8_t *behaviour)
{
	g_autofree uint32_t *team_of = g_new0(uint32_t, run->tables->n_commands);

	for (uint32_t id = 1; id < run->n_threads; id++) {
		const struct wp_thread *thread = &run->threads[id];
		bool in_openmp = thread->team && run->teams[thread->team].kind == WP_TEAM_OPENMP;

		if ((behaviour[id] & SPINS_ALONE) && !in_openmp && !team_of[thread->command])
			team_of[thread->command] = add_team(run, WP_TEAM_THREADS);
	}
	for (uint32_t id = 1; id < run->n_threads; id++)
		if (run->threads[id].n_spans && team_of[run->threads[id].command])
			join(run, team_of[run->threads[id].command], id);
}

void wp_find_teams(struct wp_run *run, const struct wp_stack_class *classes)
{
	g_autofree uint8_t *behaviour = find_behaviour(run, classes);

	add_team(run, WP_TEAM_THREADS); /* the unused entry 0 */
	find_openmp_teams(run, behaviour);
	find_mpi_team(run, behaviour);
	find_thread_teams(run, behaviour);
}
