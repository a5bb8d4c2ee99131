/* The words of a ninja file: names, paths and values, with their $-escapes and variables. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Appends the value of a variable to `out`. */
typedef void wp_ninja_lookup(void *context, const char *name, GString *out);

/* Each function reads at `*at`, in a NUL-ended text, and moves it past what it has read and past
 * any spaces after that. The caller frees the strings that they return. */

/* Moves past blank lines and comments, to the start of a line. Returns whether that is indented. */
bool wp_ninja_next_line(const char **at);
/* Whether `sign` comes next. */
bool wp_ninja_take(const char **at, const char *sign);
/* A keyword, or the name of a rule, pool or variable. NULL if there is none. */
char *wp_ninja_name(const char **at);

/* These give text whose escapes and variables are still to be expanded. */
char *wp_ninja_path(const char **at);  /* NULL if there is none */
char *wp_ninja_value(const char **at); /* the rest of the line */

void wp_ninja_expand(const char *text, wp_ninja_lookup *lookup, void *context, GString *out);
