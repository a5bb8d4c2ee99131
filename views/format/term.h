/* Text for people: safe on any terminal, fitted to its width, and plain and uncut in a pipe.
 *
 * "Raw" text may hold any bytes, as the recorded program's names do. "Safe" text is what
 * wp_term_safe() makes of it. Every function that prints takes raw text. The caller frees each
 * returned `char *`. Nothing here depends on analysis/.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct wp_table_contents;

struct wp_term {
	FILE *out;
	int width;   /* columns; 0 where nothing is to be cut or wrapped */
	bool colour; /* a capable terminal, and no NO_COLOR */
	bool utf8;
	/* NULL, or gets each table in place of `out`, for a page that lays tables out itself. */
	void (*take_table)(const struct wp_table_contents *table, void *context);
	void *context;
};

enum wp_style {
	WP_PLAIN,
	WP_BOLD,
	WP_DIM,
	WP_GOOD,
	WP_WARNING,
	WP_BAD,
	WP_ACCENT,
	WP_STYLE_COUNT
};

struct wp_term wp_term_for(FILE *out);

/* Escapes control codes, invalid UTF-8, and all but ASCII where the terminal lacks UTF-8. Safe text
 * comes through unchanged. */
char *wp_term_safe(const struct wp_term *term, const char *raw);
/* The columns that safe text takes. */
int wp_term_columns(const char *safe);

/* Safe text of at most `columns`, or whole if that is 0. Text loses its end and a path its start.
 * A function loses template arguments, then parameters, then outer scopes. */
char *wp_term_fit(const struct wp_term *term, const char *raw, int columns);
char *wp_term_fit_path(const struct wp_term *term, const char *raw, int columns);
char *wp_term_fit_function(const struct wp_term *term, const char *raw, int columns);

/* Safe text in lines of at most `columns` (0: one line), broken at spaces. Free with g_strfreev().
 */
char **wp_term_wrap(const struct wp_term *term, const char *raw, int columns);

/* Newlines at the start and the end of `format` are printed. Any other is escaped. Bold text that
 * ends a line is a heading, and is wrapped. */
void wp_term_print(const struct wp_term *term, enum wp_style style, const char *format, ...)
	G_GNUC_PRINTF(3, 4);
/* Whole lines, indented and wrapped. */
void wp_term_paragraph(const struct wp_term *term, enum wp_style style, int indent,
                       const char *format, ...) G_GNUC_PRINTF(4, 5);

/* A title after an empty line. The remark follows in brackets, on the next line if it must. */
void wp_term_heading(const struct wp_term *term, const char *title, const char *remark);

/* Reads back what those printed: the text up to the next change of style, which it steps over. */
char *wp_term_take_run(const char **printed, enum wp_style *style);

static inline const char *wp_term_glyph(const struct wp_term *term, const char *utf8,
                                        const char *ascii)
{
	return term->utf8 ? utf8 : ascii;
}

/* Raw text as one word of a command that a view suggests: quoted, if a shell needs that. */
char *wp_shell_word(const char *raw);

/* Returned by value, for use within one statement: printf("%s", wp_duration(ns).text). */
struct wp_word {
	char text[128];
};

struct wp_word wp_duration(double ns);                    /* "1.23 s", "45.6 ms", "789 us" */
struct wp_word wp_share(double part, double whole);       /* "12.3%"; "-" if `whole` is 0 */
struct wp_word wp_count(uint64_t count);                  /* "12,345" */
struct wp_word wp_size(uint64_t bytes);                   /* "26.1 kB" */
struct wp_word wp_place(const char *file, uint32_t line); /* raw "solve.c:12", or "" */
/* Exactly `columns` wide, at most 40. */
struct wp_word wp_bar(const struct wp_term *term, double fraction, int columns);
