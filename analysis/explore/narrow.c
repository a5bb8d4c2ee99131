#include "analysis/explore/narrow.h"

#include "analysis/profile/select.h"

/* The members of both sets, where NULL is the set of all. Takes over `set`. */
static bool *intersect(bool *set, const bool *base, size_t size)
{
	if (!set)
		return base ? g_memdup2(base, size) : NULL;
	for (size_t i = 0; base && i < size; i++)
		set[i] &= base[i];
	return set;
}

static bool *only(size_t member, size_t size)
{
	bool *set = g_new0(bool, size);
	set[member] = true;
	return set;
}

static uint32_t *narrow_fold(const struct wp_calls *calls, const uint32_t *base, GPtrArray *hidden)
{
	if (!hidden || !hidden->len)
		return base ? g_memdup2(base, calls->n_nodes * sizeof *base) : NULL;
	g_autofree bool *functions = g_new(bool, calls->n_functions);
	for (uint32_t id = 0; id < calls->n_functions; id++)
		functions[id] = g_ptr_array_find_with_equal_func(hidden, calls->functions[id].module_path,
		                                                 g_str_equal, NULL);
	uint32_t *fold = wp_select_fold(calls, functions);
	for (uint32_t id = 1; base && id < calls->n_nodes; id++)
		if (fold[id] != id || base[id] != id)
			fold[id] = fold[calls->nodes[id].parent];
	return fold;
}

struct wp_filter wp_filter_narrow(const struct wp_run *run, const struct wp_filter *base,
                                  const struct wp_narrowing *narrowing)
{
	const struct wp_calls *calls = &run->calls;
	bool *threads = narrowing->thread ? only(narrowing->thread, run->n_threads) : NULL;
	bool *cpus = narrowing->cpu ? only(narrowing->cpu - 1, WP_MAX_CPUS) : NULL, *stacks = NULL;
	if (narrowing->function) {
		g_autofree bool *functions =
			only(narrowing->function - calls->functions, calls->n_functions);
		stacks = wp_select_through(calls, functions);
	}

	struct wp_filter filter = *base;
	filter.threads = intersect(threads, base->threads, run->n_threads);
	filter.cpus = intersect(cpus, base->cpus, WP_MAX_CPUS);
	filter.stacks = intersect(stacks, base->stacks, calls->n_nodes);
	filter.fold = narrow_fold(calls, base->fold, narrowing->hidden);
	if (narrowing->to) {
		filter.to = MIN(narrowing->to, base->to ?: run->wall);
		filter.from = MIN(MAX(narrowing->from, base->from), filter.to);
	}
	return filter;
}
