/* A worker's stack begins in the runtime, and says nothing of who opened the region that it runs.
 * The master runs the same body under that call, so the worker's frames are hung where the master
 * has that body, at the nearest time. If the master is never seen in the body (a task, or a branch
 * that only workers take), they go under the region that the master is in. */
#include "analysis/load/passes.h"
#include "base/keys.h"

/* How many of the master's spans to search, each way. */
#define REACH 16

struct grafter {
	struct wp_run *run;
	struct wp_call_builder *calls;
	const struct wp_thread *master;
	GHashTable *parents; /* body's function -> where the master last had it */
	GHashTable *grafts;  /* parent and stack -> node */
	uint32_t last_region_call;
};

static uint32_t body_of(const struct grafter *grafter, uint32_t stack)
{
	return wp_call_builder_classes(grafter->calls)[stack].body;
}

/* The master's node to hang a body under, or 0 if `stack` is outside any region. */
static uint32_t parent_in(const struct grafter *grafter, uint32_t stack)
{
	const struct wp_node *nodes = grafter->run->calls.nodes;
	uint32_t body = body_of(grafter, stack);

	if (!nodes[stack].region)
		return 0;
	return body ? nodes[body].parent : nodes[stack].entry;
}

static void *body_key(const struct grafter *grafter, uint32_t stack)
{
	return GUINT_TO_POINTER(grafter->run->calls.nodes[body_of(grafter, stack)].function);
}

static uint32_t find_parent(struct grafter *grafter, uint32_t near, void *body)
{
	const struct wp_thread *master = grafter->master;
	uint32_t known = GPOINTER_TO_UINT(g_hash_table_lookup(grafter->parents, body));

	for (int64_t step = 0; step <= 2 * (int64_t)REACH; step++) {
		int64_t i = near + (step % 2 ? (step + 1) / 2 : -step / 2);

		if (i < 0 || i >= master->n_spans)
			continue;
		uint32_t parent = parent_in(grafter, master->spans[i].stack);
		if (parent && !known)
			return grafter->last_region_call = parent;
		if (parent && body_key(grafter, master->spans[i].stack) == body) {
			if (parent != known)
				g_hash_table_insert(grafter->parents, body, GUINT_TO_POINTER(parent));
			return parent;
		}
	}
	return known ? known : grafter->last_region_call;
}

static uint32_t graft(struct grafter *grafter, uint32_t stack, uint32_t near)
{
	uint32_t body = body_of(grafter, stack);

	if (!body || !(grafter->run->calls.nodes[stack].flags & WP_NODE_WORKER))
		return stack;
	uint32_t parent = find_parent(grafter, near, body_key(grafter, stack));
	if (!parent)
		return stack;
	void *key = wp_pair(parent, stack);
	uint32_t node = GPOINTER_TO_UINT(g_hash_table_lookup(grafter->grafts, key));
	if (!node) {
		node = wp_call_builder_graft(grafter->calls, parent, body, stack);
		g_hash_table_insert(grafter->grafts, key, GUINT_TO_POINTER(node));
	}
	return node;
}

static void graft_worker(struct grafter *grafter, struct wp_thread *worker)
{
	const struct wp_thread *master = grafter->master;
	uint32_t near = wp_thread_span_at(master, worker->start), sync = 0, count = 0;

	WP_EACH_SPAN (span, worker) {
		while (near + 1 < master->n_spans && master->spans[near + 1].start <= span->start)
			near++;
		span->stack = graft(grafter, span->stack, near);
		for (; sync < worker->n_syncs && worker->syncs[sync].time <= wp_span_end(span); sync++)
			worker->syncs[sync].stack = graft(grafter, worker->syncs[sync].stack, near);
		for (; count < worker->n_counts && worker->counts[count].time <= wp_span_end(span); count++)
			worker->counts[count].stack = graft(grafter, worker->counts[count].stack, near);
	}
}

static void graft_team(struct grafter *grafter, uint32_t team_id)
{
	struct wp_run *run = grafter->run;
	const struct wp_team *team = &run->teams[team_id];
	const struct wp_thread *master = grafter->master = &run->threads[team->members[0]];
	uint32_t previous = 0;

	g_hash_table_remove_all(grafter->parents);
	for (uint32_t i = master->n_spans; i-- > 0;) {
		uint32_t stack = master->spans[i].stack;

		if (stack != previous && body_of(grafter, stack) && parent_in(grafter, stack))
			g_hash_table_insert(grafter->parents, body_key(grafter, stack),
			                    GUINT_TO_POINTER(parent_in(grafter, stack)));
		previous = stack;
	}
	for (uint32_t i = 1; i < team->n_members; i++) {
		grafter->last_region_call = 0;
		graft_worker(grafter, &run->threads[team->members[i]]);
	}
	for (uint32_t i = 0; i < team->n_members; i++) {
		struct wp_thread *thread = &run->threads[team->members[i]];

		WP_EACH_SPAN (span, thread)
			if (span->state == WP_BLOCKED && span->waker_stack &&
			    run->threads[span->waker].team == team_id)
				span->waker_stack =
					graft(grafter, span->waker_stack, wp_thread_span_at(master, wp_span_end(span)));
	}
}

void wp_graft_workers(struct wp_run *run, struct wp_call_builder *calls)
{
	g_autoptr(GHashTable) parents = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) grafts = wp_pair_table_new();
	struct grafter grafter = {.run = run, .calls = calls, .parents = parents, .grafts = grafts};

	for (uint32_t team = 1; team < run->n_teams; team++)
		if (run->teams[team].kind == WP_TEAM_OPENMP)
			graft_team(&grafter, team);
}
