/* What targets needed, where no build graph tells.
 *
 *     launcher  -a-b.....-c........-..............-link.....
 *     slot 1     [---a---] [---c---]    stall      [--link--]
 *     slot 2       [---------------b-------------]
 *
 * A launcher that sleeps while a slot is free has nothing that can start: it *stalls*. So `link`
 * needed `b`, whose end ended the stall, and likely all that had ended before. But `c` started when
 * a slot came free. It probably needed only the slot, and yet it may have needed `a`: an unlikely
 * need, which widens a forecast's range. With one slot there is no telling, and it is likely.
 *
 * A declared target that was ready during a stall was held back by something that the graph lacks,
 * such as `make -l`. It gets the same need, but as an unlikely one. Where the command line has -l,
 * an undeclared target's need is only likely.
 *
 * The guess is wrong where `link` needed only some of the earlier targets, and where a stall is for
 * a limit that no graph shows, and not for an input.
 */
#include "analysis/infer/builds/passes.h"
#include "base/search.h"
#include "base/sort.h"

/* A slot that is free for longer than this was not just on its way to another job or sub-make. */
#define REFILL_NS 5000000

struct moment {
	uint64_t time;
	uint32_t target;
};
WP_DEFINE_ARRAY(moments, struct moment)

/* From `time` on, `used` slots are in use. */
struct level {
	uint64_t time;
	uint32_t used;
};
WP_DEFINE_ARRAY(level_list, struct level)

struct inference {
	struct wp_builds *builds;
	uint32_t launcher, slots;
	struct moments starts, ends; /* of its targets with jobs, in time order */
	bool complete;               /* all of them are declared */
};

/* When the target took its slot. */
static uint64_t slot_start(const struct wp_builds *builds, const struct wp_target *target)
{
	WP_EACH (id, target->jobs)
		if (!builds->jobs.at[*id].expands)
			return builds->jobs.at[*id].start;
	return target->start;
}

/* By root. A sub-make's first job runs in the slot of the job that the sub-make is. */
static struct level_list *count_slots(struct wp_builds *builds)
{
	struct level_list *levels = g_new0(struct level_list, builds->launchers.n);
	g_autofree uint32_t *running = g_new0(uint32_t, builds->launchers.n);
	g_auto(moments) changes = {0}; /* in half nanoseconds, so that ends come before starts */

	for (uint32_t id = 1; id < builds->targets.n; id++) {
		const struct wp_target *target = &builds->targets.at[id];

		if (target->jobs.n) {
			moments_add(&changes, (struct moment){2 * slot_start(builds, target) + 1, id});
			moments_add(&changes, (struct moment){2 * target->end, id});
		}
	}
	WP_SORT_BY(changes, time);
	WP_EACH (change, changes) {
		uint32_t id = builds->targets.at[change->target].launcher,
				 root = builds->launchers.at[id].root;
		uint32_t used = levels[root].n ? WP_LAST(levels[root]).used : 0;
		bool starts = change->time % 2, alone = starts ? running[id]++ == 0 : --running[id] == 0;

		if (alone && id != root)
			continue;
		used = starts ? used + 1 : used - 1;
		level_list_add(&levels[root], (struct level){change->time / 2, used});
		builds->launchers.at[root].slots = MAX(builds->launchers.at[root].slots, used);
	}
	return levels;
}

/* Whether the launcher slept for its jobs, and not for a disk, a vfork or $(shell ...). */
static bool awaits_jobs(const struct wp_builds *builds, const struct wp_span *span)
{
	const struct wp_thread *waker = &builds->run->threads[span->waker];

	return span->state == WP_BLOCKED && !wp_reason_is_storage(span->reason) &&
	       !builds->jobs.at[builds->job_of[span->waker]].expands &&
	       !(waker->n_execs && waker->execs[0].time + REFILL_NS >= wp_span_end(span) &&
	         waker->end > wp_span_end(span) + REFILL_NS);
}

/* The times at which stalls ended. */
static struct wp_times find_stalls(const struct inference *in, const struct level_list *levels)
{
	const struct wp_thread *thread =
		&in->builds->run->threads[in->builds->launchers.at[in->launcher].thread];
	struct wp_times stalls = {0};

	WP_EACH_SPAN (span, thread) {
		if (wp_span_length(span) < REFILL_NS || !awaits_jobs(in->builds, span))
			continue;
		uint64_t end = wp_span_end(span);
		size_t at = WP_COUNT_BEFORE(i, levels->n, levels->at[i].time < end);
		while (at && levels->at[at - 1].used < in->slots &&
		       levels->at[at - 1].time > end - REFILL_NS)
			at--;
		if (at && levels->at[at - 1].used < in->slots)
			wp_times_add(&stalls, end);
	}
	return stalls;
}

static void need(const struct inference *in, uint32_t target, uint32_t needed, enum wp_rule rule,
                 enum wp_belief belief)
{
	wp_add_need(in->builds, target,
	            (struct wp_need){in->builds->targets.at[needed].end, needed, belief, rule});
}

/* A target without jobs, for all that a stall waited for: the targets from `ends[*first]` on that
 * had ended by `time`. If none had just then, it was for one that had got far enough, as when cargo
 * starts a crate on the metadata of another. */
static uint32_t add_stall(const struct inference *in, uint64_t stall_end, uint64_t time,
                          size_t *first)
{
	uint32_t stall = wp_add_target(in->builds, in->launcher);
	size_t ended = WP_COUNT_BEFORE(i, in->ends.n, in->ends.at[i].time <= time);
	bool explained = ended > *first && in->ends.at[ended - 1].time + REFILL_NS >= stall_end;

	for (; *first < ended; ++*first)
		need(in, stall, in->ends.at[*first].target, WP_RULE_BUILD_STALL,
		     explained && *first + 1 == ended ? WP_CERTAIN : WP_LIKELY);
	for (size_t i = ended; i < in->ends.n && !explained; i++)
		if (in->builds->targets.at[in->ends.at[i].target].start < stall_end)
			wp_add_need(
				in->builds, stall,
				(struct wp_need){stall_end, in->ends.at[i].target, WP_LIKELY, WP_RULE_BUILD_STALL});
	return stall;
}

/* A stall that the graph explains gets no target. */
static void add_stalls(const struct inference *in, const struct wp_times *stalls)
{
	const struct wp_launcher *launchers = in->builds->launchers.at, *own = &launchers[in->launcher];
	bool limits_load = own->limits_load || launchers[own->root].limits_load;
	size_t passed = 0, added = 0, first = 0; /* stalls, and then `ends` */
	uint64_t resumed = 0;                    /* the first start after the last stall */
	uint32_t stall = 0;

	WP_EACH (start, in->starts) {
		size_t before = WP_COUNT_BEFORE(i, stalls->n, stalls->at[i] <= start->time);
		const struct wp_target *target = &in->builds->targets.at[start->target];
		bool declared = target->name;

		resumed = before > passed ? start->time : resumed;
		passed = before;
		if (!passed ||
		    (declared && wp_target_ready(in->builds, target) + REFILL_NS > stalls->at[passed - 1]))
			continue;
		if (added < passed) {
			uint32_t earlier = stall;

			stall = add_stall(in, stalls->at[passed - 1], resumed, &first);
			need(in, stall, earlier, WP_RULE_BUILD_STALL, WP_CERTAIN);
			added = passed;
		}
		if (declared)
			need(in, start->target, stall, WP_RULE_BUILD_STALL,
			     in->complete ? WP_UNLIKELY : WP_LIKELY);
		else
			need(in, start->target, stall, WP_RULE_BUILD_STALL,
			     limits_load ? WP_LIKELY : WP_CERTAIN);
	}
}

/* Each target that is `declared`, or each that is not, may have needed all that had ended. The
 * needs of a declared one on other declared ones are known. */
static void add_doubts(const struct inference *in, bool declared)
{
	size_t ended = 0;
	uint32_t all_ended = 0;

	WP_EACH (start, in->starts) {
		if (!in->builds->targets.at[start->target].name == declared)
			continue;
		for (uint32_t earlier = all_ended;
		     ended < in->ends.n && in->ends.at[ended].time <= start->time; ended++) {
			if (declared && in->builds->targets.at[in->ends.at[ended].target].name)
				continue;
			if (all_ended == earlier) {
				all_ended = wp_add_target(in->builds, in->launcher);
				need(in, all_ended, earlier, WP_RULE_JOB_SLOTS, WP_CERTAIN);
			}
			need(in, all_ended, in->ends.at[ended].target, WP_RULE_JOB_SLOTS, WP_CERTAIN);
		}
		need(in, start->target, all_ended, WP_RULE_JOB_SLOTS,
		     in->slots > 1 ? WP_UNLIKELY : WP_LIKELY);
	}
}

/* A pool of depth N has N lanes. Its targets keep their lanes and their recorded order. */
static void add_pools(const struct inference *in)
{
	g_autoptr(GHashTable) lanes_of =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
	const struct wp_target *targets = in->builds->targets.at;

	WP_EACH (start, in->starts) {
		const struct wp_target *target = &targets[start->target];
		GArray *lanes = g_hash_table_lookup(lanes_of, (void *)target->pool);

		if (!target->pool_depth)
			continue;
		if (!lanes)
			g_hash_table_insert(lanes_of, (void *)target->pool,
			                    lanes = g_array_new(false, false, sizeof(uint32_t)));
		if (lanes->len < target->pool_depth) {
			g_array_append_val(lanes, start->target);
			continue;
		}
		uint32_t *last = (uint32_t *)lanes->data, *first_free = last;
		for (guint i = 1; i < lanes->len; i++)
			if (targets[last[i]].end < targets[*first_free].end)
				first_free = &last[i];
		wp_add_need(
			in->builds, start->target,
			(struct wp_need){targets[*first_free].end, *first_free, .rule = WP_RULE_OBSERVED});
		*first_free = start->target;
	}
}

void wp_infer_needs(struct wp_builds *builds)
{
	struct level_list *levels = count_slots(builds);

	for (uint32_t id = 1; id < builds->launchers.n; id++) {
		struct wp_launcher *launcher = &builds->launchers.at[id];
		struct inference in = {builds, id, builds->launchers.at[launcher->root].slots,
		                       .complete = true};

		WP_EACH (target_id, launcher->targets) {
			const struct wp_target *target = &builds->targets.at[*target_id];

			if (target->jobs.n) {
				moments_add(&in.starts, (struct moment){target->start, *target_id});
				moments_add(&in.ends, (struct moment){target->end, *target_id});
				in.complete &= target->name != NULL;
			}
		}
		WP_SORT_BY(in.ends, time);
		g_auto(wp_times) stalls = find_stalls(&in, &levels[launcher->root]);
		add_pools(&in);
		add_stalls(&in, &stalls);
		add_doubts(&in, false);
		add_doubts(&in, true);
		wp_order_targets(builds, launcher);
		moments_clear(&in.starts);
		moments_clear(&in.ends);
	}
	level_list_free_each(levels, builds->launchers.n);
}
