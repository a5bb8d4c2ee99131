#include "analysis/profile/tree.h"

#include "base/keys.h"

struct wp_tree_index {
	const uint32_t *fold;
	GArray *nodes;
	GHashTable *by_stack; /* a node of the run -> ours */
	GHashTable *by_call;  /* our parent and a function, in one pointer -> ours */
	GArray *pending;      /* scratch: nodes of the run, innermost first */
};

static uint32_t append_node(struct wp_tree *tree, struct wp_tree_node node)
{
	g_array_append_val(tree->index->nodes, node);
	tree->nodes = (struct wp_tree_node *)(void *)tree->index->nodes->data;
	return tree->n_nodes++;
}

struct wp_tree *wp_tree_new(const struct wp_calls *calls, const uint32_t *fold)
{
	struct wp_tree *tree = g_new0(struct wp_tree, 1);
	tree->calls = calls;
	tree->index = g_new(struct wp_tree_index, 1);
	*tree->index = (struct wp_tree_index){
		.fold = fold,
		.nodes = g_array_new(FALSE, FALSE, sizeof(struct wp_tree_node)),
		.by_stack = g_hash_table_new(NULL, NULL),
		.by_call = wp_pair_table_new(),
		.pending = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
	};
	append_node(tree, (struct wp_tree_node){0});
	return tree;
}

void wp_tree_free(struct wp_tree *tree)
{
	if (!tree)
		return;
	g_array_unref(tree->index->nodes);
	g_array_unref(tree->index->pending);
	g_hash_table_unref(tree->index->by_stack);
	g_hash_table_unref(tree->index->by_call);
	g_free(tree->index);
	g_free(tree);
}

static uint32_t child_of(struct wp_tree *tree, uint32_t parent, uint32_t function)
{
	void *key = wp_pair(parent, function);
	uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(tree->index->by_call, key));
	if (id)
		return id;
	id = append_node(tree, (struct wp_tree_node){.parent = parent,
	                                             .next_sibling = tree->nodes[parent].first_child,
	                                             .function = function});
	tree->nodes[parent].first_child = id;
	g_hash_table_insert(tree->index->by_call, key, GUINT_TO_POINTER(id));
	return id;
}

uint32_t wp_tree_node_of(struct wp_tree *tree, uint32_t stack)
{
	struct wp_tree_index *index = tree->index;
	uint32_t id = 0;
	for (; stack; stack = tree->calls->nodes[stack].parent) {
		id = GPOINTER_TO_UINT(g_hash_table_lookup(index->by_stack, GUINT_TO_POINTER(stack)));
		if (id)
			break;
		g_array_append_val(index->pending, stack);
	}
	for (unsigned i = index->pending->len; i--;) {
		stack = g_array_index(index->pending, uint32_t, i);
		if (!index->fold || index->fold[stack] == stack)
			id = child_of(tree, id, tree->calls->nodes[stack].function);
		g_hash_table_insert(index->by_stack, GUINT_TO_POINTER(stack), GUINT_TO_POINTER(id));
	}
	index->pending->len = 0;
	return id ?: child_of(tree, 0, 0);
}

void wp_tree_add(struct wp_tree *tree, uint32_t stack, const struct wp_cost *cost)
{
	uint32_t id = wp_tree_node_of(tree, stack);
	wp_cost_add(&tree->nodes[id].self, cost);
}

void wp_tree_finish(struct wp_tree *tree)
{
	for (uint32_t id = tree->n_nodes - 1; id > 0; id--) {
		struct wp_tree_node *node = &tree->nodes[id];
		wp_cost_add(&node->total, &node->self);
		wp_cost_add(&tree->nodes[node->parent].total, &node->total);
	}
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

static int dearest_first(const void *left, const void *right)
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
				found, &(struct candidate){wp_cost_of(&tree->nodes[id].total, weight), id}, 1);
	g_array_sort(found, dearest_first);
	return found->len ? g_array_index(found, struct candidate, rank % found->len).node : 0;
}
