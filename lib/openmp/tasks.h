/* Reports explicit tasks, and measures their span.
 *
 * The span of a phase is its longest chain of work that must run in order: how long it would take
 * on endless CPUs. It limits what more threads can gain, and folded tasks leave no graph to find
 * it in. So each task carries the length of the longest chain that leads to where it is. A child
 * starts with its creator's, and a wait raises the waiter's to that of the tasks waited for. */
#pragma once

#include "lib/openmp/thread.h"

#define WP_OMP_MAX_DEPENDS 8 /* that count for the span; the collector hears of all */

/* It lives until it has ended, and so have its children. */
struct wp_omp_task {
	uint64_t id;
	uint64_t phase; /* tells phases apart */
	struct wp_omp_site *site, *region;
	struct wp_omp_task *parent;
	uint64_t chain_ns; /* while it is in no frame */
	_Atomic uint64_t children_chain_ns;
	_Atomic uint32_t references;
	bool running, undeferred, is_final;
	uint8_t n_depends;
	uint64_t depends[WP_OMP_MAX_DEPENDS];
};

/* What a task's directive says. */
struct wp_omp_task_clauses {
	bool is_loop; /* a taskloop, for whose tasks this one is the pattern */
	bool if_is_false, is_final;
};

/* The present task creates one. It is in the runtime until wp_omp_task_resume(). Returns NULL
 * outside any region that is reported. */
struct wp_omp_task *wp_omp_task_create(struct wp_omp_thread *thread, struct wp_omp_site *site,
                                       struct wp_omp_task_clauses clauses);
/* A `depend` clause of `task`, or with NULL of the wait that has just begun. */
void wp_omp_task_depend(struct wp_omp_thread *thread, struct wp_omp_task *task, const void *address,
                        bool writes);
/* One more task like `pattern`, from any thread. */
struct wp_omp_task *wp_omp_task_copy(const struct wp_omp_task *pattern);
/* For a pattern, or for a task that will not run where the hooks see it. */
void wp_omp_task_discard(struct wp_omp_task *task);

void wp_omp_task_begin(struct wp_omp_thread *thread, struct wp_omp_task *task);
/* The top frame's task ends, or else pauses. */
void wp_omp_task_end(struct wp_omp_thread *thread, bool complete);

/* `step` is one of the three WP_OMP_WAIT steps, or WP_OMP_GROUP_BEGIN. */
void wp_omp_task_wait(struct wp_omp_thread *thread, enum wp_omp_step step,
                      struct wp_omp_site *site);
/* The present task goes on with its own code, after a creation or a wait. */
void wp_omp_task_resume(struct wp_omp_thread *thread);

/* A member's frame gives up its tasks, at the end of its part of a phase. */
void wp_omp_task_leave_phase(struct wp_omp_frame *frame);
