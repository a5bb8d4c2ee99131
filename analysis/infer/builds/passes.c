#include "analysis/infer/builds/passes.h"

#include "base/sort.h"

struct ordered {
	uint64_t key;
	uint32_t target;
};
WP_DEFINE_ARRAY(ordering, struct ordered)

uint32_t wp_add_target(struct wp_builds *builds, uint32_t launcher)
{
	wp_ids_add(&builds->launchers.at[launcher].targets, builds->targets.n);
	wp_targets_add(&builds->targets, (struct wp_target){.launcher = launcher});
	return builds->targets.n - 1;
}

void wp_add_need(struct wp_builds *builds, uint32_t id, struct wp_need need)
{
	struct wp_target *target = &builds->targets.at[id];

	if (!need.time || (target->jobs.n && need.time > target->start))
		return;
	if (!target->jobs.n)
		target->start = target->end = MAX(target->end, need.time);
	wp_needs_add(&target->needs, need);
}

void wp_order_targets(struct wp_builds *builds, struct wp_launcher *launcher)
{
	g_auto(ordering) order = {0};

	/* At one instant, those without jobs come first, in the order in which they were added. */
	WP_EACH (id, launcher->targets) {
		const struct wp_target *target = &builds->targets.at[*id];

		ordering_add(&order, (struct ordered){2 * target->start + (target->jobs.n > 0), *id});
	}
	WP_SORT_BY(order, key);
	for (size_t i = 0; i < order.n; i++)
		launcher->targets.at[i] = order.at[i].target;
}
