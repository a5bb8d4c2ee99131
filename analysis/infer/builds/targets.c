/* Groups jobs into targets, as the build graphs in the recording say. A job that no graph names is
 * a target of its own, whose needs are unknown. */
#include "analysis/infer/builds/passes.h"
#include "recording/build_facts.h"

struct launcher_state {
	struct wp_ids by_number;  /* the targets, by their number in the graph less one */
	struct wp_ids expansions; /* jobs of $(shell ...) that await the target that they were for */
	bool started;
};

struct finder {
	struct wp_builds *builds;
	struct launcher_state *states;
};

static uint32_t numbered(const struct launcher_state *state, uint32_t number)
{
	return number && number <= state->by_number.n ? state->by_number.at[number - 1] : 0;
}

static void declare(struct finder *finder, const struct wp_build_fact *fact)
{
	struct wp_builds *builds = finder->builds;
	uint32_t launcher = builds->launcher_of[fact->tool];
	struct launcher_state *state = &finder->states[launcher];
	uint32_t target = numbered(state, fact->target);

	if (fact->kind == WP_BUILD_TARGET && launcher && fact->target == state->by_number.n + 1) {
		target = wp_add_target(builds, launcher);
		builds->targets.at[target].name = fact->name;
		wp_ids_add(&state->by_number, target);
	} else if (fact->kind == WP_BUILD_POOL && target) {
		builds->targets.at[target].pool = fact->name;
		builds->targets.at[target].pool_depth = fact->operand;
	} else if (fact->kind == WP_BUILD_JOB && target) {
		struct wp_job *job = &builds->jobs.at[builds->job_of[fact->operand]];

		if (job->launcher == launcher && job->thread == fact->operand && !job->expands)
			job->target = target;
	}
}

/* A job that began before the target's last had ended cannot be that target's. */
static void join(struct wp_builds *builds, uint32_t id, uint32_t target_id)
{
	struct wp_job *job = &builds->jobs.at[id];
	struct wp_target *target = &builds->targets.at[target_id];
	struct wp_launcher *launcher = &builds->launchers.at[job->launcher];

	if (job->start < target->end)
		return;
	job->target = target_id;
	target->start = target->jobs.n ? target->start : job->start;
	target->end = job->end;
	wp_ids_add(&target->jobs, id);
	launcher->start = launcher->end ? MIN(launcher->start, job->start) : job->start;
	launcher->end = MAX(launcher->end, job->end);
}

/* make expands a recipe just before it starts the target. What it expands before its first target
 * is part of reading the makefile. */
static void place_job(struct finder *finder, uint32_t id)
{
	struct wp_builds *builds = finder->builds;
	const struct wp_job *job = &builds->jobs.at[id];
	struct launcher_state *state = &finder->states[job->launcher];

	if (job->expands) {
		if (state->started)
			wp_ids_add(&state->expansions, id);
		return;
	}
	uint32_t target = job->target;
	if (!target || job->start < builds->targets.at[target].end)
		target = wp_add_target(builds, job->launcher);
	if (!builds->targets.at[target].jobs.n) {
		WP_EACH (expansion, state->expansions)
			if (builds->jobs.at[*expansion].end <= job->start)
				join(builds, *expansion, target);
		state->expansions.n = 0;
	}
	state->started = true;
	join(builds, id, target);
}

static void declare_need(const struct finder *finder, const struct wp_build_fact *fact,
                         uint32_t *latest)
{
	const struct launcher_state *state = &finder->states[finder->builds->launcher_of[fact->tool]];
	uint32_t target = numbered(state, fact->target), needed = numbered(state, fact->operand);

	/* In any other order, a target without jobs could move after another had taken its time. */
	if (!needed || needed >= target || target < *latest)
		return;
	*latest = target;
	wp_add_need(
		finder->builds, target,
		(struct wp_need){finder->builds->targets.at[needed].end, needed, .rule = WP_RULE_OBSERVED});
}

/* A sub-make without a -j of its own takes its slots from the make above it. */
static void find_root(struct wp_builds *builds, uint32_t id)
{
	struct wp_launcher *launcher = &builds->launchers.at[id];
	const struct wp_job *job = &builds->jobs.at[launcher->job];
	const struct wp_launcher *outer = &builds->launchers.at[job->launcher];

	launcher->root = id;
	if (!launcher->end)
		launcher->targets.n = 0;
	if (!job->target || launcher->end > job->end)
		launcher->job = 0;
	if (launcher->job && launcher->end && !launcher->slots && launcher->tool == WP_TOOL_MAKE &&
	    outer->tool == WP_TOOL_MAKE) {
		launcher->root = outer->root;
		builds->targets.at[job->target].lends_slot = true;
	}
}

void wp_find_targets(struct wp_builds *builds)
{
	g_autofree struct launcher_state *states = g_new0(struct launcher_state, builds->launchers.n);
	struct finder finder = {builds, states};
	g_auto(wp_build_facts) facts = wp_build_facts_read(builds->run->tables, builds->names);
	uint32_t latest = 0;

	WP_EACH (fact, facts)
		declare(&finder, fact);
	for (uint32_t id = 1; id < builds->jobs.n; id++)
		place_job(&finder, id);
	WP_EACH (fact, facts)
		if (fact->kind == WP_BUILD_NEEDS)
			declare_need(&finder, fact, &latest);
	for (uint32_t id = 1; id < builds->launchers.n; id++) {
		find_root(builds, id);
		wp_order_targets(builds, &builds->launchers.at[id]);
		wp_ids_clear(&states[id].by_number);
		wp_ids_clear(&states[id].expansions);
	}
}
