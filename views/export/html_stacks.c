/* The page's call tree: merged by function, and cut down to its costliest nodes. */
#include "analysis/profile/tree.h"
#include "base/keys.h"
#include "views/export/html_data.h"
#include "views/format/json.h"
#include "views/format/shorten.h"
#include "views/format/term.h"

#define LABEL_LENGTH 56

struct builder {
	const struct wp_calls *calls;
	json_t *functions, *parents, *callees;
	json_t *owners; /* by node: the innermost node of the program's own code, as in wp_node */
	GByteArray *in_program; /* by node: whether it has such a node */
	uint32_t *function_ids; /* by function, plus one; the extra last is "[small calls]" */
};

json_t *wp_page_short_name(const char *name)
{
	g_autofree char *text = g_strdup(name);
	for (char *shorter; strlen(text) > LABEL_LENGTH && (shorter = wp_shorten(text, "…"));) {
		g_free(text);
		text = shorter;
	}
	return wp_json_text(text);
}

static const char *kind_of(const struct wp_call_function *function)
{
	if (function->region)
		return "region";
	if (function->code == WP_CODE_SYSTEM || function->code == WP_CODE_MARKER)
		return "system";
	return function->code == WP_CODE_PROGRAM ? "program" : "runtime";
}

static json_t *function_json(const struct wp_call_function *function)
{
	return json_pack("{so so so so ss sb}", "name", wp_json_text(function->name), "short",
	                 wp_page_short_name(function->name), "module", wp_json_text(function->module),
	                 "place", wp_json_text(wp_place(function->file, function->line).text), "kind",
	                 kind_of(function), "unnamed", function->unnamed);
}

static uint32_t add_node(struct builder *builder, uint32_t parent, uint32_t function)
{
	static const struct wp_call_function small = {
		.name = "[small calls]", .module = "", .file = "", .code = WP_CODE_MARKER};
	const struct wp_calls *calls = builder->calls;
	if (!builder->function_ids[function]) {
		json_array_append_new(
			builder->functions,
			function_json(function < calls->n_functions ? &calls->functions[function] : &small));
		builder->function_ids[function] = json_array_size(builder->functions);
	}
	size_t id = json_array_size(builder->parents);
	bool is_own =
		function < calls->n_functions && calls->functions[function].code == WP_CODE_PROGRAM;
	bool inherits = !is_own && parent && builder->in_program->data[parent];
	g_byte_array_append(builder->in_program, &(guint8){is_own || inherits}, 1);
	json_array_append_new(builder->owners,
	                      inherits ? json_incref(json_array_get(builder->owners, parent))
	                               : json_integer((json_int_t)id));
	json_array_append_new(builder->parents, json_integer(parent));
	json_array_append_new(builder->callees, json_integer(builder->function_ids[function] - 1));
	return id;
}

/* Its largest share in any weight. A parent's is never less than its child's. */
static double importance(const struct wp_tree *tree, uint32_t node)
{
	double most = 0;
	for (int weight = 0; weight < WP_WEIGHT_COUNT; weight++)
		most = MAX(most, wp_cost_of(wp_tree_total(tree, node), weight) /
		                     MAX(wp_cost_of(wp_tree_total(tree, 0), weight), 1));
	return most;
}

static int compare_falling(const void *left, const void *right)
{
	double a = *(const double *)left, b = *(const double *)right;
	return WP_COMPARE(b, a);
}

/* At most `limit` nodes are more important than the result. */
static double find_threshold(const struct wp_tree *tree, size_t limit)
{
	if (tree->n_nodes <= limit)
		return -1;
	g_autofree double *all = g_new(double, tree->n_nodes);
	for (uint32_t node = 0; node < tree->n_nodes; node++)
		all[node] = importance(tree, node);
	qsort(all, tree->n_nodes, sizeof(*all), compare_falling);
	return all[limit];
}

struct wp_page_stacks wp_page_put_stacks(json_t *data, const struct wp_export *export,
                                         const struct wp_profile *profile, size_t limit)
{
	const struct wp_calls *calls = &export->run->calls;
	struct wp_page_stacks stacks = {.node_of = g_new0(uint32_t, calls->n_nodes)};
	g_autoptr(WpTree) tree = wp_tree_new(calls, export->filter ? export->filter->fold : NULL);
	for (uint32_t stack = 0; stack < calls->n_nodes; stack++) {
		if (!wp_cost_is_zero(&profile->self[stack])) {
			stacks.node_of[stack] = wp_tree_node_of(tree, stack);
			wp_tree_add(tree, stack, &profile->self[stack]);
		}
	}
	wp_tree_finish(tree);

	g_autofree uint32_t *function_ids = g_new0(uint32_t, calls->n_functions + 1);
	g_autofree uint32_t *ids = g_new0(uint32_t, tree->n_nodes);
	g_autofree uint32_t *lumps = g_new0(uint32_t, tree->n_nodes); /* by parent */
	g_autoptr(GByteArray) in_program = g_byte_array_new();
	struct builder builder = {calls,        json_array(), json_array(), json_array(),
	                          json_array(), in_program,   function_ids};
	double threshold = find_threshold(tree, limit);
	add_node(&builder, 0, 0);
	for (uint32_t node = 1; node < tree->n_nodes; node++) {
		uint32_t parent = wp_tree_at(tree, node).parent, function = wp_tree_at(tree, node).function;
		if (!function && !parent)
			continue;
		if (importance(tree, node) > threshold) {
			ids[node] = add_node(&builder, ids[parent], function);
			continue;
		}
		if (!lumps[parent])
			lumps[parent] = add_node(&builder, ids[parent], calls->n_functions);
		ids[node] = lumps[node] = lumps[parent];
		stacks.pruned++;
	}
	for (uint32_t stack = 0; stack < calls->n_nodes; stack++)
		stacks.node_of[stack] = ids[stacks.node_of[stack]];
	json_object_set_new(data, "functions", builder.functions);
	json_object_set_new(data, "parents", builder.parents);
	json_object_set_new(data, "callees", builder.callees);
	json_object_set_new(data, "owners", builder.owners);
	return stacks;
}
