#include "analysis/replay/limits.h"

#include "base/keys.h"

struct sums {
	GHashTable *limits; /* a set of struct wp_limit, told apart by all but `ns` */
	struct wp_limit *recent;
	double total;
};

static guint hash_limit(const void *key)
{
	const struct wp_limit *limit = key;
	return ((limit->function * 31 + limit->resource) * 31 + limit->reason) * 31 + limit->kind;
}

static gboolean same_limit(const void *left, const void *right)
{
	const struct wp_limit *a = left, *b = right;
	return a->kind == b->kind && a->reason == b->reason && a->function == b->function &&
	       a->resource == b->resource;
}

static void charge(struct sums *sums, struct wp_limit key, double ns)
{
	if (!sums->recent || !same_limit(sums->recent, &key))
		sums->recent = g_hash_table_lookup(sums->limits, &key);
	if (!sums->recent) {
		sums->recent = g_memdup2(&key, sizeof key);
		g_hash_table_add(sums->limits, sums->recent);
	}
	sums->recent->ns += (uint64_t)ns;
	sums->total += ns;
}

static int longest_first(const void *left, const void *right)
{
	const struct wp_limit *a = left, *b = right;
	return WP_COMPARE(b->ns, a->ns) ?: WP_COMPARE(a->function, b->function);
}

void wp_find_limits(const struct wp_graph *graph, const struct wp_outcome *outcome,
                    struct wp_prediction *prediction)
{
	g_autoptr(GHashTable) limits = g_hash_table_new_full(hash_limit, same_limit, g_free, NULL);
	struct sums sums = {.limits = limits};
	uint32_t wanted = 0; /* the lock that the next thread on the path was waiting for */
	for (uint32_t at = outcome->last_node; at; at = outcome->trace.at[at].previous) {
		const struct wp_trace_node *node = &outcome->trace.at[at];
		if (node->kind == WP_LIMIT_LOCK || !node->resource)
			wanted = node->resource;
		struct wp_limit key = {
			.kind = node->kind, .reason = node->reason, .function = node->function};
		const struct wp_resource *lock = &graph->model->resources.at[wanted];
		/* A resource with neither is no lock of the program, but a build tool. */
		if ((lock->object || lock->construct) && node->kind == WP_LIMIT_WORK) {
			key.kind = WP_LIMIT_LOCK;
			key.resource = wanted;
			key.object = lock->object;
		}
		if (node->ns)
			charge(&sums, key, (double)node->ns);
	}
	double queued = (double)(outcome->ns - graph->model->tail_ns) - sums.total;
	if (queued > 0)
		charge(&sums, (struct wp_limit){.kind = WP_LIMIT_CPUS}, queued);

	g_autoptr(GList) ranked = g_list_sort(g_hash_table_get_keys(limits), longest_first);
	for (GList *at = ranked; at && prediction->n_limits < WP_MAX_LIMITS; at = at->next) {
		const struct wp_limit *limit = at->data;
		if (prediction->n_limits == 0 || limit->ns >= outcome->ns / 50)
			prediction->limits[prediction->n_limits++] = *limit;
	}
}
