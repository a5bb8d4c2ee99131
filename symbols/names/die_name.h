/* The name of a function from its DWARF entry (DIE), spelt as its symbol would be. */
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>

/* The entry that all the copies of a function, inlined or not, lead back to. */
Dwarf_Die wp_die_declaration(Dwarf_Die *function);

/* NULL if it has none. Free the result with g_free(). */
char *wp_die_name(Dwarf_Die *function);

/* Whether entries with this tag lend their name to the functions in them. */
bool wp_die_is_scope(int tag);
bool wp_die_is_fortran(Dwarf_Die *die);
