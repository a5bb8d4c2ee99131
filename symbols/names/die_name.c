#include "symbols/names/die_name.h"

#include <dwarf.h>
#include <glib.h>

#include "symbols/names/demangle.h"

#define MAX_REFERENCES 8

bool wp_die_is_scope(int tag)
{
	return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_class_type ||
	       tag == DW_TAG_structure_type || tag == DW_TAG_union_type ||
	       tag == DW_TAG_enumeration_type;
}

static int language_of(Dwarf_Die *die)
{
	Dwarf_Die root;

	return dwarf_diecu(die, &root, NULL, NULL) ? dwarf_srclang(&root) : -1;
}

bool wp_die_is_fortran(Dwarf_Die *die)
{
	int language = language_of(die);

	return language == DW_LANG_Fortran77 || language == DW_LANG_Fortran90 ||
	       language == DW_LANG_Fortran95 || language == DW_LANG_Fortran03 ||
	       language == DW_LANG_Fortran08;
}

static bool has_flat_names(Dwarf_Die *die)
{
	int language = language_of(die);

	return language == DW_LANG_C || language == DW_LANG_C89 || language == DW_LANG_C99 ||
	       language == DW_LANG_C11;
}

Dwarf_Die wp_die_declaration(Dwarf_Die *function)
{
	Dwarf_Die die = *function;
	Dwarf_Die next;
	Dwarf_Attribute attribute;

	for (int i = 0; i < MAX_REFERENCES; i++) {
		if ((!dwarf_attr(&die, DW_AT_abstract_origin, &attribute) &&
		     !dwarf_attr(&die, DW_AT_specification, &attribute)) ||
		    !dwarf_formref_die(&attribute, &next))
			break;
		die = next;
	}
	return die;
}

/* Moves `scope` to its child that is or holds the entry at `offset`: the last that starts by it. */
static bool descend(Dwarf_Die *scope, Dwarf_Off offset)
{
	Dwarf_Die next;

	if (dwarf_child(scope, scope) != 0)
		return false;
	while (dwarf_siblingof(scope, &next) == 0 && dwarf_dieoffset(&next) <= offset)
		*scope = next;
	return true;
}

/* Entries do not point to their parents, so the scopes are found from the root down. A function
 * lends its name only to a type in it, such as a lambda's: one that stands right inside it is an
 * outlined part, which has that name already. */
static void append_scopes(Dwarf_Die *declaration, GString *text)
{
	Dwarf_Off offset = dwarf_dieoffset(declaration);
	g_autofree char *function = NULL;
	Dwarf_Die scope;

	if (!dwarf_diecu(declaration, &scope, NULL, NULL))
		return;
	while (descend(&scope, offset) && dwarf_dieoffset(&scope) < offset) {
		int tag = dwarf_tag(&scope);
		const char *name = dwarf_diename(&scope);

		if (tag == DW_TAG_subprogram && name) {
			g_free(function);
			function = g_strconcat(name, "::", NULL);
		} else if (wp_die_is_scope(tag)) {
			g_string_append_printf(text, "%s%s::", function ?: "",
			                       name
			                           ?: tag == DW_TAG_namespace ? "(anonymous namespace)"
			                                                      : "{unnamed type}");
			g_clear_pointer(&function, g_free);
		}
	}
}

char *wp_die_name(Dwarf_Die *function)
{
	Dwarf_Attribute attribute;
	const char *name = dwarf_diename(function);
	const char *symbol = dwarf_formstring(
		dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute)
			?: dwarf_attr_integrate(function, DW_AT_MIPS_linkage_name, &attribute));

	if (symbol && (!name || g_str_has_prefix(symbol, "_Z") || g_str_has_prefix(symbol, "_R")))
		return wp_source_name(symbol);
	if (!name)
		return NULL;

	Dwarf_Die declaration = wp_die_declaration(function);
	g_autoptr(GString) text = g_string_new(NULL);

	if (language_of(&declaration) == DW_LANG_Go)
		return g_strndup(name, WP_MAX_NAME_BYTES);
	if (!has_flat_names(&declaration))
		append_scopes(&declaration, text);
	g_string_append(text, name);
	return wp_source_name(text->str);
}
