/* The inference rules, by which wallprof fills in what it did not observe.
 *
 * Every edge, critical section, task and pool of the model names the rule that made it, so that an
 * answer can say what it rests on. The comment beside each rule names the files that apply it, and
 * the first of them explains it. rules.c says what each assumes.
 */
#pragma once

#include <stdint.h>

enum wp_rule {
	WP_RULE_OBSERVED, /* no rule: an event shows it */
	/* In analysis/infer/timeline/. A span has room for the first 32. */
	WP_RULE_UNSEEN_WAKE, /* unseen_wakes.c, gil.c, load/wait_reasons.c */
	WP_RULE_SPIN_END,    /* spin_ends.c, teams.c */
	/* short_phases.c, grid.c, stragglers.c, dependencies/short_phase_barriers.c, path/path.c */
	WP_RULE_SHORT_PHASES,
	WP_RULE_TIMED_WAIT,     /* timed_waits.c, gil.c */
	WP_RULE_POLLING,        /* polling.c, sleep_loops.c, dependencies/waits.c */
	WP_RULE_INTERRUPTION,   /* interruptions.c, path/path.c */
	WP_RULE_CUT_OFF,        /* cut_offs.c, dependencies/time_limits.c, dependencies/waits.c */
	WP_RULE_KILLER,         /* killers.c */
	WP_RULE_KILLED_HELPER,  /* killed_helpers.c */
	WP_RULE_PARKED_LOCK,    /* parked_locks.c, dependencies/parked_sections.c */
	WP_RULE_STARVED_SERVER, /* starved_servers.c */

	/* In analysis/infer/dependencies/. */
	WP_RULE_STOP_FLAG,           /* stop_flags.c */
	WP_RULE_JOB_SLOTS,           /* job_slots.c, builds/needs.c */
	WP_RULE_CONTENDED_SECTION,   /* mutexes.c */
	WP_RULE_UNCONTENDED_SECTION, /* uncontended_sections.c */
	WP_RULE_BARRIER,             /* barriers.c */
	WP_RULE_CONDITION_BARRIER,   /* condition_barriers.c */
	WP_RULE_GATHER,              /* wait_for_all.c */
	WP_RULE_BOUNDED_QUEUE,       /* bounded_queues.c */
	WP_RULE_JOIN,                /* joins.c */
	WP_RULE_FORK_JOIN,           /* fork_join_loads.c */
	WP_RULE_SHARED_QUEUE,        /* pools.c, worker_groups.c, saturation.c */
	WP_RULE_TASK_SIZE,           /* indivisible_calls.c, pools.c */
	WP_RULE_TASK_ORDER,          /* pools.c, replay/workers.c */

	/* Elsewhere in analysis/. */
	WP_RULE_HIDDEN_LOOP, /* infer/openmp/tasks.c */
	WP_RULE_TEAM_COSTS,  /* replay/summed.c, replay/cpus.c, replay/workers.c */
	WP_RULE_COUNT
};

/* A set of rules. */
#define WP_RULE_BIT(rule) (UINT64_C(1) << (rule))

/* How far one conclusion of a rule is trusted. A forecast takes the certain and the likely ones to
 * hold. Its range comes from replays in which the likely ones do not, or the unlikely ones do. */
enum wp_belief {
	WP_CERTAIN,
	WP_LIKELY,
	WP_UNLIKELY,
};

/* A lower-case name, as JSON has it: "spin_end". */
const char *wp_rule_name(enum wp_rule rule);
/* A sentence that says what the rule assumes. */
const char *wp_rule_assumption(enum wp_rule rule);
