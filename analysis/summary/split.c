#include "analysis/summary/split.h"

#include "base/keys.h"

const char *const wp_split_names[WP_SPLIT_COUNT + 1] = {"thread", "process", "module"};

struct splitter {
	const struct wp_run *run;
	const uint32_t *fold;
	enum wp_split split;
	uint32_t *modules;        /* by function: the first function of the same module */
	struct wp_group **by_key; /* by thread, by process, or by such a function */
	GPtrArray *groups;
};

static void free_group(void *data)
{
	struct wp_group *group = data;
	wp_tree_free(group->tree);
	g_free(group->name);
	g_free(group);
}

static uint32_t *first_of_each_module(const struct wp_calls *calls)
{
	uint32_t *first = g_new(uint32_t, calls->n_functions);
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	for (uint32_t id = 0; id < calls->n_functions; id++) {
		char *path = (char *)calls->functions[id].module_path;
		const uint32_t *earlier = g_hash_table_lookup(seen, path);
		first[id] = earlier ? *earlier : id;
		g_hash_table_insert(seen, path, &first[id]);
	}
	return first;
}

static struct wp_group *new_group(const struct splitter *splitter, uint32_t thread_id, uint32_t key)
{
	const struct wp_run *run = splitter->run;
	const struct wp_thread *thread = &run->threads[thread_id];
	struct wp_group *group = g_new0(struct wp_group, 1);
	group->tree = wp_tree_new(&run->calls, splitter->fold);
	if (splitter->split == WP_SPLIT_MODULE) {
		const char *module = run->calls.functions[key].module;
		group->name = g_strdup(*module ? module : "[no module]");
	} else if (!thread_id) {
		group->name = g_strdup("[no thread]");
	} else {
		bool by_command = splitter->split == WP_SPLIT_PROCESS && thread->command;
		group->name =
			by_command ? wp_run_command_line(run, thread->command) : g_strdup(thread->name);
		group->command = by_command ? thread->command : 0;
		group->pid = thread->pid;
		group->tid = splitter->split == WP_SPLIT_THREAD ? thread->tid : 0;
	}
	return group;
}

static void add_cost(uint32_t thread, const struct wp_span *span G_GNUC_UNUSED, uint32_t stack,
                     const struct wp_cost *cost, void *context)
{
	struct splitter *splitter = context;
	const struct wp_run *run = splitter->run;
	uint32_t key = splitter->split == WP_SPLIT_THREAD ? thread
	               : splitter->split == WP_SPLIT_PROCESS
	                   ? run->threads[thread].process
	                   : splitter->modules[run->calls.nodes[stack].function];
	if (!splitter->by_key[key]) {
		splitter->by_key[key] = new_group(splitter, thread, key);
		g_ptr_array_add(splitter->groups, splitter->by_key[key]);
	}
	wp_tree_add(splitter->by_key[key]->tree, stack, cost);
}

static int dearest_first(const void *left, const void *right, void *context)
{
	enum wp_weight weight = *(enum wp_weight *)context;
	double a = wp_cost_of(wp_tree_total((*(struct wp_group *const *)left)->tree, 0), weight);
	double b = wp_cost_of(wp_tree_total((*(struct wp_group *const *)right)->tree, 0), weight);
	return WP_COMPARE(b, a);
}

GPtrArray *wp_split_costs(const struct wp_run *run, const struct wp_path *path,
                          const struct wp_filter *filter, enum wp_split split,
                          enum wp_weight weight)
{
	size_t n_keys = MAX(MAX(run->n_threads, run->tables->n_processes), run->calls.n_functions);
	g_autofree uint32_t *modules = first_of_each_module(&run->calls);
	g_autofree struct wp_group **by_key = g_new0(struct wp_group *, n_keys);
	GPtrArray *groups = g_ptr_array_new_with_free_func(free_group);
	struct splitter splitter = {run, filter->fold, split, modules, by_key, groups};
	wp_costs_visit(run, path, filter, add_cost, &splitter);
	for (unsigned i = 0; i < groups->len; i++)
		wp_tree_finish(((struct wp_group *)groups->pdata[i])->tree);
	g_ptr_array_sort_with_data(groups, dearest_first, &weight);
	return groups;
}
