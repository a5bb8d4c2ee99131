/* A top-down call tree of the stacks that were added to it, merged by function. */
#pragma once

#include "analysis/profile/profile.h"

/* Node 0 is the root, which is no function and has no self cost. A parent's id is lower than its
 * child's. Time without a stack is a child of the root, with function 0. */
struct wp_tree_node {
	uint32_t parent, first_child, next_sibling; /* 0 ends a list */
	uint32_t function;
};

struct wp_tree {
	const struct wp_calls *calls;
	uint32_t n_nodes;
	struct wp_tree_storage *storage; /* private */
	struct wp_tree_index *index;     /* private, and gone once the tree is finished */
};
typedef struct wp_tree WpTree;

/* Borrows both. Frames that `fold` (of struct wp_filter, or NULL) hides are left out. */
struct wp_tree *wp_tree_new(const struct wp_calls *calls, const uint32_t *fold);
void wp_tree_free(struct wp_tree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpTree, wp_tree_free)

struct wp_tree_node wp_tree_at(const struct wp_tree *tree, uint32_t node);

/* The tree's node for a node of the run, made if need be. */
uint32_t wp_tree_node_of(struct wp_tree *tree, uint32_t stack);
void wp_tree_add(struct wp_tree *tree, uint32_t stack, const struct wp_cost *cost);
/* Sums the totals. Nothing can be added afterwards. */
void wp_tree_finish(struct wp_tree *tree);

/* The costs of a node of a finished tree: without its callees, and with them. */
const struct wp_cost *wp_tree_self(const struct wp_tree *tree, uint32_t node);
const struct wp_cost *wp_tree_total(const struct wp_tree *tree, uint32_t node);

/* The finished tree of what `filter` selects. It takes less memory than a profile. */
struct wp_tree *wp_tree_of_run(const struct wp_run *run, const struct wp_path *path,
                               const struct wp_filter *filter);
/* The finished tree of every stack that cost anything. */
struct wp_tree *wp_tree_of_profile(const struct wp_calls *calls, const uint32_t *fold,
                                   const struct wp_profile *profile);

/* Of the nodes whose function is in the set, the `rank`th most costly by total, counting from 0 and
 * wrapping around. 0 if there is none. */
uint32_t wp_tree_find(const struct wp_tree *tree, const bool *functions, enum wp_weight weight,
                      unsigned rank);
