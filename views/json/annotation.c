#include "views/json/annotation.h"

#include "views/format/costs.h"

static void put_listing(struct wp_json *json, const GArray *listing)
{
	json_t *notes = json_array();
	const char *file = "";
	wp_json_begin_array(json, "lines");
	for (unsigned i = 0; i < listing->len; i++) {
		const struct wp_entry *entry = &g_array_index(listing, struct wp_entry, i);
		if (entry->kind == WP_ENTRY_FILE)
			file = entry->text;
		if (entry->kind == WP_ENTRY_NOTE)
			json_array_append_new(notes, json_pack("{so so}", "file", wp_json_text(file), "note",
			                                       wp_json_text(entry->text)));
		if (!entry->cost)
			continue;
		json_t *line = json_pack("{so sI so}", "file", wp_json_text(file), "line",
		                         (json_int_t)entry->line, "text", wp_json_text(entry->text));
		wp_json_add_cost(line, "self", &entry->cost->self);
		wp_json_append(json, wp_json_add_cost(line, "total", &entry->cost->total));
	}
	wp_json_end_array(json);
	wp_json_put(json, "source_notes", notes);
}

void wp_annotation_put_json(struct wp_json *json, const struct wp_annotation *view)
{
	wp_json_put(json, "selected", wp_json_add_cost(json_object(), NULL, view->whole));
	wp_json_put(json, "total", wp_json_add_cost(json_object(), NULL, view->total));
	wp_json_begin_array(json, "functions");
	for (uint32_t id = 0; id < view->calls->n_functions; id++)
		if (view->functions[id])
			wp_json_append(json, wp_json_function(&view->calls->functions[id]));
	wp_json_end_array(json);
	put_listing(json, view->listing);
}
