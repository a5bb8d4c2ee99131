#include "views/text/annotation.h"

#include <string.h>

#include "views/format/costs.h"
#include "views/format/table.h"

#define LISTED_FUNCTIONS 8
#define HOT_SHARE 0.05

static void add_line(struct wp_table *table, const struct wp_term *term,
                     const struct wp_entry *entry, const struct wp_cost *whole)
{
	static const struct wp_line none;
	const struct wp_cost *total = &(entry->cost ?: &none)->total;
	double self = (entry->cost ?: &none)->self.wall;
	bool hot = total->wall > HOT_SHARE * whole->wall || total->path > HOT_SHARE * whole->path;
	enum wp_style style = hot ? WP_WARNING : WP_PLAIN;
	wp_table_cell(table, style, "%s", entry->cost ? wp_duration(total->wall).text : "");
	for (int weight = WP_WEIGHT_WALL; weight <= WP_WEIGHT_CPU; weight++)
		wp_table_cell(table, style, "%s",
		              entry->cost ? wp_cost_share(total, whole, weight).text : "");
	wp_table_cell(table, WP_DIM, "%s", self >= 0.5 ? wp_share(self, whole->wall).text : "");
	if (entry->kind == WP_ENTRY_GAP)
		wp_table_cell(table, WP_DIM, "%s", wp_term_glyph(term, "⋮", ":"));
	else
		wp_table_cell(table, WP_DIM, entry->line ? "%u" : "?", entry->line);
	wp_table_cell(table, hot ? WP_BOLD : WP_PLAIN, "%s", entry->text ?: "");
}

void wp_listing_print(const struct wp_term *term, const GArray *listing,
                      const struct wp_cost *whole)
{
	static const struct wp_column columns[] = {
		{"Time", WP_COLUMN_NUMBER, false}, {"Wall", WP_COLUMN_NUMBER, false},
		{"Path", WP_COLUMN_NUMBER, false}, {"CPU", WP_COLUMN_NUMBER, false},
		{"Self", WP_COLUMN_NUMBER, true},  {"Line", WP_COLUMN_NUMBER, false},
		{NULL, WP_COLUMN_TEXT, false},
	};
	const struct wp_entry *entries = (const struct wp_entry *)(void *)listing->data;
	for (unsigned i = 0; i < listing->len;) {
		g_autofree char *path = wp_term_fit_path(term, entries[i].text, term->width);
		wp_term_print(term, WP_ACCENT, "\n%s\n", *path ? path : "Unknown file");
		g_autoptr(WpTable) table = wp_table_new(term, columns, G_N_ELEMENTS(columns));
		for (i++; i < listing->len && entries[i].kind != WP_ENTRY_FILE; i++) {
			if (entries[i].kind == WP_ENTRY_NOTE)
				wp_term_paragraph(term, WP_WARNING, 0, "%s", entries[i].text);
			else
				add_line(table, term, &entries[i], whole);
		}
		wp_table_print(table, 0);
	}
}

void wp_annotation_print(const struct wp_term *term, const struct wp_annotation *view)
{
	const struct wp_calls *calls = view->calls;
	const struct wp_cost *total = view->total, *whole = view->whole;
	unsigned count = 0;
	for (uint32_t id = 0; id < calls->n_functions; id++) {
		if (!view->functions[id] || ++count > LISTED_FUNCTIONS)
			continue;
		const char *module = calls->functions[id].module;
		int room = term->width ? MAX(term->width - (int)strlen(module) - 2, 1) : 0;
		g_autofree char *name = wp_term_fit_function(term, calls->functions[id].name, room);
		wp_term_print(term, WP_BOLD, "%s", name);
		wp_term_print(term, WP_DIM, "  %s\n", module);
	}
	if (count > LISTED_FUNCTIONS)
		wp_term_print(term, WP_DIM, "and %u more\n", count - LISTED_FUNCTIONS);
	wp_term_paragraph(term, WP_PLAIN, 0,
	                  "With callees: %s of the wall time (%s), %s of the critical path, %s of the "
	                  "CPU time.",
	                  wp_cost_share(total, whole, WP_WEIGHT_WALL).text,
	                  wp_duration(total->wall).text,
	                  wp_cost_share(total, whole, WP_WEIGHT_PATH).text,
	                  wp_cost_share(total, whole, WP_WEIGHT_CPU).text);
	wp_listing_print(term, view->listing, whole);
}
