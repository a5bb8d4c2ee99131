/* Sums the costs of spans by stack, by function and by thread. */
#include "analysis/profile/profile.h"

const char *const wp_weight_names[WP_WEIGHT_COUNT + 1] = {"wall", "path", "cpu", "off-cpu"};

void wp_profile_add(uint32_t thread, const struct wp_span *span, uint32_t stack,
                    const struct wp_cost *cost, void *context)
{
	struct wp_profile *profile = context;

	(void)span;
	wp_cost_add(&profile->self[stack], cost);
	wp_cost_add(&profile->threads[thread], cost);
}

/* A function's total counts only its outermost node in each stack. A depth-first walk keeps count
 * of how often each function stands above the node that it is at. */
static void sum_totals(const struct wp_calls *calls, struct wp_profile *profile)
{
	g_autofree uint32_t *first_child = g_new0(uint32_t, calls->n_nodes);
	g_autofree uint32_t *sibling = g_new0(uint32_t, calls->n_nodes);
	g_autofree uint32_t *above = g_new0(uint32_t, calls->n_functions);

	for (uint32_t node = calls->n_nodes; node-- > 0;) {
		uint32_t parent = calls->nodes[node].parent;

		wp_cost_add(&profile->total[node], &profile->self[node]);
		if (node) {
			wp_cost_add(&profile->total[parent], &profile->total[node]);
			sibling[node] = first_child[parent];
			first_child[parent] = node;
		}
	}
	profile->functions[0].total = profile->self[0];
	for (uint32_t node = first_child[0]; node;) {
		uint32_t function = calls->nodes[node].function;

		if (above[function]++ == 0)
			wp_cost_add(&profile->functions[function].total, &profile->total[node]);
		if (first_child[node]) {
			node = first_child[node];
			continue;
		}
		for (; node && !sibling[node]; node = calls->nodes[node].parent)
			above[calls->nodes[node].function]--;
		if (node) {
			above[calls->nodes[node].function]--;
			node = sibling[node];
		}
	}
}

static bool hotter(const struct wp_cost *a, const struct wp_cost *b)
{
	if (a->path != b->path)
		return a->path > b->path;
	return a->wall != b->wall ? a->wall > b->wall : a->cpu + a->off_cpu > b->cpu + b->off_cpu;
}

static void sum_own(const struct wp_calls *calls, struct wp_profile *profile)
{
	g_autofree struct wp_cost *own = g_new0(struct wp_cost, calls->n_nodes);

	for (uint32_t node = 0; node < calls->n_nodes; node++) {
		wp_cost_add(&profile->functions[calls->nodes[node].function].self, &profile->self[node]);
		wp_cost_add(&own[calls->nodes[node].owner], &profile->self[node]);
	}
	for (uint32_t node = 0; node < calls->n_nodes; node++) {
		struct wp_function_cost *function = &profile->functions[calls->nodes[node].function];

		wp_cost_add(&function->own, &own[node]);
		if (!function->hottest || hotter(&own[node], &own[function->hottest]))
			function->hottest = node;
	}
}

struct wp_profile *wp_profile_begin(const struct wp_run *run)
{
	struct wp_profile *profile = g_new(struct wp_profile, 1);

	*profile = (struct wp_profile){
		.self = g_new0(struct wp_cost, run->calls.n_nodes),
		.total = g_new0(struct wp_cost, run->calls.n_nodes),
		.functions = g_new0(struct wp_function_cost, run->calls.n_functions),
		.threads = g_new0(struct wp_cost, run->n_threads),
	};
	return profile;
}

void wp_profile_finish(const struct wp_run *run, struct wp_profile *profile)
{
	sum_totals(&run->calls, profile);
	sum_own(&run->calls, profile);
}

struct wp_profile *wp_profile_new(const struct wp_run *run, const struct wp_path *path,
                                  const struct wp_filter *filter)
{
	struct wp_profile *profile = wp_profile_begin(run);

	if (path->weights && wp_filter_selects_all(filter) && !(filter && filter->fold)) {
		memcpy(profile->self, path->stack_costs, run->calls.n_nodes * sizeof(struct wp_cost));
		memcpy(profile->threads, path->thread_costs, run->n_threads * sizeof(struct wp_cost));
	} else {
		wp_costs_visit(run, path, filter, wp_profile_add, profile);
	}
	wp_profile_finish(run, profile);
	return profile;
}

void wp_profile_free(struct wp_profile *profile)
{
	if (!profile)
		return;
	g_free(profile->self);
	g_free(profile->total);
	g_free(profile->functions);
	g_free(profile->threads);
	g_free(profile);
}
