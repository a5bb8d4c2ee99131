/* A tree is written as a list in depth-first order, since parsers limit how deeply JSON may nest.
 */
#include "views/json/report.h"

#include "views/format/costs.h"
#include "views/format/counts.h"

/* Where the rows of a list go: straight to the output, or into a group's array. */
struct sink {
	struct wp_json *json;
	json_t *array;
	json_int_t count;
};

static void emit(struct sink *sink, json_t *row)
{
	if (sink->array)
		json_array_append_new(sink->array, row);
	else
		wp_json_append(sink->json, row);
	sink->count++;
}

static json_t *row_json(const struct wp_row *row)
{
	json_t *object = wp_json_add_cost(wp_json_function(row->function), "self", &row->self);
	return wp_json_add_cost(object, "total", &row->total);
}

static json_t *neighbours_json(const struct wp_outline *outline, struct wp_row *row, bool callers)
{
	const GPtrArray *children = wp_outline_children(outline, row);
	json_t *array = json_array();
	for (unsigned i = 0; i < children->len; i++) {
		const struct wp_row *child = children->pdata[i];
		if (child->is_caller == callers)
			json_array_append_new(
				array, wp_json_add_cost(wp_json_function(child->function), "total", &child->total));
	}
	return array;
}

static void add_cycles(json_t *object, const struct wp_function_cycles *own)
{
	if (!own)
		return;
	json_object_set_new(object, "cycles_self", wp_json_count(own->cycles));
	json_object_set_new(object, "instructions_self", wp_json_count(own->instructions));
	json_object_set_new(object, "ipc_self", wp_json_real(own->ipc));
}

static void emit_functions(struct sink *sink, const struct wp_report *report,
                           const struct wp_tree *tree)
{
	bool neighbours = report->view == WP_OUTLINE_CALLERS;
	g_autoptr(WpOutline) outline =
		wp_outline_new(tree, neighbours ? WP_OUTLINE_CALLERS : WP_OUTLINE_FLAT, report->order);
	const GPtrArray *rows = wp_outline_children(outline, outline->root);
	for (unsigned i = 0; i < rows->len; i++) {
		struct wp_row *row = rows->pdata[i];
		json_t *object = row_json(row);
		enum wp_contrast contrast = wp_outline_contrast(outline, row);
		json_object_set_new(object, "contrast", wp_json_text(wp_contrast_name(contrast)));
		add_cycles(object, wp_report_cycles(report, outline, row));
		if (neighbours) {
			json_object_set_new(object, "callers", neighbours_json(outline, row, true));
			json_object_set_new(object, "callees", neighbours_json(outline, row, false));
		}
		emit(sink, object);
	}
}

static void emit_tree(struct sink *sink, const struct wp_report *report, const struct wp_tree *tree)
{
	struct level {
		struct wp_row *row;
		json_int_t index; /* of `row` in the list */
		unsigned next;    /* child */
	};
	g_autoptr(WpOutline) outline = wp_outline_new(tree, report->view, report->order);
	g_autoptr(GArray) path = g_array_new(FALSE, FALSE, sizeof(struct level));
	g_array_append_vals(path, &(struct level){.row = outline->root}, 1);
	while (path->len) {
		struct level *level = &g_array_index(path, struct level, path->len - 1);
		const GPtrArray *children = wp_outline_children(outline, level->row);
		struct wp_row *row = level->next < children->len ? children->pdata[level->next++] : NULL;
		if (!row || !wp_report_shows(report, outline, row)) {
			wp_outline_forget(outline, level->row);
			g_array_set_size(path, path->len - 1);
			continue;
		}
		json_t *object = row_json(row);
		json_object_set_new(object, "depth", json_integer(row->depth - 1));
		json_object_set_new(object, "parent",
		                    row->depth > 1 ? json_integer(level->index) : json_null());
		g_array_append_vals(path, &(struct level){.row = row, .index = sink->count}, 1);
		emit(sink, object);
	}
}

typedef void list_emitter(struct sink *sink, const struct wp_report *report,
                          const struct wp_tree *tree);

static void stream_list(struct wp_json *json, const char *key, list_emitter *emit_list,
                        const struct wp_report *report)
{
	wp_json_begin_array(json, key);
	emit_list(&(struct sink){.json = json}, report, report->tree);
	wp_json_end_array(json);
}

static json_t *build_list(list_emitter *emit_list, const struct wp_report *report,
                          const struct wp_tree *tree)
{
	struct sink sink = {.array = json_array()};
	emit_list(&sink, report, tree);
	return sink.array;
}

static bool has_tree(const struct wp_report *report)
{
	return report->view == WP_OUTLINE_TOP_DOWN || report->view == WP_OUTLINE_BOTTOM_UP;
}

static json_t *group_json(const struct wp_report *report, const struct wp_group *group)
{
	json_t *object = json_pack("{so so so}", "name", wp_json_text(group->name), "pid",
	                           group->pid ? json_integer(group->pid) : json_null(), "tid",
	                           group->tid ? json_integer(group->tid) : json_null());
	wp_json_add_cost(object, NULL, wp_tree_total(group->tree, 0));
	json_object_set_new(object, "functions", build_list(emit_functions, report, group->tree));
	if (has_tree(report))
		json_object_set_new(object, "tree", build_list(emit_tree, report, group->tree));
	return object;
}

void wp_report_json(struct wp_json *json, const struct wp_report *report)
{
	wp_json_put(json, "view", json_string(wp_outline_names[report->view]));
	wp_json_put(json, "weight", json_string(wp_weight_names[report->order.weight]));
	wp_json_put(json, "selected",
	            wp_json_add_cost(json_object(), NULL, wp_tree_total(report->tree, 0)));
	stream_list(json, "functions", emit_functions, report);
	if (has_tree(report))
		stream_list(json, "tree", emit_tree, report);
	if (!report->groups)
		return;
	wp_json_put(json, "by", json_string(wp_split_names[report->split]));
	wp_json_begin_array(json, "groups");
	for (unsigned i = 0; i < report->groups->len; i++)
		wp_json_append(json, group_json(report, report->groups->pdata[i]));
	wp_json_end_array(json);
}
