/* Deep stacks that share little make long chains of calls that cost nothing themselves and have one
 * callee each. Such a *link* takes eight bytes here: its caller is the node before it, its callee
 * is the node after it, and its total is that of the chain's end. Every other node has a record. */
#include "analysis/profile/tree.h"

#include "base/array.h"
#include "base/keys.h"

struct entry {
	uint32_t function;
	/* A link has no record of its own. Once the tree is finished, it has that of its chain's end.
	 */
	uint32_t record : 31, is_link : 1;
};
WP_DEFINE_ARRAY(tree_entries, struct entry)

struct record {
	uint32_t parent, first_child, next_sibling;
	struct wp_cost self, total;
};
WP_DEFINE_ARRAY(tree_records, struct record)

struct wp_tree_storage {
	struct tree_entries entries; /* by node */
	struct tree_records records;
};

/* What it takes to add to a tree. Links are kept out of both tables. */
struct wp_tree_index {
	const uint32_t *fold;
	/* From a node of the run to ours, for stacks that were asked for or that were met twice. */
	GHashTable *by_stack;
	/* From our parent and a function to our node, unless that directly follows its parent. */
	GHashTable *by_call;
	struct wp_ids pending; /* scratch: nodes of the run, innermost first */
};

static uint32_t parent_of(const struct wp_tree_storage *storage, uint32_t id)
{
	struct entry entry = storage->entries.at[id];
	return entry.is_link ? id - 1 : storage->records.at[entry.record].parent;
}

struct wp_tree_node wp_tree_at(const struct wp_tree *tree, uint32_t node)
{
	struct entry entry = tree->storage->entries.at[node];
	const struct record *record = &tree->storage->records.at[entry.record];
	if (!entry.is_link)
		return (struct wp_tree_node){record->parent, record->first_child, record->next_sibling,
		                             entry.function};
	bool calls_next = node + 1 < tree->n_nodes && parent_of(tree->storage, node + 1) == node;
	return (struct wp_tree_node){node - 1, calls_next ? node + 1 : 0, 0, entry.function};
}

/* Gives a link a record. That may move the others. */
static struct record *record_of(struct wp_tree *tree, uint32_t id)
{
	struct wp_tree_storage *storage = tree->storage;
	if (storage->entries.at[id].is_link) {
		struct wp_tree_node node = wp_tree_at(tree, id);
		storage->entries.at[id] = (struct entry){node.function, storage->records.n, false};
		tree_records_add(&storage->records,
		                 (struct record){.parent = node.parent, .first_child = node.first_child});
	}
	return &storage->records.at[storage->entries.at[id].record];
}

static uint32_t append_node(struct wp_tree *tree, uint32_t parent, uint32_t function)
{
	struct wp_tree_storage *storage = tree->storage;
	uint32_t id = tree->n_nodes;
	bool follows = id == parent + 1;
	struct entry entry = {.function = function, .is_link = follows};
	if (!follows) {
		uint32_t sibling = record_of(tree, parent)->first_child;
		entry.record = storage->records.n;
		tree_records_add(&storage->records,
		                 (struct record){.parent = parent, .next_sibling = sibling});
	}
	if (!storage->entries.at[parent].is_link)
		record_of(tree, parent)->first_child = id;
	tree_entries_add(&storage->entries, entry);
	return tree->n_nodes++;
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
	tree->storage = g_new0(struct wp_tree_storage, 1);
	tree_entries_add(&tree->storage->entries, (struct entry){0});
	tree_records_add(&tree->storage->records, (struct record){0});
	tree->n_nodes = 1;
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
	tree_entries_clear(&tree->storage->entries);
	tree_records_clear(&tree->storage->records);
	g_free(tree->storage);
	g_free(tree);
}

static uint32_t child_of(struct wp_tree *tree, uint32_t parent, uint32_t function)
{
	uint32_t next = parent + 1;
	if (next == tree->n_nodes)
		return append_node(tree, parent, function);
	if (parent_of(tree->storage, next) == parent &&
	    tree->storage->entries.at[next].function == function)
		return next;
	void *key = wp_pair(parent, function);
	uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(tree->index->by_call, key));
	if (id)
		return id;
	id = append_node(tree, parent, function);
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
	wp_cost_add(&record_of(tree, wp_tree_node_of(tree, stack))->self, cost);
}

void wp_tree_finish(struct wp_tree *tree)
{
	struct entry *entries = tree->storage->entries.at;
	for (uint32_t id = tree->n_nodes; id-- > 0;) {
		uint32_t child = wp_tree_at(tree, id).first_child;
		if (entries[id].is_link && child) {
			entries[id].record = entries[child].record;
			continue;
		}
		struct record *record = record_of(tree, id);
		record->total = record->self;
		for (; child; child = wp_tree_at(tree, child).next_sibling)
			wp_cost_add(&record->total, wp_tree_total(tree, child));
	}
	g_clear_pointer(&tree->index, free_index);
}

const struct wp_cost *wp_tree_self(const struct wp_tree *tree, uint32_t node)
{
	static const struct wp_cost nothing;
	struct entry entry = tree->storage->entries.at[node];
	return entry.is_link ? &nothing : &tree->storage->records.at[entry.record].self;
}

const struct wp_cost *wp_tree_total(const struct wp_tree *tree, uint32_t node)
{
	return &tree->storage->records.at[tree->storage->entries.at[node].record].total;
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
		if (functions[wp_tree_at(tree, id).function])
			g_array_append_vals(
				found, &(struct candidate){wp_cost_of(wp_tree_total(tree, id), weight), id}, 1);
	g_array_sort(found, costliest_first);
	return found->len ? g_array_index(found, struct candidate, rank % found->len).node : 0;
}
