/* Shorter forms of demangled C++ and Rust names. */
#pragma once

/* `name` with its least telling part replaced by `mark`: the innermost template arguments, else the
 * parameters, else the return type, else the outermost scope. The result is strictly shorter in
 * characters, and the caller frees it. NULL if nothing more can go. */
char *wp_shorten(const char *name, const char *mark);

/* `name` without parameter lists, qualifiers and a compiler's suffix such as ".isra.0". The caller
 * frees it. */
char *wp_name_without_parameters(const char *name);
/* The same, also without template arguments and return type. */
char *wp_name_bare(const char *name);
