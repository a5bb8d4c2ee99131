#include "analysis/summary/latencies.h"

#include "analysis/model/places.h"
#include "analysis/summary/path_breakdown.h"
#include "base/keys.h"
#include "base/sort.h"

struct region_lengths {
	struct wp_times lengths; /* of its whole visits */
	struct wp_latency latency;
};

static bool is_selected(const struct wp_visit *visit, const struct wp_profile *profile,
                        const struct wp_filter *filter)
{
	const struct wp_cost *cost = &profile->total[visit->node];

	return visit->start >= filter->from && (!filter->to || visit->end <= filter->to) &&
	       (!filter->threads || filter->threads[visit->thread]) &&
	       (!filter->stacks || filter->stacks[visit->node] || cost->cpu + cost->off_cpu > 0);
}

static void add_visit(struct region_lengths *region, const struct wp_visit *visit)
{
	struct wp_latency *latency = &region->latency;
	uint64_t length = visit->end - visit->start;

	if (!visit->whole) {
		latency->partial++;
		return;
	}
	wp_times_add(&region->lengths, length);
	latency->count++;
	latency->sum += length;
	if (!latency->slowest || length > latency->max) {
		latency->slowest = visit;
		latency->max = length;
	}
}

static uint64_t percentile(const struct wp_times *sorted, uint64_t percent)
{
	return sorted->at[MAX((sorted->n * percent + 99) / 100, 1) - 1];
}

static int heaviest_first(const void *left, const void *right, void *context)
{
	const struct wp_latency *a = left, *b = right;
	const struct wp_function_cost *costs = context;
	double first = costs[a->function].total.wall, second = costs[b->function].total.wall;

	return WP_COMPARE(second, first) ?: WP_COMPARE(b->sum, a->sum);
}

GArray *wp_latencies_new(const struct wp_run *run, const struct wp_profile *profile,
                         const struct wp_filter *filter)
{
	GArray *latencies = g_array_new(FALSE, FALSE, sizeof(struct wp_latency));

	if (!run->regions)
		return latencies;
	g_autofree struct region_lengths *regions =
		g_new0(struct region_lengths, run->calls.n_functions);
	for (guint i = 0; i < run->regions->visits->len; i++) {
		const struct wp_visit *visit = &g_array_index(run->regions->visits, struct wp_visit, i);

		if (is_selected(visit, profile, filter))
			add_visit(&regions[run->calls.nodes[visit->node].function], visit);
	}
	for (uint32_t function = 0; function < run->calls.n_functions; function++) {
		g_auto(wp_times) lengths = regions[function].lengths;
		struct wp_latency *latency = &regions[function].latency;

		if (!latency->count && !latency->partial)
			continue;
		latency->function = function;
		if (lengths.n) {
			wp_sort_by_key(lengths.at, lengths.n, sizeof *lengths.at, 0);
			latency->min = percentile(&lengths, 0);
			latency->p50 = percentile(&lengths, 50);
			latency->p90 = percentile(&lengths, 90);
			latency->p99 = percentile(&lengths, 99);
		}
		g_array_append_vals(latencies, latency, 1);
	}
	g_array_sort_with_data(latencies, heaviest_first, profile->functions);
	return latencies;
}

static int by_place(const void *left, const void *right)
{
	const struct wp_delay *a = left, *b = right;

	return WP_COMPARE(a->thread, b->thread)
	           ?: WP_COMPARE(a->function, b->function)
	           ?: (int)a->activity - (int)b->activity;
}

static int longest_first(const void *left, const void *right)
{
	const struct wp_delay *a = left, *b = right;

	return WP_COMPARE(b->ns, a->ns);
}

static void merge_delays(GArray *delays)
{
	struct wp_delay *all = (struct wp_delay *)delays->data;
	guint kept = 0;

	g_array_sort(delays, by_place);
	for (guint i = 0; i < delays->len; i++)
		if (kept && by_place(&all[kept - 1], &all[i]) == 0)
			all[kept - 1].ns += all[i].ns;
		else
			all[kept++] = all[i];
	g_array_sort(g_array_set_size(delays, kept), longest_first);
}

struct wp_visit_path wp_visit_path_of(const struct wp_run *run, const struct wp_visit *visit)
{
	g_autoptr(WpPath) path = wp_path_new_between(run, visit->thread, visit->start, visit->end);
	GArray *delays = g_array_new(FALSE, FALSE, sizeof(struct wp_delay));

	for (struct wp_piece piece = {0}; wp_path_next(run, path, &piece);)
		if (piece.end > visit->start)
			g_array_append_vals(delays,
			                    &(struct wp_delay){piece.end - MAX(piece.start, visit->start),
			                                       piece.thread,
			                                       wp_owner_function(run, piece.span->stack),
			                                       wp_activity_of(piece.span)},
			                    1);
	merge_delays(delays);
	return (struct wp_visit_path){delays, path->inferred_ns, path->statistical_ns,
	                              path->unresolved_ns};
}
