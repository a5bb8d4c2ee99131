/* What more job slots could do for a build: each target's slack, and the longest chain.
 *
 * With a slot and a CPU for every job, each target starts when its needs are met. The build then
 * takes as long as its longest chain of targets. A target's slack is how much longer it could take
 * without delaying that build. Times leave out what a job spent waiting for a CPU. Unlikely needs
 * are ignored. Builds that no other build ran are taken to follow each other.
 */
#pragma once

#include "analysis/model/builds.h"

struct wp_target_slack {
	uint32_t target;
	uint64_t ns;       /* of its jobs */
	uint64_t earliest; /* its start in that build, counted from the build's */
	uint64_t slack_ns;
	uint64_t queued_ns; /* in the recorded run, from when its needs were met to its start */
	bool on_chain;
};
WP_DEFINE_ARRAY(wp_target_slacks, struct wp_target_slack)

typedef struct wp_slack {
	const struct wp_builds *builds;
	/* The targets that have jobs. One that runs another build gives way to that one's. */
	struct wp_target_slacks targets; /* the longest first */
	struct wp_target_slacks chain;   /* in order */
	uint64_t build_ns;               /* as recorded, from each build's first job to its last */
	uint64_t work_ns;                /* the sum of the targets' times */
	uint64_t chain_ns;               /* with what sub-makes take between its targets */
	uint32_t slots;                  /* the most that any build had */
	uint32_t slots_needed; /* the most targets that run at once, if each starts when it can */
	uint32_t declared;     /* how many of `targets` have their needs from the tool */
} WpSlack;

/* `builds` must outlive the result. */
struct wp_slack *wp_slack_new(const struct wp_builds *builds);
void wp_slack_free(struct wp_slack *slack);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpSlack, wp_slack_free)
