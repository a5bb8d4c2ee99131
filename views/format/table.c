#include "views/format/table.h"

#include <string.h>

enum {
	GAP = 2,
	NARROWEST = 8,
	COMFORTABLE = 24,
	HANGING_INDENT = 4, /* of the further lines of a row */
	/* In a pipe nothing is cut, but one long name must not push every row's end out of sight. */
	WIDEST_PADDING = 60,
};

struct wp_table {
	struct wp_term term;
	struct wp_column *columns;
	size_t n_columns;
	GArray *cells;
};

static void clear_cell(void *data)
{
	struct wp_table_cell *cell = data;
	g_free(cell->prefix);
	g_free(cell->text);
}

struct wp_table *wp_table_new(const struct wp_term *term, const struct wp_column *columns,
                              size_t n_columns)
{
	struct wp_table *table = g_new(struct wp_table, 1);
	*table = (struct wp_table){*term, g_memdup2(columns, n_columns * sizeof *columns), n_columns,
	                           g_array_new(FALSE, FALSE, sizeof(struct wp_table_cell))};
	g_array_set_clear_func(table->cells, clear_cell);
	return table;
}

void wp_table_free(struct wp_table *table)
{
	if (!table)
		return;
	g_array_unref(table->cells);
	g_free(table->columns);
	g_free(table);
}

void wp_table_cell(struct wp_table *table, enum wp_style style, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *raw = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	struct wp_table_cell cell = {.text = wp_term_safe(&table->term, raw), .style = style};
	g_array_append_val(table->cells, cell);
}

void wp_table_prefix(struct wp_table *table, const char *prefix)
{
	struct wp_table_cell *cell =
		&g_array_index(table->cells, struct wp_table_cell, table->cells->len - 1);
	g_free(cell->prefix);
	cell->prefix = wp_term_safe(&table->term, prefix);
}

static bool can_shrink(const struct wp_column *column)
{
	return column->kind != WP_COLUMN_NUMBER && column->kind != WP_COLUMN_FIXED;
}

/* The width of a row, if no column that can shrink is wider than `cap`. */
static int row_width(const struct wp_table *table, const int *widths, int cap)
{
	int total = -GAP;
	for (size_t i = 0; i < table->n_columns; i++)
		if (widths[i])
			total += GAP + (can_shrink(&table->columns[i]) ? MIN(widths[i], cap) : widths[i]);
	return total;
}

/* Each column's width; 0 for one that is left out. */
static int *lay_out(const struct wp_table *table, int indent)
{
	int *widths = g_new0(int, table->n_columns);
	int prefix = 0; /* the widest. It cannot be cut, and must leave room for a name */
	for (size_t i = 0; i < table->cells->len; i++) {
		const struct wp_table_cell *cell = &g_array_index(table->cells, struct wp_table_cell, i);
		const char *title = table->columns[i % table->n_columns].title;
		int width = wp_term_columns(cell->text) + wp_term_columns(cell->prefix ?: "");
		prefix = MAX(prefix, wp_term_columns(cell->prefix ?: ""));
		if (width)
			width = MAX(width, wp_term_columns(title ?: ""));
		widths[i % table->n_columns] = MAX(widths[i % table->n_columns], width);
	}

	int cap = table->term.width ?: WIDEST_PADDING;
	if (table->term.width) {
		int room = table->term.width - indent;
		for (size_t i = table->n_columns; i-- && row_width(table, widths, COMFORTABLE) > room;)
			if (table->columns[i].optional)
				widths[i] = 0;
		while (cap > prefix + NARROWEST && row_width(table, widths, cap) > room)
			cap--;
		if (row_width(table, widths, cap) > room)
			cap = MIN(prefix + COMFORTABLE, room - HANGING_INDENT);
	}
	for (size_t i = 0; i < table->n_columns; i++)
		if (can_shrink(&table->columns[i]))
			widths[i] = MIN(widths[i], cap);
	return widths;
}

static char *fit_cell(const struct wp_table *table, const struct wp_column *column,
                      const char *text, int width)
{
	if (!table->term.width || !can_shrink(column))
		return g_strdup(text);
	width = MAX(width, 1);
	return column->kind == WP_COLUMN_FUNCTION ? wp_term_fit_function(&table->term, text, width)
	       : column->kind == WP_COLUMN_PATH   ? wp_term_fit_path(&table->term, text, width)
	                                          : wp_term_fit(&table->term, text, width);
}

static void print_row(const struct wp_table *table, const struct wp_table_cell *cells,
                      const int *widths, int indent)
{
	int pending = indent; /* spaces, held back so that no line ends in them */
	int left = indent;    /* where the next column starts */
	bool breaks = false;  /* the line ends before the next text */
	for (size_t i = 0; i < table->n_columns; i++) {
		if (!widths[i])
			continue;
		if (table->term.width && left > indent && left + widths[i] > table->term.width) {
			breaks = true;
			left = pending = indent + HANGING_INDENT;
		}
		left += widths[i] + GAP;
		const struct wp_column *column = &table->columns[i];
		const char *prefix = cells[i].prefix ?: "";
		int room = widths[i] - wp_term_columns(prefix);
		g_autofree char *text = g_strchomp(fit_cell(table, column, cells[i].text, room));
		int padding = MAX(room - wp_term_columns(text), 0);
		bool right = column->kind == WP_COLUMN_NUMBER;
		pending += right ? padding : 0;
		if (*text || *prefix) {
			fputs(breaks ? "\n" : "", table->term.out);
			breaks = false;
			wp_term_print(&table->term, WP_PLAIN, "%*s", pending, "");
			wp_term_print(&table->term, WP_DIM, "%s", prefix);
			wp_term_print(&table->term, cells[i].style, "%s", text);
			pending = 0;
		}
		pending += GAP + (right ? 0 : padding);
	}
	fputc('\n', table->term.out);
}

void wp_table_print(const struct wp_table *table, int indent)
{
	if (!table->cells->len)
		return;
	if (table->term.take_table) {
		struct wp_table_contents contents = {table->columns, (void *)table->cells->data,
		                                     table->n_columns, table->cells->len};
		table->term.take_table(&contents, table->term.context);
		return;
	}
	g_autofree int *widths = lay_out(table, indent);
	g_autofree struct wp_table_cell *heading = g_new0(struct wp_table_cell, table->n_columns);
	bool titled = false;
	for (size_t i = 0; i < table->n_columns; i++) {
		heading[i] = (struct wp_table_cell){.text = (char *)(table->columns[i].title ?: ""),
		                                    .style = WP_BOLD};
		titled |= *heading[i].text;
	}
	if (titled)
		print_row(table, heading, widths, indent);
	for (size_t i = 0; i + table->n_columns <= table->cells->len; i += table->n_columns)
		print_row(table, &g_array_index(table->cells, struct wp_table_cell, i), widths, indent);
}
