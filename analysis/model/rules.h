/* The inference rules, by which wallprof fills in what it did not observe.
 *
 * Every edge, critical section, task and pool of the model names the rule that made it, so that an
 * answer can say what it rests on. Each rule has one file under analysis/infer/.
 */
#pragma once

#include <stdint.h>

enum wp_rule {
	WP_RULE_OBSERVED, /* no rule: an event shows it */
	/* Rules of analysis/infer/timeline/. A span has room for the first 32. */
	WP_RULE_UNSEEN_WAKE,
	WP_RULE_SPIN_END,
	WP_RULE_SHORT_PHASES,
	WP_RULE_TIMED_WAIT,
	WP_RULE_POLLING,
	WP_RULE_INTERRUPTION,
	WP_RULE_CUT_OFF,
	WP_RULE_KILLER,
	WP_RULE_KILLED_HELPER,
	WP_RULE_PARKED_LOCK,
	/* Rules of analysis/infer/dependencies/. */
	WP_RULE_STOP_FLAG,
	WP_RULE_JOB_SLOTS,
	WP_RULE_CONTENDED_SECTION,
	WP_RULE_UNCONTENDED_SECTION,
	WP_RULE_BARRIER,
	WP_RULE_CONDITION_BARRIER,
	WP_RULE_GATHER,
	WP_RULE_BOUNDED_QUEUE,
	WP_RULE_JOIN,
	WP_RULE_FORK_JOIN,
	WP_RULE_SHARED_QUEUE,
	WP_RULE_TASK_SIZE,
	WP_RULE_TASK_ORDER,
	WP_RULE_HIDDEN_LOOP,
	WP_RULE_TEAM_COSTS,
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
