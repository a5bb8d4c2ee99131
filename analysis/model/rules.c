#include "analysis/model/rules.h"

static const struct {
	const char *name, *assumption;
} rules[WP_RULE_COUNT] = {
	[WP_RULE_OBSERVED] = {"observed", "An event shows it."},
	[WP_RULE_UNSEEN_WAKE] = {"unseen_wake",
                             "A sleep was ended by the thread that worked just before its end."},
	[WP_RULE_SPIN_END] = {"spin_end", "A spin was ended by the peer that was still working."},
	[WP_RULE_SHORT_PHASES] = {"short_phases",
                              "Phases too short to sample take the share of the time that their "
                              "samples have."},
	[WP_RULE_TIMED_WAIT] = {"timed_wait",
                            "A timed wait that is entered again and again is one wait."},
	[WP_RULE_POLLING] = {"polling", "A loop of sleeps waited for the thread that stopped working "
                                    "during its last sleep."},
	[WP_RULE_INTERRUPTION] = {"interruption",
                              "A thread that runs on its own timer holds the program up only for a "
                              "moment, and less often in a shorter run."},
	[WP_RULE_CUT_OFF] = {"cut_off",
                         "A run that a signal ended was waiting for the work then under way."},
	[WP_RULE_KILLER] = {"killer", "A thread that exits just after its main thread was killed by "
                                  "that exit, and held nobody up."},
	[WP_RULE_KILLED_HELPER] = {"killed_helper",
                               "A child that dies by a signal just as its parent waits for it was "
                               "killed by that parent, which needed none of its work."},
	[WP_RULE_PARKED_LOCK] = {"parked_lock", "Threads that park on futexes of their own, and hand a "
                                            "lock to each other, all use one lock."},
	[WP_RULE_STARVED_SERVER] = {"starved_server",
                                "A server that waited long for a CPU would have slept until the "
                                "request that it then answered."},
	[WP_RULE_STOP_FLAG] = {"stop_flag", "A thread that ends just after its creator's sleep works "
                                        "until it is told to stop."},
	[WP_RULE_JOB_SLOTS] = {"job_slots", "A job that started when a slot came free needed only the "
                                        "slot, and not the output of the job that had it."},
	[WP_RULE_CONTENDED_SECTION] = {"contended_section",
                                   "A lock was taken shortly before another thread began to wait "
                                   "for it."},
	[WP_RULE_UNCONTENDED_SECTION] = {"uncontended_section",
                                     "The function that runs under a contended lock holds that "
                                     "lock wherever it runs."},
	[WP_RULE_BARRIER] = {"barrier", "The last thread to reach a barrier needed all the others."},
	[WP_RULE_CONDITION_BARRIER] = {"condition_barrier",
                                   "A function that both waits on a condition and wakes all its "
                                   "waiters is a barrier."},
	[WP_RULE_GATHER] = {"gather", "A thread that waited for one worker also needed the workers "
                                  "that had gone idle by then."},
	[WP_RULE_BOUNDED_QUEUE] = {"bounded_queue",
                               "A thread that keeps waking another cannot get far ahead of it."},
	[WP_RULE_JOIN] = {"join", "A thread that had already ended was joined where its creator moved "
                              "on to other work."},
	[WP_RULE_FORK_JOIN] = {"fork_join", "Threads that are started together on one function split "
                                        "its work, and could split it evenly."},
	[WP_RULE_SHARED_QUEUE] = {"shared_queue",
                              "The threads of a pool share their work, so that any of them could "
                              "have done any task."},
	[WP_RULE_TASK_SIZE] = {"task_size",
                           "Work that several workers do is many tasks, and work that only one "
                           "does at a stretch is one task."},
	[WP_RULE_TASK_ORDER] = {"task_order",
                            "Tasks that are ready at once start in their recorded order, and a "
                            "long task that starts alone waits for all earlier ones."},
	[WP_RULE_HIDDEN_LOOP] = {"hidden_loop",
                             "Work in an OpenMP region that shows no loop, as GCC's static loops "
                             "do not, divides among any number of threads."},
	[WP_RULE_TEAM_COSTS] =
		{"team_costs", "The measured cost of a fork or a barrier grows with the logarithm of the "
                       "team's size, and tasks that were only summed up leave no thread idle."},
};

const char *wp_rule_name(enum wp_rule rule)
{
	return rules[rule].name;
}

const char *wp_rule_assumption(enum wp_rule rule)
{
	return rules[rule].assumption;
}
