/* From a symbol to the name that stands in the source. */
#pragma once

/* Longer names are cut, and end in "...". */
#define WP_MAX_NAME_BYTES 1024

#define WP_RUST_CLOSURE "{{closure}}"

/* Demangles C++ (without parameters), Rust (without hashes) and Fortran module procedures. Drops
 * symbol versions and the suffixes of compiler clones, such as .constprop.0 and .cold, but keeps
 * ._omp_fn.N. A closure of a Rust program keeps four digits of its hash, behind a '#': nothing else
 * tells it from the others in its function. Free the result with g_free(). */
char *wp_source_name(const char *symbol);

/* The same for a binary that has Fortran in it, whose symbols may be any language's. It also drops
 * the underscore of an external procedure, and the number of an internal one. */
char *wp_fortran_source_name(const char *symbol);
