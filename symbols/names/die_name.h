/* The name of a function from its DWARF entry (DIE), spelt as its symbol would be. */
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>

/* The entry that all the copies of a function, inlined or not, lead back to. */
Dwarf_Die wp_die_declaration(Dwarf_Die *function);

struct wp_die_identity {
	char *name; /* NULL if it has none */
	/* g++ gives a lambda's call operator no place in the source; its unnamed class has that. */
	bool is_lambda;
	Dwarf_Die lambda;
};

struct wp_die_identity *wp_die_identify(Dwarf_Die *function);
void wp_die_identity_free(struct wp_die_identity *identity);

/* Whether the function is to be named by its entry, rather than `by_symbol`. Fortran's symbols are
 * not its source's, and a lambda or closure must have the name that its inlined copies get. */
bool wp_die_outranks(Dwarf_Die *function, const char *by_symbol);

/* Whether entries with this tag lend their name to the functions in them. */
bool wp_die_is_scope(int tag);
