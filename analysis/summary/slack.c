#include "analysis/summary/slack.h"

#include "base/keys.h"
#include "base/sort.h"

/* Times are from the start of the launcher's first job, until its place in the whole is known. */
struct schedule {
	const struct wp_builds *builds;
	struct wp_target_slack *targets; /* by id */
	uint32_t *bound_by;              /* by target: the need that is met last, or 0 */
	uint64_t *inner_start;           /* by target: where the last build inside it so far ends */
	uint64_t *span;                  /* by launcher */
	uint32_t *last;                  /* by launcher: the target that ends last */
	bool *runs_build;                /* by target */
};

struct state_change {
	uint64_t time;
	int running, runnable;
};
WP_DEFINE_ARRAY(state_changes, struct state_change)

static bool makes_progress(const struct wp_span *span)
{
	return span->state == WP_RUNNING || span->reason == WP_REASON_TIMER ||
	       span->reason == WP_REASON_DISK;
}

static void add_state(struct state_changes *changes, uint64_t start, uint64_t end, int progresses)
{
	state_changes_add(changes, (struct state_change){start, progresses, 1 - progresses});
	state_changes_add(changes, (struct state_change){end, -progresses, progresses - 1});
}

/* The job's time, less that in which it lacked only a CPU. */
static uint64_t unhindered_ns(const struct wp_job *job, struct state_changes *changes)
{
	uint64_t ns = job->end - job->start, since = job->start;
	int running = 0, runnable = 0;

	WP_SORT_BY(*changes, time);
	WP_EACH (change, *changes) {
		uint64_t now = CLAMP(change->time, job->start, job->end);

		ns -= runnable && !running ? now - since : 0;
		since = now;
		running += change->running;
		runnable += change->runnable;
	}
	return ns;
}

/* A build inside a job counts in full here, and is replaced by its chain later. */
static void time_targets(struct schedule *schedule)
{
	const struct wp_builds *builds = schedule->builds;
	struct state_changes *changes = g_new0(struct state_changes, builds->jobs.n);

	for (uint32_t id = 1; id < builds->run->n_threads; id++) {
		const struct wp_thread *thread = &builds->run->threads[id];

		for (uint32_t i = 0; builds->job_of[id] && i < thread->n_spans; i++) {
			const struct wp_span *span = &thread->spans[i];

			if (makes_progress(span) || span->state == WP_RUNNABLE)
				add_state(&changes[builds->job_of[id]], span->start, wp_span_end(span),
				          makes_progress(span));
		}
	}
	WP_EACH (launcher, builds->launchers)
		add_state(&changes[launcher->job], launcher->start, launcher->end, true);
	for (uint32_t id = 1; id < builds->jobs.n; id++)
		schedule->targets[builds->jobs.at[id].target].ns +=
			unhindered_ns(&builds->jobs.at[id], &changes[id]);
	state_changes_free_each(changes, builds->jobs.n);
}

/* How long after the needed target's start a need is met. */
static uint64_t need_offset(const struct schedule *schedule, const struct wp_need *need)
{
	const struct wp_target *needed = &schedule->builds->targets.at[need->target];
	uint64_t ns = schedule->targets[need->target].ns;

	return need->time >= needed->end
	           ? ns
	           : (uint64_t)((double)ns * (double)(need->time - needed->start) /
	                        (double)(needed->end - needed->start));
}

static void schedule_forwards(struct schedule *schedule, uint32_t launcher)
{
	WP_EACH (id, schedule->builds->launchers.at[launcher].targets) {
		struct wp_target_slack *own = &schedule->targets[*id];

		WP_EACH (need, schedule->builds->targets.at[*id].needs) {
			uint64_t met = schedule->targets[need->target].earliest + need_offset(schedule, need);

			if (need->belief != WP_UNLIKELY && met > own->earliest) {
				own->earliest = met;
				schedule->bound_by[*id] = need->target;
			}
		}
		if (own->earliest + own->ns > schedule->span[launcher]) {
			schedule->span[launcher] = own->earliest + own->ns;
			schedule->last[launcher] = *id;
		}
	}
}

static void schedule_backwards(struct schedule *schedule, uint32_t launcher)
{
	const struct wp_ids *ids = &schedule->builds->launchers.at[launcher].targets;
	struct wp_target_slack *targets = schedule->targets;

	WP_EACH (id, *ids)
		targets[*id].slack_ns = schedule->span[launcher] - targets[*id].earliest - targets[*id].ns;
	for (size_t i = ids->n; i-- > 0;) {
		uint64_t latest = targets[ids->at[i]].earliest + targets[ids->at[i]].slack_ns;

		WP_EACH (need, schedule->builds->targets.at[ids->at[i]].needs) {
			struct wp_target_slack *needed = &targets[need->target];

			if (need->belief != WP_UNLIKELY)
				needed->slack_ns =
					MIN(needed->slack_ns, latest - needed->earliest - need_offset(schedule, need));
		}
	}
}

/* The target that a launcher runs in, or 0. */
static uint32_t outer_target(const struct wp_builds *builds, uint32_t launcher)
{
	return builds->jobs.at[builds->launchers.at[launcher].job].target;
}

/* Inner builds first: each shortens the target that runs it. */
static void schedule_launchers(struct schedule *schedule)
{
	const struct wp_builds *builds = schedule->builds;

	for (uint32_t id = builds->launchers.n; id-- > 1;) {
		const struct wp_launcher *launcher = &builds->launchers.at[id];
		uint64_t *outer_ns = &schedule->targets[outer_target(builds, id)].ns;

		if (!launcher->targets.n)
			continue;
		schedule_forwards(schedule, id);
		schedule_backwards(schedule, id);
		*outer_ns =
			*outer_ns - MIN(*outer_ns, launcher->end - launcher->start) + schedule->span[id];
		schedule->runs_build[outer_target(builds, id)] = true;
	}
}

/* Outer builds first: each gives its place and its slack to those inside it. Target 0 stands for
 * the run. */
static void place_launchers(struct schedule *schedule)
{
	const struct wp_builds *builds = schedule->builds;
	struct wp_target_slack *targets = schedule->targets;

	targets[0].on_chain = true;
	for (uint32_t id = 1; id < builds->launchers.n; id++) {
		uint32_t outer = outer_target(builds, id);

		WP_EACH (target, builds->launchers.at[id].targets) {
			targets[*target].earliest += targets[outer].earliest + schedule->inner_start[outer];
			targets[*target].slack_ns += targets[outer].slack_ns;
		}
		schedule->inner_start[outer] += schedule->span[id];
		for (uint32_t target = schedule->last[id]; target; target = schedule->bound_by[target])
			targets[target].on_chain = targets[outer].on_chain;
	}
}

static int longest_first(const void *left, const void *right)
{
	const struct wp_target_slack *a = left, *b = right;

	return WP_COMPARE(b->ns, a->ns) ?: WP_COMPARE(a->target, b->target);
}

static void list_targets(struct wp_slack *slack, const struct schedule *schedule)
{
	const struct wp_builds *builds = slack->builds;

	for (uint32_t id = 1; id < builds->targets.n; id++) {
		const struct wp_target *target = &builds->targets.at[id];
		struct wp_target_slack row = schedule->targets[id];

		if (!target->jobs.n || schedule->runs_build[id])
			continue;
		row.target = id;
		row.queued_ns = target->start - wp_target_ready(builds, target);
		wp_target_slacks_add(&slack->targets, row);
		if (row.on_chain)
			wp_target_slacks_add(&slack->chain, row);
		slack->work_ns += row.ns;
		slack->declared += target->name != NULL;
	}
	WP_SORT_BY(slack->chain, earliest);
	WP_SORT(slack->targets, longest_first);
}

static uint32_t most_at_once(const struct wp_target_slacks *targets)
{
	g_auto(state_changes) changes = {0};
	int running = 0, most = 0;

	/* In half nanoseconds, so that ends come before starts. */
	WP_EACH (row, *targets)
		add_state(&changes, 2 * row->earliest + 1, 2 * (row->earliest + row->ns), true);
	WP_SORT_BY(changes, time);
	WP_EACH (change, changes) {
		running += change->running;
		most = MAX(most, running);
	}
	return most;
}

struct wp_slack *wp_slack_new(const struct wp_builds *builds)
{
	g_autofree struct wp_target_slack *targets = g_new0(struct wp_target_slack, builds->targets.n);
	g_autofree uint32_t *bound_by = g_new0(uint32_t, builds->targets.n);
	g_autofree uint64_t *inner_start = g_new0(uint64_t, builds->targets.n);
	g_autofree uint64_t *span = g_new0(uint64_t, builds->launchers.n);
	g_autofree uint32_t *last = g_new0(uint32_t, builds->launchers.n);
	g_autofree bool *runs_build = g_new0(bool, builds->targets.n);
	struct schedule schedule = {builds, targets, bound_by, inner_start, span, last, runs_build};
	struct wp_slack *slack = g_new0(struct wp_slack, 1);

	time_targets(&schedule);
	schedule_launchers(&schedule);
	place_launchers(&schedule);
	slack->builds = builds;
	slack->chain_ns = inner_start[0];
	WP_EACH (launcher, builds->launchers) {
		slack->build_ns += launcher->job ? 0 : launcher->end - launcher->start;
		slack->slots = MAX(slack->slots, launcher->targets.n ? launcher->slots : 0);
	}
	list_targets(slack, &schedule);
	slack->slots_needed = most_at_once(&slack->targets);
	return slack;
}

void wp_slack_free(struct wp_slack *slack)
{
	wp_target_slacks_clear(&slack->targets);
	wp_target_slacks_clear(&slack->chain);
	g_free(slack);
}
