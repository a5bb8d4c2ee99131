/* The inference rules, by which wallprof fills in what it did not observe.
 *
 * Every edge, critical section, task and pool of the model names the rule that made it, so that an
 * answer can say what it rests on. analysis/infer/infer.h says how to add a rule.
 */
#pragma once

#include <stdint.h>

/* Each rule has its name as JSON has it, what it assumes, and what it is wrong for. The comment
 * above it names the files of analysis/ that apply it, and the first of them explains it. */
/* clang-format off */
#define WP_RULES(RULE) \
	/* Rules that change the critical path. Files with no folder are in \
	 * analysis/infer/timeline/. */ \
	\
	/* unseen_wakes.c, gil.c, load/wait_reasons.c */ \
	RULE(WP_RULE_UNSEEN_WAKE, "unseen_wake", \
	     "A sleep was ended by the thread that worked just before its end.", \
	     "a timer that expires while another thread works") \
	/* spin_ends.c, teams.c */ \
	RULE(WP_RULE_SPIN_END, "spin_end", \
	     "A spin was ended by the peer that was still working.", \
	     "a peer that works on something else meanwhile") \
	/* short_phases.c, grid.c, stragglers.c, infer/dependencies/short_phase_barriers.c, \
	 * path/path.c */ \
	RULE(WP_RULE_SHORT_PHASES, "short_phases", \
	     "Phases too short to sample take the share of the time that their samples have.", \
	     "threads that wait for each other in pairs") \
	/* timed_waits.c, gil.c */ \
	RULE(WP_RULE_TIMED_WAIT, "timed_wait", \
	     "A timed wait that is entered again and again is one wait.", \
	     "short work between the attempts that matters") \
	/* polling.c, sleep_loops.c, infer/dependencies/waits.c */ \
	RULE(WP_RULE_POLLING, "polling", \
	     "A loop of sleeps waited for the thread that stopped working during its last sleep.", \
	     "a fixed number of sleeps") \
	/* interruptions.c, path/path.c */ \
	RULE(WP_RULE_INTERRUPTION, "interruption", \
	     "A thread that runs on its own timer holds the program up only for a moment, and less " \
	     "often in a shorter run.", \
	     "a consumer that finishes each item just as a paced producer wakes") \
	/* cut_offs.c, infer/dependencies/time_limits.c, infer/dependencies/waits.c */ \
	RULE(WP_RULE_CUT_OFF, "cut_off", \
	     "A run that a signal ended was waiting for the work then under way.", \
	     "a busy thread that nothing needed") \
	/* killers.c */ \
	RULE(WP_RULE_KILLER, "killer", \
	     "A thread that exits just after its main thread was killed by that exit, and held " \
	     "nobody up.", \
	     "a main thread that calls pthread_exit just before the last worker ends") \
	/* killed_helpers.c */ \
	RULE(WP_RULE_KILLED_HELPER, "killed_helper", \
	     "A child that dies by a signal just as its parent waits for it was killed by that " \
	     "parent, which needed none of its work.", \
	     "a child that crashes at that moment") \
	/* parked_locks.c, infer/dependencies/mutexes.c */ \
	RULE(WP_RULE_PARKED_LOCK, "parked_lock", \
	     "Threads that park on futexes of their own, and hand a lock to each other, all use one " \
	     "lock.", \
	     "threads that use several locks in one function") \
	/* starved_servers.c */ \
	RULE(WP_RULE_STARVED_SERVER, "starved_server", \
	     "A thread that woke from a sleep on sockets, waited long for a CPU and then answered " \
	     "a client was waiting for that client until it asked.", \
	     "a client that asked for nothing, and needed what the server was about to send") \
	\
	/* Rules that change only forecasts. Files with no folder are in \
	 * analysis/infer/dependencies/. */ \
	\
	/* stop_flags.c */ \
	RULE(WP_RULE_STOP_FLAG, "stop_flag", \
	     "A thread that ends just after its creator's sleep works until it is told to stop.", \
	     "a fixed amount of work that happens to end then") \
	/* job_slots.c, infer/builds/needs.c, build_tasks.c */ \
	RULE(WP_RULE_JOB_SLOTS, "job_slots", \
	     "A job that started when a slot came free needed only the slot, and not the output of " \
	     "the job that had it.", \
	     "a job that needed the output of the one whose slot it got") \
	/* infer/builds/needs.c, build_tasks.c */ \
	RULE(WP_RULE_BUILD_STALL, "build_stall", \
	     "A job that started after its build tool slept with a slot free needed the jobs that " \
	     "had ended by then.", \
	     "a job that needed only some of them, or a limit that no graph shows") \
	/* mutexes.c */ \
	RULE(WP_RULE_CONTENDED_SECTION, "contended_section", \
	     "A lock was taken shortly before another thread began to wait for it.", \
	     "a holder that had taken it long before") \
	/* uncontended_sections.c */ \
	RULE(WP_RULE_UNCONTENDED_SECTION, "uncontended_section", \
	     "The function that runs under a contended lock holds that lock wherever it runs.", \
	     "a function that also runs outside the lock") \
	/* barriers.c */ \
	RULE(WP_RULE_BARRIER, "barrier", \
	     "The last thread to reach a barrier needed all the others.", \
	     "the root of a broadcast") \
	/* condition_barriers.c, barriers.c */ \
	RULE(WP_RULE_CONDITION_BARRIER, "condition_barrier", \
	     "A function that both waits on a condition and wakes all its waiters is a barrier.", \
	     "one function for both ends of a queue") \
	/* wait_for_all.c */ \
	RULE(WP_RULE_WAIT_FOR_ALL, "wait_for_all", \
	     "A thread that waited for one worker also needed the workers that had gone idle by " \
	     "then.", \
	     "a wait for one result only") \
	/* bounded_queues.c */ \
	RULE(WP_RULE_BOUNDED_QUEUE, "bounded_queue", \
	     "A thread that keeps waking another cannot get far ahead of it.", \
	     "a long or unbounded queue") \
	/* joins.c */ \
	RULE(WP_RULE_JOIN, "join", \
	     "A thread that had already ended was joined where its creator moved on to other work.", \
	     "a detached thread") \
	/* fork_join_loads.c */ \
	RULE(WP_RULE_FORK_JOIN, "fork_join", \
	     "Threads that are started together on one function split its work, and could split it " \
	     "evenly.", \
	     "a function that does unlike jobs which cannot be mixed") \
	/* pools.c, worker_groups.c, saturation.c */ \
	RULE(WP_RULE_SHARED_QUEUE, "shared_queue", \
	     "The threads of a pool share their work, so that any of them could have done any task.", \
	     "threads that each own a list") \
	/* indivisible_calls.c, pools.c */ \
	RULE(WP_RULE_TASK_SIZE, "task_size", \
	     "Work that several workers do is many tasks, and work that only one does at a stretch " \
	     "is one task.", \
	     "long calls of one function side by side") \
	/* pools.c, replay/workers.c */ \
	RULE(WP_RULE_TASK_ORDER, "task_order", \
	     "Tasks that are ready at once start in their recorded order, and a long task that " \
	     "starts alone waits for all earlier ones.", \
	     "work stealing with another number of workers") \
	/* infer/openmp/tasks.c */ \
	RULE(WP_RULE_HIDDEN_LOOP, "hidden_loop", \
	     "Work in an OpenMP region that shows no loop, as GCC's static loops do not, divides " \
	     "among any number of threads.", \
	     "a GCC static loop with few iterations, or a region in which every thread repeats the " \
	     "same work") \
	/* replay/summed.c, replay/cpus.c, replay/workers.c */ \
	RULE(WP_RULE_TEAM_COSTS, "team_costs", \
	     "The measured cost of a fork or a barrier grows with the logarithm of the team's size, " \
	     "and tasks that were only summed up leave no thread idle.", \
	     "a runtime with one central counter")
/* clang-format on */

#define WP_RULE_CONSTANT(rule, name, assumption, wrong_for) rule,
enum wp_rule {
	WP_RULE_OBSERVED, /* no rule: an event shows it */
	WP_RULES(WP_RULE_CONSTANT) WP_RULE_COUNT
};

_Static_assert(WP_RULE_COUNT <= 32, "spans and loads have 5 bits for a rule");

/* A set of rules. */
#define WP_RULE_BIT(rule) (UINT64_C(1) << (rule))

/* How far one conclusion of a rule is trusted. A forecast takes the certain and the likely ones to
 * hold. Its range comes from replays in which the likely ones do not, or the unlikely ones do. */
enum wp_belief {
	WP_CERTAIN,
	WP_LIKELY,
	WP_UNLIKELY,
};

/* The texts of WP_RULES. */
const char *wp_rule_name(enum wp_rule rule);
const char *wp_rule_assumption(enum wp_rule rule);
const char *wp_rule_wrong_for(enum wp_rule rule);
