#include "recording/stack_tree.h"

#define FIRST_SLOTS 256

struct wp_stack_branch {
	struct wp_stack node;
	uint32_t id; /* 0 in a free slot */
};

void wp_stack_tree_init(struct wp_stack_tree *tree)
{
	*tree = (struct wp_stack_tree){.slots = g_new0(struct wp_stack_branch, FIRST_SLOTS),
	                               .n_slots = FIRST_SLOTS};
	wp_stack_nodes_add(&tree->nodes, (struct wp_stack){0});
	wp_stack_depths_add(&tree->depths, 0);
}

void wp_stack_tree_clear(struct wp_stack_tree *tree)
{
	wp_stack_nodes_clear(&tree->nodes);
	wp_stack_depths_clear(&tree->depths);
	g_clear_pointer(&tree->slots, g_free);
}

static bool same_node(struct wp_stack a, struct wp_stack b)
{
	return a.parent == b.parent && a.frame == b.frame;
}

/* The slot that holds the node, or the free one where it would go. */
static struct wp_stack_branch *slot_of(const struct wp_stack_tree *tree, struct wp_stack node)
{
	uint64_t hash = ((uint64_t)node.frame << 27 ^ node.parent) * UINT64_C(0x9e3779b97f4a7c15) >> 32;

	for (;; hash++) {
		struct wp_stack_branch *slot = &tree->slots[hash & (tree->n_slots - 1)];

		if (!slot->id || same_node(slot->node, node))
			return slot;
	}
}

uint32_t wp_stack_tree_find(const struct wp_stack_tree *tree, struct wp_stack node)
{
	size_t next = (size_t)node.parent + 1;

	/* The newest node has no children yet. */
	if (next >= tree->nodes.n)
		return 0;
	return same_node(tree->nodes.at[next], node) ? next : slot_of(tree, node)->id;
}

static void grow(struct wp_stack_tree *tree)
{
	g_autofree struct wp_stack_branch *old = tree->slots;
	size_t n_old = tree->n_slots;

	tree->n_slots *= 2;
	tree->slots = g_new0(struct wp_stack_branch, tree->n_slots);
	for (size_t i = 0; i < n_old; i++)
		if (old[i].id)
			*slot_of(tree, old[i].node) = old[i];
}

void wp_stack_tree_add(struct wp_stack_tree *tree, struct wp_stack node)
{
	uint32_t id = tree->nodes.n;

	wp_stack_nodes_add(&tree->nodes, node);
	wp_stack_depths_add(&tree->depths, tree->depths.at[node.parent] + 1);
	if (id == node.parent + 1)
		return;
	if (++tree->n_branches > tree->n_slots / 4 * 3)
		grow(tree);
	*slot_of(tree, node) = (struct wp_stack_branch){node, id};
}
