/* What limits a replayed run: its own critical path, walked back along the links and summed up. */
#include "analysis/model/places.h"
#include "analysis/replay/simulator.h"
#include "base/keys.h"

struct ledger {
	const struct wp_run *run;
	GHashTable *limits; /* a set of struct wp_limit, told apart by all but `ns` */
	struct wp_limit *recent;
	double total;
};

static guint hash_limit(const void *key)
{
	const struct wp_limit *limit = key;
	return ((limit->function * 31 + limit->object) * 31 + limit->reason) * 31 + limit->kind;
}

static gboolean same_limit(const void *left, const void *right)
{
	const struct wp_limit *a = left, *b = right;
	return a->kind == b->kind && a->reason == b->reason && a->function == b->function &&
	       a->object == b->object;
}

static void charge(struct ledger *ledger, struct wp_limit key, double ns)
{
	if (!ledger->recent || !same_limit(ledger->recent, &key))
		ledger->recent = g_hash_table_lookup(ledger->limits, &key);
	if (!ledger->recent) {
		ledger->recent = g_memdup2(&key, sizeof key);
		g_hash_table_add(ledger->limits, ledger->recent);
	}
	ledger->recent->ns += (uint64_t)ns;
	ledger->total += ns;
}

/* Walks back from step `end` of a program to step `start`. Returns the step before the last
 * one taken. `held` is the object of a lock that the next thread on the path was waiting for. */
static const struct wp_step *charge_leg(struct ledger *ledger, const struct wp_graph *graph,
                                        const struct wp_step *steps, const float *spent,
                                        size_t start, size_t end, uint32_t held)
{
	/* The walk comes back to this thread, further back, after turns in many others. */
	if (end > start) {
		__builtin_prefetch((const char *)&steps[start] - 128);
		__builtin_prefetch((const char *)&spent[start] - 64);
	}
	for (; end > start; end--) {
		const struct wp_step *step = &steps[end - 1];
		if (step->kind == WP_STEP_ACQUIRE &&
		    g_array_index(graph->locks, uint32_t, step->arg) == held)
			held = 0;
		if (spent[end - 1] <= 0 ||
		    (step->flags & (WP_STEP_FILLER | WP_STEP_WAKEUP | WP_STEP_OUTSIDER)))
			continue;
		struct wp_limit key = {.function = wp_owner_function(ledger->run, step->stack)};
		if (step->kind == WP_STEP_DELAY) {
			key.kind = WP_LIMIT_WAIT;
			key.reason = step->reason;
		} else if (held) {
			key.kind = WP_LIMIT_LOCK;
			key.object = held;
		}
		charge(ledger, key, spent[end - 1]);
	}
	while (end && (steps[end - 1].flags & WP_STEP_FILLER))
		end--;
	return end ? &steps[end - 1] : NULL;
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
	struct ledger ledger = {.run = graph->run, .limits = limits};
	uint32_t held = 0;
	for (struct wp_replay_point at = outcome->last;;) {
		const struct wp_replay_link *link = &outcome->links[at.link];
		__builtin_prefetch((const char *)link - 512);
		const struct wp_step *wait =
			charge_leg(&ledger, graph, graph->programs[at.thread].steps, outcome->spent[at.thread],
		               link->step, at.step, held);
		if (!at.link)
			break;
		held = wait && wait->kind == WP_STEP_ACQUIRE
		           ? g_array_index(graph->locks, uint32_t, wait->arg)
		           : 0;
		at = link->cause;
	}
	double queued = (double)(outcome->ns - graph->tail_ns) - ledger.total;
	if (queued > 0)
		charge(&ledger, (struct wp_limit){.kind = WP_LIMIT_CPUS}, queued);

	g_autoptr(GList) ranked = g_list_sort(g_hash_table_get_keys(limits), longest_first);
	for (GList *at = ranked; at && prediction->n_limits < WP_MAX_LIMITS; at = at->next) {
		const struct wp_limit *limit = at->data;
		if (prediction->n_limits == 0 || limit->ns >= outcome->ns / 50)
			prediction->limits[prediction->n_limits++] = *limit;
	}
}
