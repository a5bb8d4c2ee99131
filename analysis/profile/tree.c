#include "analysis/profile/tree.h"

#include "base/array.h"
#include "base/keys.h"

WP_DEFINE_ARRAY(tree_nodes, struct wp_tree_node)
WP_DEFINE_ARRAY(tree_costs, struct wp_tree_costs)

/* What it takes to add to a tree. Stacks that share little make long chains of nodes, which are
 * kept out of both tables. */
struct wp_tree_index {
	const uint32_t *fold;
	struct tree_nodes nodes;
	struct tree_costs costs; /* entry 0 stays zero, and stands for none */
	/* From a node of the run to ours, for stacks that were asked for or that were met twice. */
	GHashTable *by_stack;
	/* From our parent and a function to our node, unless that directly follows its parent. */
	GHashTable *by_call;
	struct wp_ids pending; /* scratch: nodes of the run, innermost first */
};

static uint32_t append_node(struct wp_tree *tree, struct wp_tree_node node)
{
	tree_nodes_add(&tree->index->nodes, node);
	tree->nodes = tree->index->nodes.at;
	return tree->n_nodes++;
}

static uint32_t append_costs(struct wp_tree *tree, struct wp_tree_costs costs)
{
	tree_costs_add(&tree->index->costs, costs);
	tree->costs = tree->index->costs.at;
	return tree->index->costs.n - 1;
}

struct wp_tree *wp_tree_new(const struct wp_calls *calls, const uint32_t *fold)
{
	struct wp_tree *tree = g_new0(struct wp_tree, 1);
	tree->calls = calls;
	tree->index = g_new(struct wp_tree_index, 1);
	*tree->index = (struct wp_tree_index){
		.fold = fold,
		.by_stack = g_hash_table_new(NULL, NULL),
		.by_call = wp_pair_table_new(),
	};
	append_node(tree, (struct wp_tree_node){0});
	append_costs(tree, (struct wp_tree_costs){0});
	return tree;
}

static void free_index(struct wp_tree_index *index)
{
	wp_ids_clear(&index->pending);
	g_hash_table_unref(index->by_stack);
	g_hash_table_unref(index->by_call);
	g_free(index);
}

void wp_tree_free(struct wp_tree *tree)
{
	if (!tree)
		return;
	g_clear_pointer(&tree->index, free_index);
	g_free(tree->nodes);
	g_free(tree->costs);
	g_free(tree);
}

static uint32_t child_of(struct wp_tree *tree, uint32_t parent, uint32_t function)
{
	uint32_t next = parent + 1;
	if (next < tree->n_nodes && tree->nodes[next].parent == parent &&
	    tree->nodes[next].function == function)
		return next;
	void *key = wp_pair(parent, function);
	uint32_t id = tree->nodes[parent].first_child
	                  ? GPOINTER_TO_UINT(g_hash_table_lookup(tree->index->by_call, key))
	                  : 0;
	if (id)
		return id;
	id = append_node(tree, (struct wp_tree_node){.parent = parent,
	                                             .next_sibling = tree->nodes[parent].first_child,
	                                             .function = function});
	tree->nodes[parent].first_child = id;
	if (id != next)
		g_hash_table_insert(tree->index->by_call, key, GUINT_TO_POINTER(id));
	return id;
}

uint32_t wp_tree_node_of(struct wp_tree *tree, uint32_t stack)
{
	struct wp_tree_index *index = tree->index;
	uint32_t id = 0, first_new = tree->n_nodes;
	for (; stack; stack = tree->calls->nodes[stack].parent) {
		id = GPOINTER_TO_UINT(g_hash_table_lookup(index->by_stack, GUINT_TO_POINTER(stack)));
		if (id)
			break;
		wp_ids_add(&index->pending, stack);
	}
	while (index->pending.n) {
		stack = index->pending.at[--index->pending.n];
		if (!index->fold || index->fold[stack] == stack)
			id = child_of(tree, id, tree->calls->nodes[stack].function);
		if (id < first_new || !index->pending.n)
			g_hash_table_insert(index->by_stack, GUINT_TO_POINTER(stack), GUINT_TO_POINTER(id));
	}
	return id ?: child_of(tree, 0, 0);
}

void wp_tree_add(struct wp_tree *tree, uint32_t stack, const struct wp_cost *cost)
{
	uint32_t id = wp_tree_node_of(tree, stack);
	if (!tree->nodes[id].costs)
		tree->nodes[id].costs = append_costs(tree, (struct wp_tree_costs){0});
	wp_cost_add(&tree->costs[tree->nodes[id].costs].self, cost);
}

void wp_tree_finish(struct wp_tree *tree)
{
	for (uint32_t id = tree->n_nodes; id-- > 0;) {
		struct wp_tree_node *node = &tree->nodes[id];
		if (!node->costs && !tree->nodes[node->first_child].next_sibling) {
			node->costs = tree->nodes[node->first_child].costs;
			node->shares_costs = true;
			continue;
		}
		node->costs = node->costs ?: append_costs(tree, (struct wp_tree_costs){0});
		struct wp_tree_costs *costs = &tree->costs[node->costs];
		costs->total = costs->self;
		for (uint32_t child = node->first_child; child; child = tree->nodes[child].next_sibling)
			wp_cost_add(&costs->total, wp_tree_total(tree, child));
	}
	g_clear_pointer(&tree->index, free_index);
}

const struct wp_cost *wp_tree_self(const struct wp_tree *tree, uint32_t node)
{
	return &tree->costs[tree->nodes[node].shares_costs ? 0 : tree->nodes[node].costs].self;
}

static void add_visited(G_GNUC_UNUSED uint32_t thread, G_GNUC_UNUSED const struct wp_span *span,
                        uint32_t stack, const struct wp_cost *cost, void *tree)
{
	wp_tree_add(tree, stack, cost);
}

struct wp_tree *wp_tree_of_run(const struct wp_run *run, const struct wp_path *path,
                               const struct wp_filter *filter)
{
	struct wp_tree *tree = wp_tree_new(&run->calls, filter ? filter->fold : NULL);
	wp_costs_visit(run, path, filter, add_visited, tree);
	wp_tree_finish(tree);
	return tree;
}

struct wp_tree *wp_tree_of_profile(const struct wp_calls *calls, const uint32_t *fold,
                                   const struct wp_profile *profile)
{
	struct wp_tree *tree = wp_tree_new(calls, fold);
	for (uint32_t stack = 0; stack < calls->n_nodes; stack++)
		if (!wp_cost_is_zero(&profile->self[stack]))
			wp_tree_add(tree, stack, &profile->self[stack]);
	wp_tree_finish(tree);
	return tree;
}

struct candidate {
	double cost;
	uint32_t node;
};

static int costliest_first(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;
	return WP_COMPARE(b->cost, a->cost);
}

uint32_t wp_tree_find(const struct wp_tree *tree, const bool *functions, enum wp_weight weight,
                      unsigned rank)
{
	g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(struct candidate));
	for (uint32_t id = 1; id < tree->n_nodes; id++)
		if (functions[tree->nodes[id].function])
			g_array_append_vals(
				found, &(struct candidate){wp_cost_of(wp_tree_total(tree, id), weight), id}, 1);
	g_array_sort(found, costliest_first);
	return found->len ? g_array_index(found, struct candidate, rank % found->len).node : 0;
}
