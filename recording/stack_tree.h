/* The writer's copy of the tree of stacks, which gives equal stacks one id.
 *
 * A new stack shares its outer frames with earlier ones, and its remaining nodes are added in a
 * row. So most nodes directly follow their parent, and are found by looking there. Only the nodes
 * where the tree branches are in a hash table. A walk down a deep stack then reads memory in order,
 * and a new stack costs one insertion however many nodes it adds.
 */
#pragma once

#include "base/array.h"
#include "recording/tables.h"

WP_DEFINE_ARRAY(wp_stack_nodes, struct wp_stack)
WP_DEFINE_ARRAY(wp_stack_depths, uint16_t)

struct wp_stack_tree {
	struct wp_stack_nodes nodes;   /* by id; node 0 is the root */
	struct wp_stack_depths depths; /* by id */
	struct wp_stack_branch *slots; /* by open addressing */
	size_t n_slots, n_branches;
};

void wp_stack_tree_init(struct wp_stack_tree *tree);
void wp_stack_tree_clear(struct wp_stack_tree *tree);

/* Returns the node's id, or 0 if it was never added. */
uint32_t wp_stack_tree_find(const struct wp_stack_tree *tree, struct wp_stack node);
/* The node must be new, and its parent must exist. It gets the next id. */
void wp_stack_tree_add(struct wp_stack_tree *tree, struct wp_stack node);
