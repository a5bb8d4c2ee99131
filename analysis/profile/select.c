#include "analysis/profile/select.h"

#include "base/search.h"

bool *wp_select_through(const struct wp_calls *calls, const bool *functions)
{
	bool *stacks = g_new(bool, calls->n_nodes);
	stacks[0] = functions[0];
	for (uint32_t id = 1; id < calls->n_nodes; id++) {
		const struct wp_node *node = &calls->nodes[id];
		stacks[id] = functions[node->function] || (node->parent && stacks[node->parent]);
	}
	return stacks;
}

uint32_t *wp_select_fold(const struct wp_calls *calls, const bool *functions)
{
	uint32_t *fold = g_new0(uint32_t, calls->n_nodes);
	for (uint32_t id = 1; id < calls->n_nodes; id++) {
		const struct wp_node *node = &calls->nodes[id];
		bool inside = fold[node->parent] != node->parent &&
		              calls->functions[node->function].code == WP_CODE_SYSTEM;
		bool hidden = node->parent && (functions[node->function] || inside);
		fold[id] = hidden ? fold[node->parent] : id;
	}
	return fold;
}

void wp_filter_release(struct wp_filter *filter)
{
	g_free((void *)filter->threads);
	g_free((void *)filter->cpus);
	g_free((void *)filter->stacks);
	g_free((void *)filter->fold);
}

struct wp_interval wp_select_range(const struct wp_run *run, const struct wp_filter *filter)
{
	uint64_t end = filter && filter->to ? MIN(filter->to, run->wall) : run->wall;
	return (struct wp_interval){filter ? MIN(filter->from, end) : 0, end};
}

struct level_filter {
	const struct wp_filter *filter;
	GArray *times;
};

static void keep_level(uint64_t start, uint64_t end, uint32_t level, void *context)
{
	const struct level_filter *level_filter = context;
	GArray *times = level_filter->times;
	if (!wp_filter_keeps_level(level_filter->filter, level))
		return;
	if (times->len && g_array_index(times, struct wp_interval, times->len - 1).end == start)
		g_array_index(times, struct wp_interval, times->len - 1).end = end;
	else
		g_array_append_vals(times, &(struct wp_interval){start, end}, 1);
}

GArray *wp_select_times(const struct wp_run *run, const struct wp_filter *filter)
{
	GArray *times = g_array_new(false, false, sizeof(struct wp_interval));
	struct wp_interval range = wp_select_range(run, filter);
	if (range.start == range.end)
		return times;
	if (filter && (filter->min_level || filter->limit_level))
		wp_levels_visit(run, range.start, range.end, keep_level,
		                &(struct level_filter){filter, times});
	else
		g_array_append_val(times, range);
	return times;
}

guint wp_times_after(const GArray *times, uint64_t time)
{
	return WP_COUNT_BEFORE(i, times->len, g_array_index(times, struct wp_interval, i).end <= time);
}

uint64_t wp_times_within(const GArray *times, uint64_t start, uint64_t end)
{
	uint64_t ns = 0;
	for (guint i = wp_times_after(times, start); i < times->len && start < end; i++) {
		const struct wp_interval *part = &g_array_index(times, struct wp_interval, i);
		if (part->start >= end)
			break;
		ns += MIN(end, part->end) - MAX(start, part->start);
	}
	return ns;
}

bool *wp_select_ending(const struct wp_calls *calls, const bool *functions, const uint32_t *fold)
{
	bool *stacks = g_new(bool, calls->n_nodes);
	for (uint32_t id = 0; id < calls->n_nodes; id++)
		stacks[id] = functions[calls->nodes[fold ? fold[id] : id].function];
	return stacks;
}
