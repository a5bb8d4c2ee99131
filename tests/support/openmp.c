#include "tests/support/openmp.h"

#define MASTER "main;solve@app.c:10;libgomp.so.1!GOMP_parallel;"
#define WORKER "libc.so.6!start_thread;libgomp.so.1!0x100;"
#define SPIN "libgomp.so.1!0x200{pause}"

void wp_team_step(struct wp_synth_team *team, unsigned index, enum wp_omp_step step, uint64_t value,
                  enum wp_omp_measure activity, enum wp_omp_construct_kind kind)
{
	g_autofree char *place = g_strdup_printf(
		"[cut];solve._omp_fn.0@app.c:%d%s", kind == WP_OMP_PARALLEL ? 10 : 10 + kind,
		kind == WP_OMP_SINGLE ? team->single_options ?: "" : "");

	wp_synth_event(team->synth,
	               (struct wp_event){.type = WP_EV_OPENMP,
	                                 .time = team->now[index],
	                                 .thread = team->threads[index],
	                                 .detail = step,
	                                 .value = value,
	                                 .call = kind << 8 | activity,
	                                 .stack = kind ? wp_synth_stack(team->synth, place) : 0});
}

static void run(struct wp_synth_team *team, unsigned index, uint64_t until, const char *stack)
{
	if (until <= team->now[index])
		return;
	wp_synth_run(team->synth, team->threads[index], index, team->now[index], until, stack);
	team->now[index] = until;
}

void wp_team_work(struct wp_synth_team *team, unsigned index, uint64_t ns, const char *function)
{
	g_autofree char *stack =
		g_strconcat(index ? WORKER : MASTER, "solve._omp_fn.0@app.c:11;", function, NULL);

	run(team, index, team->now[index] + ns, stack);
}

void wp_team_spin(struct wp_synth_team *team, unsigned index, uint64_t until)
{
	run(team, index, until, index ? WORKER SPIN : MASTER SPIN);
}

struct wp_synth_team wp_team_new(unsigned size, uint64_t serial_ns)
{
	struct wp_synth_team team = {.synth = wp_synth_new(size), .size = size, .member.size = size};

	wp_synth_sampling(team.synth, MS, true);
	team.threads[0] = wp_synth_process(team.synth, 0, 0, "app");
	run(&team, 0, serial_ns, "main;setup");
	wp_team_step(&team, 0, WP_OMP_RUNTIME, WP_OMP_GNU, WP_OMP_OUTSIDE, WP_OMP_NOTHING);
	return team;
}

struct wp_synth *wp_team_finish(struct wp_synth_team *team)
{
	run(team, 0, team->now[0] + US, "main;finish");
	for (unsigned i = team->size; i-- > 0;) {
		wp_team_spin(team, i, team->now[0]);
		wp_synth_exit(team->synth, team->threads[i], team->now[0]);
	}
	return team->synth;
}

static void begin_phase(struct wp_synth_team *team, uint64_t time, enum wp_omp_step step)
{
	for (unsigned i = 0; i < team->size; i++) {
		team->member.index = i;
		wp_team_spin(team, i, time);
		wp_team_step(team, i, step, wp_omp_pack_member(team->member), WP_OMP_WORK, WP_OMP_PARALLEL);
	}
}

void wp_team_fork(struct wp_synth_team *team)
{
	team->member.region++;
	team->member.phase = 0;
	wp_team_step(team, 0, WP_OMP_FORK, 0, WP_OMP_OVERHEAD, WP_OMP_PARALLEL);
	for (unsigned i = 1; i < team->size && team->member.region == 1; i++)
		team->threads[i] =
			wp_synth_thread(team->synth, team->now[i] = team->now[0], team->threads[0], "worker");
	begin_phase(team, team->now[0] + team->cost_ns, WP_OMP_PHASE);
}

static uint64_t latest(const struct wp_synth_team *team)
{
	uint64_t time = 0;

	for (unsigned i = 0; i < team->size; i++)
		time = MAX(time, team->now[i]);
	return time;
}

static unsigned first_free(const struct wp_synth_team *team)
{
	unsigned first = 0;

	for (unsigned i = 1; i < team->size; i++)
		first = team->now[i] < team->now[first] ? i : first;
	return first;
}

static enum wp_omp_measure last_wait(unsigned index)
{
	return index ? WP_OMP_OUTSIDE : WP_OMP_WAIT;
}

void wp_team_barrier(struct wp_synth_team *team)
{
	for (unsigned i = 0; i < team->size; i++)
		wp_team_step(team, i, WP_OMP_ARRIVE, 0, WP_OMP_WAIT, WP_OMP_BARRIER);
	team->member.phase++;
	begin_phase(team, latest(team) + team->cost_ns, WP_OMP_PHASE);
}

static void arrive_last(struct wp_synth_team *team)
{
	for (unsigned i = 0; i < team->size; i++)
		wp_team_step(team, i, WP_OMP_ARRIVE, 0, last_wait(i), WP_OMP_PARALLEL);
}

static void end_region(struct wp_synth_team *team)
{
	wp_team_spin(team, 0, latest(team) + team->cost_ns);
	wp_team_step(team, 0, WP_OMP_JOIN, 0, WP_OMP_OUTSIDE, WP_OMP_PARALLEL);
}

void wp_team_join(struct wp_synth_team *team)
{
	arrive_last(team);
	end_region(team);
}

void wp_team_dynamic_loop(struct wp_synth_team *team, const uint64_t *items_ns, unsigned count,
                          uint64_t critical_ns)
{
	uint64_t lock_free = 0;

	for (unsigned i = 0; i < team->size; i++)
		wp_team_step(team, i, WP_OMP_LOOP,
		             wp_omp_pack_loop((struct wp_omp_loop){count, 1, WP_OMP_DYNAMIC}),
		             WP_OMP_OVERHEAD, WP_OMP_FOR);
	for (uint64_t item = 0; item < count; item++) {
		unsigned i = first_free(team);

		wp_team_step(team, i, WP_OMP_CHUNK, item << 32 | 1, WP_OMP_WORK, WP_OMP_FOR);
		wp_team_work(team, i, items_ns[item], item ? "item" : "first_item");
		if (critical_ns) {
			wp_team_step(team, i, WP_OMP_ACQUIRE, 1, WP_OMP_LOCK_WAIT, WP_OMP_CRITICAL);
			wp_team_work(team, i, MAX(lock_free, team->now[i]) - team->now[i],
			             "libgomp.so.1!GOMP_critical_start;" SPIN);
			wp_team_step(team, i, WP_OMP_ACQUIRED, 1, WP_OMP_WORK, WP_OMP_FOR);
			wp_team_work(team, i, critical_ns, "update");
			wp_team_step(team, i, WP_OMP_RELEASE, 1, WP_OMP_WORK, WP_OMP_FOR);
			lock_free = team->now[i];
		}
		wp_team_step(team, i, WP_OMP_SWITCH, 0, WP_OMP_OVERHEAD, WP_OMP_FOR);
	}
	for (unsigned i = 0; i < team->size; i++)
		wp_team_step(team, i, WP_OMP_SWITCH, 0, WP_OMP_WORK, WP_OMP_PARALLEL);
}

static void create_cell(struct wp_synth_team *team, uint64_t cell, unsigned width)
{
	wp_team_work(team, 0, US, "create");
	wp_team_step(team, 0, WP_OMP_CREATE, cell, WP_OMP_OVERHEAD, WP_OMP_TASK);
	wp_team_step(team, 0, WP_OMP_DEPEND, (cell - 1) << 1, WP_OMP_OVERHEAD, WP_OMP_TASK);
	wp_team_step(team, 0, WP_OMP_DEPEND, (cell - width) << 1, WP_OMP_OVERHEAD, WP_OMP_TASK);
	wp_team_step(team, 0, WP_OMP_DEPEND, cell << 1 | 1, WP_OMP_OVERHEAD, WP_OMP_TASK);
	wp_team_step(team, 0, WP_OMP_SWITCH, 0, WP_OMP_WORK, WP_OMP_SINGLE);
}

/* The tasks run one diagonal after the other. */
void wp_team_wavefront(struct wp_synth_team *team, unsigned side, uint64_t task_ns)
{
	unsigned width = side + 1;
	g_autofree uint64_t *ends = g_new0(uint64_t, (size_t)width * width);

	wp_team_step(team, 0, WP_OMP_SINGLE_BEGIN, 0, WP_OMP_WORK, WP_OMP_SINGLE);
	for (unsigned row = 1; row <= side; row++)
		for (unsigned column = 1; column <= side; column++)
			create_cell(team, row * width + column, width);
	arrive_last(team);

	uint64_t created = team->now[0];
	for (unsigned diagonal = 2; diagonal <= 2 * side; diagonal++)
		for (unsigned row = MAX(diagonal, width) - side; row <= MIN(side, diagonal - 1); row++) {
			unsigned cell = row * width + diagonal - row, i = first_free(team);

			wp_team_spin(team, i, MAX(MAX(ends[cell - 1], ends[cell - width]), created) + 1);
			wp_team_step(team, i, WP_OMP_TASK_BEGIN, cell, WP_OMP_WORK, WP_OMP_TASK);
			wp_team_work(team, i, task_ns, "relax");
			wp_team_step(team, i, WP_OMP_TASK_END, 0, last_wait(i), WP_OMP_PARALLEL);
			ends[cell] = team->now[i];
		}
	end_region(team);
}

void wp_team_task(struct wp_synth_team *team, enum wp_omp_step creation, uint64_t ns)
{
	uint64_t id = team->now[0];

	wp_team_work(team, 0, US, "create");
	wp_team_step(team, 0, creation, id, WP_OMP_OVERHEAD, WP_OMP_TASK);
	wp_team_step(team, 0, WP_OMP_TASK_BEGIN, id, WP_OMP_WORK, WP_OMP_TASK);
	wp_team_work(team, 0, ns, "relax");
	wp_team_step(team, 0, WP_OMP_TASK_END, 0, WP_OMP_OVERHEAD, WP_OMP_TASK);
	wp_team_step(team, 0, WP_OMP_SWITCH, 0, WP_OMP_WORK, WP_OMP_SINGLE);
}

static void add_sum(struct wp_synth_team *team, unsigned index, enum wp_omp_construct_kind kind,
                    enum wp_omp_measure measure, uint64_t count, uint64_t ns)
{
	wp_team_step(team, index, WP_OMP_SUM, count << WP_OMP_SUM_BITS | ns, measure, kind);
}

void wp_team_fold(struct wp_synth_team *team, uint64_t calls, uint64_t work_ns, uint64_t serial_ns,
                  uint64_t held_ns)
{
	team->member.region++;
	begin_phase(team, team->now[0], WP_OMP_FOLD);
	for (uint64_t call = 0; call < calls; call++) {
		uint64_t start = team->now[0] + team->cost_ns;

		for (unsigned i = 0; i < team->size; i++) {
			wp_team_spin(team, i, start);
			wp_team_work(team, i, work_ns, "item");
		}
		wp_team_spin(team, 0, team->now[0] + team->cost_ns);
		run(team, 0, team->now[0] + serial_ns, "main;between");
	}
	for (unsigned i = 0; i < team->size; i++) {
		wp_team_spin(team, i, team->now[0]);
		add_sum(team, i, WP_OMP_PARALLEL, WP_OMP_WORK, 0, calls * work_ns);
		if (i == 0) {
			add_sum(team, i, WP_OMP_PARALLEL, WP_OMP_CALLS, calls, 0);
			add_sum(team, i, WP_OMP_PARALLEL, WP_OMP_OVERHEAD, 0, calls * team->cost_ns);
			add_sum(team, i, WP_OMP_PARALLEL, WP_OMP_WAIT, 0, calls * team->cost_ns);
		}
		if (held_ns) {
			wp_team_step(team, i, WP_OMP_SUM_LOCK, 1, WP_OMP_OUTSIDE, WP_OMP_NOTHING);
			add_sum(team, i, WP_OMP_CRITICAL, WP_OMP_HELD, 0, calls * held_ns);
		}
		wp_team_step(team, i, WP_OMP_UNFOLD, 0, WP_OMP_OUTSIDE, WP_OMP_PARALLEL);
	}
}
