#include "analysis/explore/outline.h"

#include <math.h>
#include <string.h>

const char *const wp_outline_names[WP_OUTLINE_KIND_COUNT + 1] = {"flat", "top-down", "bottom-up",
                                                                 "callers"};

/* A stack of a bottom-up row: the self cost of `origin`, followed outwards as far as `reached`. */
struct member {
	uint32_t origin, reached;
};

static void free_row(void *data)
{
	struct wp_row *row = data;
	g_clear_pointer(&row->children, g_ptr_array_unref);
	g_clear_pointer(&row->members, g_array_unref);
	g_free(row);
}

static struct wp_row *add_row(const struct wp_tree *tree, struct wp_row *parent, uint32_t function)
{
	struct wp_row *row = g_new0(struct wp_row, 1);
	row->function = &tree->calls->functions[function];
	row->parent = parent;
	row->depth = parent->depth + 1;
	parent->children = parent->children ?: g_ptr_array_new_with_free_func(free_row);
	g_ptr_array_add(parent->children, row);
	return row;
}

double wp_outline_cost(const struct wp_outline *outline, const struct wp_row *row)
{
	bool by_self = row->depth == 1 && wp_outline_by_self(outline->kind, outline->order);
	return wp_cost_of(by_self ? &row->self : &row->total, outline->order.weight);
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct wp_outline *outline = context;
	const struct wp_row *a = *(struct wp_row *const *)left, *b = *(struct wp_row *const *)right;
	enum wp_weight weight = outline->order.weight;
	double difference = b->is_caller - a->is_caller;
	if (difference == 0)
		difference = wp_outline_cost(outline, b) - wp_outline_cost(outline, a);
	if (difference == 0)
		difference = b->self.cpu - a->self.cpu;
	if (difference == 0)
		difference = wp_cost_of(&b->total, weight) - wp_cost_of(&a->total, weight);
	return difference == 0 ? strcmp(a->function->name, b->function->name) : difference > 0 ? 1 : -1;
}

static void sort_children(const struct wp_outline *outline, struct wp_row *row)
{
	row->children = row->children ?: g_ptr_array_new_with_free_func(free_row);
	g_ptr_array_sort_with_data(row->children, compare_rows, (void *)outline);
	for (unsigned i = 0; i < row->children->len; i++)
		((struct wp_row *)row->children->pdata[i])->has_siblings = row->children->len > 1;
}

/* Rows of whole functions come from one depth-first walk, which knows each function's innermost
 * call on the way down. A call with no other above it adds its total to the function and to the
 * caller. Every call adds its total to the callee row of its parent. A recursive call then takes
 * its total back from the callee through which the call above it led here. */
struct walk {
	const struct wp_outline *outline;
	struct wp_row **rows;   /* by function */
	uint32_t *innermost;    /* by function: the index in `path` of its innermost call, or 0 */
	GArray *path;           /* struct step, from the root down */
	GHashTable *neighbours; /* a set of callers' and callees' rows; NULL if they are not wanted */
};

struct step {
	uint32_t node;
	uint32_t shadowed;     /* what `innermost` held before */
	struct wp_row *owner;  /* the innermost function of the program from here outwards, or NULL */
	struct wp_row *callee; /* this call's row among its parent's callees */
};

static guint hash_neighbour(const void *key)
{
	const struct wp_row *row = key;
	return (uintptr_t)row->parent / 8 * 31 + (uintptr_t)row->function / 8 + row->is_caller;
}

static gboolean same_neighbour(const void *left, const void *right)
{
	const struct wp_row *a = left, *b = right;
	return a->parent == b->parent && a->function == b->function && a->is_caller == b->is_caller;
}

static struct wp_row *neighbour(struct walk *walk, struct wp_row *of, uint32_t function,
                                bool is_caller)
{
	const struct wp_tree *tree = walk->outline->tree;
	struct wp_row key = {&tree->calls->functions[function], of, .is_caller = is_caller};
	struct wp_row *row = g_hash_table_lookup(walk->neighbours, &key);
	if (!row) {
		row = add_row(tree, of, function);
		row->is_caller = is_caller;
		g_hash_table_add(walk->neighbours, row);
	}
	return row;
}

static void enter(struct walk *walk, uint32_t id)
{
	const struct wp_tree *tree = walk->outline->tree;
	struct wp_tree_node node = wp_tree_at(tree, id);
	uint32_t function = node.function, caller = wp_tree_at(tree, node.parent).function;
	struct step step = {.node = id, .shadowed = walk->innermost[function]};
	struct wp_row *row = walk->rows[function] ?: add_row(tree, walk->outline->root, function);
	walk->rows[function] = row;
	wp_cost_add(&row->self, wp_tree_self(tree, id));
	step.owner = row->function->code == WP_CODE_PROGRAM
	                 ? row
	                 : g_array_index(walk->path, struct step, walk->path->len - 1).owner;
	if (step.owner)
		wp_cost_add(&step.owner->own, wp_tree_self(tree, id));
	if (!step.shadowed)
		wp_cost_add(&row->total, wp_tree_total(tree, id));

	if (walk->neighbours && node.parent) {
		step.callee = neighbour(walk, walk->rows[caller], function, false);
		wp_cost_add(&step.callee->total, wp_tree_total(tree, id));
		if (!step.shadowed)
			wp_cost_add(&neighbour(walk, row, caller, true)->total, wp_tree_total(tree, id));
	}
	walk->innermost[function] = walk->path->len;
	g_array_append_val(walk->path, step);
	if (walk->neighbours && step.shadowed) {
		const struct wp_cost *t = wp_tree_total(tree, id);
		wp_cost_add(&g_array_index(walk->path, struct step, step.shadowed + 1).callee->total,
		            &(struct wp_cost){.wall = -t->wall,
		                              .path = -t->path,
		                              .cpu = -t->cpu,
		                              .spin = -t->spin,
		                              .off_cpu = -t->off_cpu});
	}
}

/* Leaves calls until one has a sibling, and returns that, or 0 at the end. */
static uint32_t leave(struct walk *walk)
{
	uint32_t sibling = 0;
	while (!sibling && walk->path->len > 1) {
		struct step step = g_array_index(walk->path, struct step, walk->path->len - 1);
		struct wp_tree_node node = wp_tree_at(walk->outline->tree, step.node);
		g_array_set_size(walk->path, walk->path->len - 1);
		walk->innermost[node.function] = step.shadowed;
		sibling = node.next_sibling;
	}
	return sibling;
}

static void list_functions(const struct wp_outline *outline)
{
	const struct wp_tree *tree = outline->tree;
	g_autofree struct wp_row **rows = g_new0(struct wp_row *, tree->calls->n_functions);
	g_autofree uint32_t *innermost = g_new0(uint32_t, tree->calls->n_functions);
	g_autoptr(GArray) path = g_array_new(FALSE, TRUE, sizeof(struct step));
	g_autoptr(GHashTable) neighbours = outline->kind == WP_OUTLINE_CALLERS
	                                       ? g_hash_table_new(hash_neighbour, same_neighbour)
	                                       : NULL;
	struct walk walk = {outline, rows, innermost, g_array_set_size(path, 1), neighbours};
	for (uint32_t id = wp_tree_at(tree, 0).first_child; id;) {
		enter(&walk, id);
		id = wp_tree_at(tree, id).first_child ?: leave(&walk);
	}

	sort_children(outline, outline->root);
	for (unsigned i = 0; neighbours && i < outline->root->children->len; i++) {
		struct wp_row *row = outline->root->children->pdata[i];
		for (unsigned j = row->children ? row->children->len : 0; j--;)
			if (wp_cost_is_zero(&((struct wp_row *)row->children->pdata[j])->total))
				g_ptr_array_remove_index_fast(row->children, j);
		sort_children(outline, row);
		row->has_children = row->children->len;
	}
}

static void list_callees(const struct wp_tree *tree, struct wp_row *parent)
{
	for (uint32_t id = wp_tree_at(tree, parent->node).first_child; id;
	     id = wp_tree_at(tree, id).next_sibling) {
		struct wp_row *row = add_row(tree, parent, wp_tree_at(tree, id).function);
		row->node = id;
		row->self = *wp_tree_self(tree, id);
		row->total = *wp_tree_total(tree, id);
		row->has_children = wp_tree_at(tree, id).first_child;
	}
}

static void add_member(const struct wp_tree *tree, struct wp_row *parent, GHashTable *rows,
                       struct member member)
{
	struct wp_tree_node reached = wp_tree_at(tree, member.reached);
	struct wp_row *row = g_hash_table_lookup(rows, GUINT_TO_POINTER(reached.function));
	if (!row) {
		row = add_row(tree, parent, reached.function);
		row->is_caller = parent->depth > 0;
		row->members = g_array_new(FALSE, FALSE, sizeof member);
		g_hash_table_insert(rows, GUINT_TO_POINTER(reached.function), row);
	}
	wp_cost_add(&row->total, wp_tree_self(tree, member.origin));
	row->self = row->total;
	if (reached.parent) {
		member.reached = reached.parent;
		g_array_append_val(row->members, member);
		row->has_children = true;
	}
}

static void list_callers(const struct wp_tree *tree, struct wp_row *parent)
{
	g_autoptr(GHashTable) rows = g_hash_table_new(NULL, NULL);
	for (uint32_t id = 1; parent->depth == 0 && id < tree->n_nodes; id++)
		if (!wp_cost_is_zero(wp_tree_self(tree, id)))
			add_member(tree, parent, rows, (struct member){id, id});
	for (unsigned i = 0; parent->members && i < parent->members->len; i++)
		add_member(tree, parent, rows, g_array_index(parent->members, struct member, i));
}

const GPtrArray *wp_outline_children(const struct wp_outline *outline, struct wp_row *row)
{
	if (row->children)
		return row->children;
	if (outline->kind == WP_OUTLINE_TOP_DOWN)
		list_callees(outline->tree, row);
	else if (outline->kind == WP_OUTLINE_BOTTOM_UP)
		list_callers(outline->tree, row);
	sort_children(outline, row);
	return row->children;
}

void wp_outline_forget(const struct wp_outline *outline, struct wp_row *row)
{
	if (outline->kind == WP_OUTLINE_TOP_DOWN || outline->kind == WP_OUTLINE_BOTTOM_UP)
		g_clear_pointer(&row->children, g_ptr_array_unref);
}

struct wp_outline *wp_outline_new(const struct wp_tree *tree, enum wp_outline_kind kind,
                                  struct wp_order order)
{
	struct wp_outline *outline = g_new(struct wp_outline, 1);
	*outline = (struct wp_outline){tree, kind, order, g_new0(struct wp_row, 1)};
	outline->root->total = *wp_tree_total(tree, 0);
	if (kind == WP_OUTLINE_FLAT || kind == WP_OUTLINE_CALLERS)
		list_functions(outline);
	outline->root->has_children = wp_outline_children(outline, outline->root)->len;
	return outline;
}

void wp_outline_free(struct wp_outline *outline)
{
	if (!outline)
		return;
	free_row(outline->root);
	g_free(outline);
}

/* Smaller differences are within the noise of sampling, or too small to mislead. */
static const double LEAST_GAP = 0.03, LEAST_RATIO = 1.2;

static enum wp_contrast contrast_of(const struct wp_cost *cost, const struct wp_cost *whole)
{
	double wall = whole->wall > 0 ? cost->wall / whole->wall : 0;
	double cpu = whole->cpu > 0 ? cost->cpu / whole->cpu : 0;
	if (fabs(wall - cpu) < LEAST_GAP || MAX(wall, cpu) < LEAST_RATIO * MIN(wall, cpu))
		return WP_CONTRAST_NONE;
	double useful = cost->cpu - cost->spin;
	if (wall > cpu)
		return useful < cost->wall / 2 ? WP_CONTRAST_WAITING : WP_CONTRAST_SERIAL;
	if (cost->spin > useful)
		return WP_CONTRAST_SPINNING;
	/* Else its share of the CPU time may be large only because the rest of the run waits. */
	return useful > LEAST_RATIO * cost->wall ? WP_CONTRAST_PARALLEL : WP_CONTRAST_NONE;
}

enum wp_contrast wp_outline_contrast(const struct wp_outline *outline, const struct wp_row *row)
{
	const struct wp_cost *whole = &outline->root->total;
	if (outline->kind == WP_OUTLINE_TOP_DOWN) {
		enum wp_contrast contrast = contrast_of(&row->total, whole);
		bool inherited = row->parent && contrast == contrast_of(&row->parent->total, whole);
		return inherited ? WP_CONTRAST_NONE : contrast;
	}
	return row->depth == 1 ? contrast_of(&row->self, whole) ?: contrast_of(&row->own, whole)
	                       : WP_CONTRAST_NONE;
}

const char *wp_contrast_name(enum wp_contrast contrast)
{
	static const char *const names[] = {NULL, "serial", "waiting", "parallel", "spinning"};
	return names[contrast];
}
