/* From a symbol to the name that stands in the source. */
#pragma once

/* Longer names are cut, and end in "...". */
#define WP_MAX_NAME_BYTES 1024

/* Demangles C++ (without parameters), Rust (without hashes) and Fortran module procedures. Drops
 * symbol versions and the suffixes of compiler clones, such as .constprop.0 and .cold, but keeps
 * ._omp_fn.N. Free the result with g_free(). */
char *wp_source_name(const char *symbol);
