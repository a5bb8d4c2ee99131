/* A top-down call tree of the stacks that were added to it, merged by function. */
#pragma once

#include "analysis/profile/profile.h"

/* Node 0 is the root, which is no function and has no self cost. A parent's id is lower than its
 * child's. Time without a stack is a child of the root, with function 0. */
struct wp_tree_node {
	uint32_t parent, first_child, next_sibling; /* 0 ends a list */
	uint32_t function;
	struct wp_cost self;
	struct wp_cost total; /* set by wp_tree_finish() */
};

struct wp_tree {
	const struct wp_calls *calls;
	struct wp_tree_node *nodes;
	uint32_t n_nodes;
	struct wp_tree_index *index; /* private */
};
typedef struct wp_tree WpTree;

/* Borrows both. Frames that `fold` (of struct wp_filter, or NULL) hides are left out. */
struct wp_tree *wp_tree_new(const struct wp_calls *calls, const uint32_t *fold);
void wp_tree_free(struct wp_tree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpTree, wp_tree_free)

/* The tree's node for a node of the run, made if need be. `nodes` may move. */
uint32_t wp_tree_node_of(struct wp_tree *tree, uint32_t stack);
void wp_tree_add(struct wp_tree *tree, uint32_t stack, const struct wp_cost *cost);
/* Sums the totals. Nothing can be added afterwards. */
void wp_tree_finish(struct wp_tree *tree);

/* The finished tree of every stack that cost anything. */
struct wp_tree *wp_tree_of_profile(const struct wp_calls *calls, const uint32_t *fold,
                                   const struct wp_profile *profile);

/* Of the nodes whose function is in the set, the `rank`th dearest by total, counting from 0 and
 * round again. 0 if there is none. */
uint32_t wp_tree_find(const struct wp_tree *tree, const bool *functions, enum wp_weight weight,
                      unsigned rank);
