#include "views/text/report.h"

#include <string.h>

#include "views/format/command_line.h"
#include "views/format/costs.h"
#include "views/format/counts.h"
#include "views/format/table.h"

/* What stands beside a group's name, at most, what the name gets in a pipe, and what it gets at
 * least. */
enum {
	GROUP_TABLE_COLUMNS = 48,
	GROUP_TITLE_COLUMNS = 17,
	PIPED_NAME_COLUMNS = 80,
	LEAST_NAME_COLUMNS = 24
};

/* Past this many levels a tree stops moving to the right, to leave room for names. */
enum {
	DEEPEST_INDENT = 10
};

struct printer {
	const struct wp_term *term;
	const struct wp_report *report;
	struct wp_outline *outline;
	struct wp_table *table;
	bool by_self; /* which cost comes first */
	bool contrasts[WP_CONTRAST_COUNT];
	unsigned left_out;
};

static struct wp_table *new_table(const struct printer *printer)
{
	enum wp_weight weight = printer->report->order.weight;
	const struct wp_column columns[] = {
		{printer->by_self ? "Self" : "Total", WP_COLUMN_NUMBER, false},
		{"Time", WP_COLUMN_NUMBER, false},
		{wp_weight_title(wp_weight_beside(weight)), WP_COLUMN_NUMBER, false},
		{printer->by_self ? "Total" : "Self", WP_COLUMN_NUMBER, false},
		{"Time", WP_COLUMN_NUMBER, true},
		{wp_weight_title(wp_weight_beside(weight)), WP_COLUMN_NUMBER, false},
		{"Cycles", WP_COLUMN_NUMBER, true},
		{"IPC", WP_COLUMN_NUMBER, false},
		{NULL, WP_COLUMN_FIXED, false},
		{"Function", WP_COLUMN_FUNCTION, false},
		{"Module", WP_COLUMN_TEXT, true},
		{"Source", WP_COLUMN_PATH, true},
	};
	return wp_table_new(printer->term, columns, G_N_ELEMENTS(columns));
}

static void add_cycles(struct wp_table *table, const struct wp_function_cycles *own)
{
	bool ran = own && own->cycles > 0;
	wp_table_cell(table, WP_PLAIN, "%s", ran ? wp_event_count("", own->cycles).text : "");
	wp_table_cell(table, WP_PLAIN, "%s",
	              ran ? wp_ratio_word(&(struct wp_ratio){0}, own->ipc).text : "");
}

static void add_row(struct printer *printer, const struct wp_row *row, const char *prefix)
{
	struct wp_table *table = printer->table;
	enum wp_outline_kind view = printer->report->view;
	bool heads_a_block = row->depth == 1 && view != WP_OUTLINE_FLAT;
	struct wp_row_text text = wp_row_text(printer->outline, row);
	printer->contrasts[text.contrast] = true;
	wp_table_cell(table, WP_PLAIN, "%s", text.share.text);
	wp_table_cell(table, WP_PLAIN, "%s", text.time.text);
	wp_table_cell(table, WP_PLAIN, "%s", text.beside.text);
	wp_table_cell(table, WP_DIM, "%s", text.other_share.text);
	wp_table_cell(table, WP_DIM, "%s", text.other_time.text);
	wp_table_cell(table, WP_DIM, "%s", text.other_beside.text);
	add_cycles(table, wp_report_cycles(printer->report, printer->outline, row));
	wp_table_cell(table, wp_contrast_style(text.contrast), "%s",
	              wp_contrast_name(text.contrast) ?: "");
	wp_table_cell(table, heads_a_block ? WP_BOLD : WP_PLAIN, "%s", row->function->name);
	wp_table_prefix(table, prefix);
	wp_table_cell(table, WP_DIM, "%s", row->function->module);
	wp_table_cell(table, WP_DIM, "%s", wp_place(row->function->file, row->function->line).text);
}

static GPtrArray *shown_children(struct printer *printer, struct wp_row *row)
{
	const GPtrArray *children = wp_outline_children(printer->outline, row);
	GPtrArray *shown = g_ptr_array_new();
	for (unsigned i = 0; i < children->len; i++)
		if (wp_report_shows(printer->report, printer->outline, children->pdata[i]))
			g_ptr_array_add(shown, children->pdata[i]);
	return shown;
}

/* A chain of only children stays in one column, so that a deep stack takes no width. */
static void add_descendants(struct printer *printer, struct wp_row *row, const char *rails,
                            int indent)
{
	const struct wp_term *term = printer->term;
	g_autoptr(GPtrArray) shown = shown_children(printer, row);
	while (shown->len == 1) {
		row = shown->pdata[0];
		add_row(printer, row, rails);
		g_ptr_array_unref(shown);
		shown = shown_children(printer, row);
	}
	for (unsigned i = 0; i < shown->len; i++) {
		bool last = i + 1 == shown->len, deeper = indent < DEEPEST_INDENT || !term->width;
		g_autofree char *branch = g_strconcat(
			rails, last ? wp_term_glyph(term, "└ ", "` ") : wp_term_glyph(term, "├ ", "+ "), NULL);
		g_autofree char *below = g_strconcat(rails,
		                                     !deeper ? ""
		                                     : last  ? "  "
		                                             : wp_term_glyph(term, "│ ", "| "),
		                                     NULL);
		add_row(printer, shown->pdata[i], branch);
		add_descendants(printer, shown->pdata[i], below, indent + 1);
	}
}

static void add_neighbours(struct printer *printer, struct wp_row *row)
{
	g_autoptr(GPtrArray) shown = shown_children(printer, row);
	for (unsigned i = 0; i < shown->len; i++) {
		const struct wp_row *neighbour = shown->pdata[i];
		add_row(printer, neighbour, neighbour->is_caller ? "  from " : "  calls ");
	}
}

static void add_rows(struct printer *printer)
{
	const struct wp_report *report = printer->report;
	struct wp_outline *outline = printer->outline;
	const GPtrArray *rows = wp_outline_children(outline, outline->root);
	for (unsigned i = 0; i < rows->len; i++) {
		struct wp_row *row = rows->pdata[i];
		/* What a CPU profile would get wrong must be seen, however little it weighs here. */
		bool misleads = report->order.weight == WP_WEIGHT_WALL && printer->by_self &&
		                wp_outline_contrast(outline, row) != WP_CONTRAST_NONE;
		bool weighs = wp_outline_cost(outline, row) >= 0.5;
		bool too_small = report->view != WP_OUTLINE_FLAT && !wp_report_shows(report, outline, row);
		bool too_late = i >= report->limit;
		if (report->limit != UINT32_MAX && !misleads && (!weighs || too_small || too_late)) {
			printer->left_out += weighs;
			continue;
		}
		add_row(printer, row, "");
		if (report->view == WP_OUTLINE_CALLERS)
			add_neighbours(printer, row);
		else if (report->view != WP_OUTLINE_FLAT)
			add_descendants(printer, row, "  ", 0);
	}
}

static void print_tree(struct printer *printer, const struct wp_tree *tree)
{
	const struct wp_report *report = printer->report;
	g_autoptr(WpOutline) outline = wp_outline_new(tree, report->view, report->order);
	g_autoptr(WpTable) table = new_table(printer);
	printer->outline = outline;
	printer->table = table;
	printer->left_out = 0;
	add_rows(printer);
	wp_table_print(table, 0);
	if (printer->left_out)
		wp_term_paragraph(printer->term, WP_DIM, 0, "%s smaller %s not shown; --limit 0 shows all.",
		                  wp_count(printer->left_out).text,
		                  printer->left_out == 1 ? "one is" : "ones are");
}

/* A command line keeps its most telling arguments. The caller frees the name. */
static char *group_name(const struct printer *printer, const struct wp_group *group, int taken)
{
	const struct wp_term *term = printer->term;
	if (!group->command)
		return g_strdup(group->name);
	return wp_command_brief(term, printer->report->run, group->command,
	                        term->width ? MAX(term->width - taken, LEAST_NAME_COLUMNS)
	                                    : PIPED_NAME_COLUMNS);
}

static void print_group_table(const struct printer *printer, unsigned count)
{
	static const char *const titles[WP_SPLIT_COUNT] = {"Thread", "Process", "Module"};
	const struct wp_report *report = printer->report;
	enum wp_weight weight = report->order.weight;
	const struct wp_cost *whole = wp_tree_total(report->tree, 0);
	const struct wp_column columns[] = {
		{wp_weight_title(weight), WP_COLUMN_NUMBER, false},
		{"Time", WP_COLUMN_NUMBER, false},
		{wp_weight_title(wp_weight_beside(weight)), WP_COLUMN_NUMBER, false},
		{NULL, WP_COLUMN_FIXED, true},
		{report->split == WP_SPLIT_THREAD ? "TID" : "PID", WP_COLUMN_NUMBER, false},
		{titles[report->split], WP_COLUMN_TEXT, false},
	};
	g_autoptr(WpTable) table = wp_table_new(printer->term, columns, G_N_ELEMENTS(columns));
	for (unsigned i = 0; i < count; i++) {
		const struct wp_group *group = report->groups->pdata[i];
		const struct wp_cost *cost = wp_tree_total(group->tree, 0);
		double ns = wp_cost_of(cost, weight);
		wp_table_cell(table, WP_PLAIN, "%s", wp_cost_share(cost, whole, weight).text);
		wp_table_cell(table, WP_PLAIN, "%s", wp_duration(ns).text);
		wp_table_cell(table, WP_PLAIN, "%s",
		              wp_cost_share(cost, whole, wp_weight_beside(weight)).text);
		wp_table_cell(table, WP_ACCENT, "%s",
		              wp_bar(printer->term, ns / wp_cost_of(whole, weight), 12).text);
		wp_table_cell(table, WP_DIM, "%.0u", group->tid ?: group->pid);
		g_autofree char *name = group_name(printer, group, GROUP_TABLE_COLUMNS);
		wp_table_cell(table, WP_PLAIN, "%s", name);
	}
	wp_table_print(table, 0);
}

static void print_groups(struct printer *printer)
{
	const struct wp_report *report = printer->report;
	const struct wp_term *term = printer->term;
	const char *kind = wp_split_names[report->split];
	unsigned count = MIN(report->groups->len, report->limit);
	print_group_table(printer, count);
	if (count < report->groups->len)
		wp_term_paragraph(term, WP_DIM, 0, "%s more are not shown; --limit 0 shows all.",
		                  wp_count(report->groups->len - count).text);
	wp_term_print(term, WP_DIM, "\nBelow, shares are of the %s's own time.\n", kind);

	for (unsigned i = 0; i < count; i++) {
		const struct wp_group *group = report->groups->pdata[i];
		if (wp_cost_of(wp_tree_total(group->tree, 0), report->order.weight) < 0.5)
			break;
		g_autofree char *name = group_name(printer, group, GROUP_TITLE_COLUMNS);
		g_autofree char *title =
			g_strdup_printf("%c%s %.0u%s%s", g_ascii_toupper(*kind), kind + 1,
		                    group->tid ?: group->pid, group->pid ? ": " : "", name);
		g_autofree char *fitted = wp_term_fit(term, title, term->width);
		wp_term_print(term, WP_BOLD, "\n%s\n", fitted);
		print_tree(printer, group->tree);
	}
}

static void print_heading(const struct printer *printer)
{
	static const char *const subjects[WP_OUTLINE_KIND_COUNT] = {
		"Functions", "Calls from the top down,", "Functions and their callers, bottom-up,",
		"Functions with their callers and callees,"};
	const struct wp_report *report = printer->report;
	const struct wp_cost *whole = wp_tree_total(report->tree, 0);
	enum wp_weight weight = report->order.weight, beside = wp_weight_beside(weight);
	wp_term_paragraph(printer->term, WP_BOLD, 0, "%s by %s %s", subjects[report->view],
	                  printer->by_self ? "self" : "total", wp_weight_phrase(weight));
	wp_term_paragraph(printer->term, WP_PLAIN, 0,
	                  "Self and Total are shares of %s of %s; %s is of %s of %s.",
	                  wp_duration(wp_cost_of(whole, weight)).text, wp_weight_phrase(weight),
	                  wp_weight_title(beside), wp_duration(wp_cost_of(whole, beside)).text,
	                  wp_weight_phrase(beside));
	fputc('\n', printer->term->out);
}

void wp_report_print(const struct wp_term *term, const struct wp_report *report)
{
	struct printer printer = {
		.term = term,
		.report = report,
		.by_self = wp_outline_by_self(report->view, report->order),
	};
	if (wp_cost_of(wp_tree_total(report->tree, 0), report->order.weight) < 0.5) {
		wp_term_paragraph(term, WP_PLAIN, 0, "There is no %s in this selection.",
		                  wp_weight_phrase(report->order.weight));
		return;
	}
	print_heading(&printer);
	if (report->groups)
		print_groups(&printer);
	else
		print_tree(&printer, report->tree);
	if (memchr(printer.contrasts + WP_CONTRAST_SERIAL, true,
	           WP_CONTRAST_COUNT - WP_CONTRAST_SERIAL))
		fputc('\n', term->out);
	wp_contrasts_print(term, printer.contrasts, 0);
}
