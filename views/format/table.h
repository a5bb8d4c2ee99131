/* A table whose columns line up, and shrink to fit the terminal. Cells are raw text. */
#pragma once

#include "views/format/term.h"

enum wp_column_kind {
	WP_COLUMN_NUMBER,   /* right-aligned, never cut */
	WP_COLUMN_FIXED,    /* left-aligned, never cut: a bar, a mark, a label */
	WP_COLUMN_TEXT,     /* cut by wp_term_fit() */
	WP_COLUMN_PATH,     /* cut by wp_term_fit_path() */
	WP_COLUMN_FUNCTION, /* cut by wp_term_fit_function() */
};

struct wp_column {
	const char *title; /* with no title on any column, there is no heading */
	enum wp_column_kind kind;
	bool optional; /* left out, last first, if the others would get too narrow */
};

/* For wp_term.take_table. The cells fill each row from left to right. */
struct wp_table_cell {
	char *prefix, *text; /* safe; `prefix` may be NULL */
	enum wp_style style;
};

struct wp_table_contents {
	const struct wp_column *columns;
	const struct wp_table_cell *cells;
	size_t n_columns, n_cells;
};

typedef struct wp_table WpTable;

/* Copies `columns`, but not their titles. */
struct wp_table *wp_table_new(const struct wp_term *term, const struct wp_column *columns,
                              size_t n_columns);
void wp_table_free(struct wp_table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpTable, wp_table_free)

/* Adds the next cell. Cells fill each row from left to right. */
void wp_table_cell(struct wp_table *table, enum wp_style style, const char *format, ...)
	G_GNUC_PRINTF(3, 4);
/* Puts text that is never cut, such as a tree's branches, before the last cell added. */
void wp_table_prefix(struct wp_table *table, const char *prefix);

/* Prints whole rows. A column whose cells are all empty is left out. Where the terminal is too
 * narrow even without the optional columns, each row goes on over further lines. */
void wp_table_print(const struct wp_table *table, int indent);
