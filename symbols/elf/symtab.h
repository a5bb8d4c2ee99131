/* Symbol tables, as ranges (symbols/elf/ranges.h) whose items are the symbols' raw names. */
#pragma once

#include "symbols/elf/image.h"

enum wp_symbol_kind {
	WP_SYMBOLS_CODE,
	WP_SYMBOLS_DATA,
};

/* Merges the tables of a binary and of its debug file, which may be NULL; the names are theirs.
 * Of the symbols at one address, only the one that a programmer would have written is kept. */
GArray *wp_symtab_read(const struct wp_image *binary, const struct wp_image *debug,
                       enum wp_symbol_kind kind);

/* Whether the full symbol table of `image` lists a Fortran source file. */
bool wp_symtab_has_fortran(const struct wp_image *image);

/* The words of the GOT that the loader fills with functions of other modules. */
GArray *wp_symtab_read_imports(const struct wp_image *binary);
