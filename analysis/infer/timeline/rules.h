/* The passes that amend the threads' timelines while a run loads. They say who ended a wait where
 * no event does, or where the event misleads, so the critical path depends on them.
 *
 * analysis/load/load.c calls them in this order. All of them guess, but for wp_match_mpi_calls(),
 * which adds what was observed. analysis/model/rules.h says what each rule assumes and is wrong
 * for.
 */
#pragma once

#include "analysis/model/added_objects.h"

/* Finds which thread's exit killed the other threads of its process. */
void wp_infer_killers(struct wp_run *run);

/* Identifies the locks of Java, Go and Python, whose waiters each park on their own futex. Threads
 * that hand a lock to each other are taken to use the same one. */
void wp_infer_parked_locks(struct wp_run *run, struct wp_added_objects *added);

/* Joins the attempts of a timed wait that another thread ended at last. */
void wp_infer_timed_waits(struct wp_run *run);

/* Turns the waits for Python's global interpreter lock into waits for one lock in each process.
 * Wrong only if releases were lost. */
void wp_infer_gil(struct wp_run *run, struct wp_added_objects *added);

/* Finds the groups of threads that may end each other's spins. */
void wp_find_teams(struct wp_run *run, const struct wp_stack_class *classes);

/* wp_charge_time() runs here. Only the passes below can tell spinning from running. */

/* Infers who ended each sleep whose wake-up the backend could not see. */
void wp_infer_unseen_wakes(struct wp_run *run);

/* Gives waits in MPI their exact edges, if the PMPI library was in use. */
void wp_match_mpi_calls(struct wp_run *run, const struct wp_stack_class *classes);

/* Rebuilds the intervals in which a team's phases are too short to be sampled one by one. */
void wp_rebuild_short_phases(struct wp_run *run, const struct wp_stack_class *classes);

/* Infers who ended each spin. */
void wp_infer_spin_ends(struct wp_run *run, const struct wp_stack_class *classes);

/* Finds the periodic threads, and the waits in which one only interrupted the program. */
void wp_infer_interruptions(struct wp_run *run);

/* Turns a loop of sleeps into one wait, for the thread that exited, went idle or left its function
 * in the last round. */
void wp_infer_polling(struct wp_run *run);

/* Finds the work that was under way when a signal killed the program. */
void wp_infer_cut_offs(struct wp_run *run);

/* Finds the processes that their parents killed, and then waited for. That wait loses its edge,
 * since the parent needed none of their work. */
void wp_infer_killed_helpers(struct wp_run *run);

/* A server that waited long for a CPU, and then answered a request, is taken to have waited for the
 * client up to that request. */
void wp_infer_starved_servers(struct wp_run *run);
