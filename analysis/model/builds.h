/* The builds of a run: what make, ninja or cargo started, for which targets, and what each needed.
 *
 *     launcher   one run of a build tool. A sub-make is a launcher inside a job of another
 *     target     what the tool made, by one or more jobs in a row
 *     job        a child process of a launcher, with all that it started
 *     need       a prerequisite: another target, which had to be made first
 *
 * Needs join targets of one launcher, and the recorded run obeys them. They are the tool's own
 * where the recording has its graph, and else inferred from when jobs started. A target without
 * jobs only ties needs together. Times are as in the run. Entry 0 of each table is unused.
 */
#pragma once

#include "analysis/model/rules.h"
#include "analysis/model/run.h"
#include "base/array.h"

#define WP_UNLIMITED_SLOTS 1000000

struct wp_job {
	uint64_t start, end; /* `end` is later, and is when its launcher saw it end, if it did */
	uint32_t thread;     /* its first */
	uint32_t launcher, target;
	uint32_t command; /* what it ran, or 0; for `sh -c`, the longest that the shell ran */
	bool expands;     /* make ran it for $(shell ...), without a slot */
};
WP_DEFINE_ARRAY(wp_jobs, struct wp_job)

/* The target could not start before `target` had got as far as it was at `time`: most often its
 * end. */
struct wp_need {
	uint64_t time;
	uint32_t target;
	uint8_t belief; /* enum wp_belief */
	uint8_t rule;   /* enum wp_rule: WP_RULE_OBSERVED if the tool's graph declares it */
};
WP_DEFINE_ARRAY(wp_needs, struct wp_need)

struct wp_target {
	uint64_t start, end; /* without jobs, both are when its needs were met */
	const char *name;    /* as the tool has it; NULL if the graph lacks it, and so its needs */
	uint32_t launcher;
	struct wp_ids jobs;
	struct wp_needs needs;
	const char *pool; /* a ninja pool or .NOTPARALLEL; equal names are equal pointers */
	uint32_t pool_depth;
	bool lends_slot; /* to a sub-make, whose jobs then count in its place */
};
WP_DEFINE_ARRAY(wp_targets, struct wp_target)

enum wp_build_tool {
	WP_TOOL_NONE,
	WP_TOOL_MAKE,
	WP_TOOL_NINJA,
	WP_TOOL_CARGO,
};

struct wp_launcher {
	uint64_t start, end; /* of its first job and of its last */
	uint32_t thread;
	uint32_t job;          /* the one that it runs in, or 0; that job's launcher has a lower id */
	uint32_t root;         /* the launcher whose job slots it uses: itself, or a make above it */
	uint32_t slots;        /* of a root: what -j says, or the most that were in use */
	struct wp_ids targets; /* each after those that it needs. With none, ignore the launcher */
	enum wp_build_tool tool;
	bool limits_load; /* it has -l, and so may leave slots free while jobs are ready */
};
WP_DEFINE_ARRAY(wp_launchers, struct wp_launcher)

typedef struct wp_builds {
	const struct wp_run *run;
	struct wp_launchers launchers;
	struct wp_targets targets;
	struct wp_jobs jobs;
	GStringChunk *names;
	uint32_t *job_of;      /* by thread: the innermost job that it is part of, or 0 */
	uint32_t *launcher_of; /* by thread: the one that it is, or 0 */
} WpBuilds;

void wp_builds_free(struct wp_builds *builds);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpBuilds, wp_builds_free)

/* The job that stands for a target: its longest. The target has jobs. */
const struct wp_job *wp_target_main_job(const struct wp_builds *builds,
                                        const struct wp_target *target);
/* That job's command. */
static inline uint32_t wp_target_command(const struct wp_builds *builds,
                                         const struct wp_target *target)
{
	return wp_target_main_job(builds, target)->command;
}

/* When a target's needs were met, as far as they are not unlikely. */
uint64_t wp_target_ready(const struct wp_builds *builds, const struct wp_target *target);
