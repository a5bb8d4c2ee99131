#include "analysis/summary/serial_code.h"

/* One thread must do this share of the work. Two threads that share a loop 19 to 1 would pass, but
 * such a loop is serial in all but name. */
#define ONE_THREAD_SHARE 0.95

/* All calls of one function by one chain of callers, from whichever lines. */
struct context {
	double work, alone;
	/* Boyer and Moore's majority vote, by weight: the thread that leads, and by how much. */
	uint32_t leader;
	double lead;
};

struct contexts {
	uint32_t *first; /* by node: the lowest node of its owner's context */
	struct context *by_node;
};

static uint32_t *find_contexts(const struct wp_calls *calls)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	g_autofree uint32_t *first = g_new0(uint32_t, calls->n_nodes);
	uint32_t *of_owner = g_new0(uint32_t, calls->n_nodes);

	for (uint32_t id = 1; id < calls->n_nodes; id++) {
		const struct wp_node *node = &calls->nodes[id];
		void *key =
			GSIZE_TO_POINTER((uint64_t)first[node->parent] * calls->n_functions + node->function);

		first[id] = GPOINTER_TO_UINT(g_hash_table_lookup(seen, key)) ?: id;
		if (first[id] == id)
			g_hash_table_insert(seen, key, GUINT_TO_POINTER(id));
		of_owner[id] = first[node->owner];
	}
	return of_owner;
}

static struct context *context_of(const struct contexts *contexts, uint32_t stack)
{
	return &contexts->by_node[contexts->first[stack]];
}

static void add_work(uint32_t thread, const struct wp_span *span, uint32_t stack,
                     const struct wp_cost *cost, void *contexts)
{
	if (span->state != WP_RUNNING)
		return;

	struct context *context = context_of(contexts, stack);
	context->work += cost->cpu;
	context->alone += cost->wall >= WP_ALONE * cost->cpu ? cost->cpu : 0;
	context->lead += thread == context->leader ? cost->cpu : -cost->cpu;
	if (context->lead < 0) {
		context->leader = thread;
		context->lead = -context->lead;
	}
}

static bool *find_serial_stacks(const struct wp_run *run, const struct wp_path *path)
{
	const struct wp_calls *calls = &run->calls;
	g_autofree uint32_t *first = find_contexts(calls);
	g_autofree struct context *by_node = g_new0(struct context, calls->n_nodes);
	struct contexts contexts = {first, by_node};
	bool *serial = g_new0(bool, calls->n_nodes);

	wp_costs_visit(run, path, NULL, add_work, &contexts);
	for (uint32_t id = 0; id < calls->n_nodes; id++) {
		const struct context *context = context_of(&contexts, id);

		serial[id] = !calls->nodes[id].region && context->alone >= context->work / 2 &&
		             context->lead >= (2 * ONE_THREAD_SHARE - 1) * context->work;
	}
	return serial;
}

const bool *wp_serial_stacks(const struct wp_run *run, const struct wp_path *path)
{
	bool **serial = (bool **)&path->serial_stacks;

	if (g_once_init_enter(serial))
		g_once_init_leave(serial, find_serial_stacks(run, path));
	return *serial;
}
