/* Synthetic recordings of an OpenMP team, with the steps that the hooks would report. Each member
 * has a CPU and a clock of its own, and spins while it waits. Every region is `solve` at app.c:10,
 * and every other construct lies at the line 10 + its kind. */
#pragma once

#include "recording/openmp.h"
#include "tests/support/synth.h"

#define WP_TEAM_MAX 8

struct wp_synth_team {
	struct wp_synth *synth;
	unsigned size;
	struct wp_omp_member member; /* of the present phase; set `fixed` before a fork */
	uint64_t cost_ns;            /* of a fork, a barrier and a join, each */
	const char *single_options;  /* of the frame of a `single`, such as "{open}"; or NULL */
	uint32_t threads[WP_TEAM_MAX];
	uint64_t now[WP_TEAM_MAX];
};

/* The master runs `setup` for `serial_ns`, which is not 0. */
struct wp_synth_team wp_team_new(unsigned size, uint64_t serial_ns);
/* Ends the program, and returns its recording. */
struct wp_synth *wp_team_finish(struct wp_synth_team *team);

void wp_team_step(struct wp_synth_team *team, unsigned index, enum wp_omp_step step, uint64_t value,
                  enum wp_omp_measure activity, enum wp_omp_construct_kind kind);
/* A member runs `function` inside the region, or spins until a time. */
void wp_team_work(struct wp_synth_team *team, unsigned index, uint64_t ns, const char *function);
void wp_team_spin(struct wp_synth_team *team, unsigned index, uint64_t until);

void wp_team_fork(struct wp_synth_team *team);
/* Each member arrives, and they all go on. */
void wp_team_barrier(struct wp_synth_team *team);
void wp_team_join(struct wp_synth_team *team);

/* A loop with `schedule(dynamic)`. Iteration i runs `item` for `items_ns[i]`, and then `update` for
 * `critical_ns` in a critical section, if that is not 0. */
void wp_team_dynamic_loop(struct wp_synth_team *team, const uint64_t *items_ns, unsigned count,
                          uint64_t critical_ns);

/* In a `single`, the master creates a task for each cell of a grid, which waits for the cells above
 * it and to its left, and runs `relax` for `task_ns`. This ends the region. */
void wp_team_wavefront(struct wp_synth_team *team, unsigned side, uint64_t task_ns);

/* In a `single`, the master creates a task by the step `creation`, and runs it at once. */
void wp_team_task(struct wp_synth_team *team, enum wp_omp_step creation, uint64_t ns);

/* One fold of `calls` regions. Each has `work_ns` for every member, and is followed by `serial_ns`.
 * Of that work, `held_ns` are in one critical section. */
void wp_team_fold(struct wp_synth_team *team, uint64_t calls, uint64_t work_ns, uint64_t serial_ns,
                  uint64_t held_ns);
