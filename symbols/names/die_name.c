#include "symbols/names/die_name.h"

#include <dwarf.h>
#include <glib.h>
#include <string.h>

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

static bool is_fortran(Dwarf_Die *die)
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

static unsigned number_attribute(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), &number) == 0 ? number : 0;
}

static bool has_call_operator(Dwarf_Die *type)
{
	Dwarf_Die member;

	for (int more = dwarf_child(type, &member); more == 0; more = dwarf_siblingof(&member, &member))
		if (g_str_has_prefix(dwarf_diename(&member) ?: "", "operator()"))
			return true;
	return false;
}

/* DWARF does not have the number that a lambda has in a symbol, so it goes by its place. */
static void append_scope(Dwarf_Die *scope, GString *text, struct wp_die_identity *identity)
{
	const char *name = dwarf_diename(scope);

	identity->is_lambda = !name && dwarf_tag(scope) != DW_TAG_namespace && has_call_operator(scope);
	identity->lambda = *scope;
	if (identity->is_lambda)
		g_string_append_printf(text, "{lambda:%u:%u}", number_attribute(scope, DW_AT_decl_line),
		                       number_attribute(scope, DW_AT_decl_column));
	else if (name)
		g_string_append(text, name);
	else
		g_string_append(text, dwarf_tag(scope) == DW_TAG_namespace ? "(anonymous namespace)"
		                                                           : "{unnamed type}");
	g_string_append(text, "::");
}

/* Entries do not point to their parents, so the scopes are found from the root down. A function
 * lends its name only to a type in it, such as a lambda's: one that stands right inside it is an
 * outlined part, which has that name already. */
static void append_scopes(Dwarf_Die *function, GString *text, struct wp_die_identity *identity)
{
	Dwarf_Die declaration = wp_die_declaration(function), scope;
	Dwarf_Off offset = dwarf_dieoffset(&declaration);
	const char *outer = NULL;

	if (!dwarf_diecu(&declaration, &scope, NULL, NULL))
		return;
	while (descend(&scope, offset) && dwarf_dieoffset(&scope) < offset) {
		if (dwarf_tag(&scope) == DW_TAG_subprogram)
			outer = dwarf_diename(&scope) ?: outer;
		if (!wp_die_is_scope(dwarf_tag(&scope)))
			continue;
		if (outer)
			g_string_append_printf(text, "%s::", outer);
		outer = NULL;
		append_scope(&scope, text, identity);
	}
}

static const char *linkage_name(Dwarf_Die *function)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(
		dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute)
			?: dwarf_attr_integrate(function, DW_AT_MIPS_linkage_name, &attribute));
}

/* Rust's older symbols call every closure "{{closure}}". Its entries number them, as in
 * main::{closure#1}::{async_block#0}, so those parts are put in, innermost first. */
static char *number_closures(const char *by_symbol, const char *by_entry)
{
	GString *text = g_string_new(by_symbol);
	g_auto(GStrv) parts = g_strsplit(by_entry, "::", -1);

	for (guint i = g_strv_length(parts); i-- > 0;) {
		const char *closure = g_strrstr(text->str, WP_RUST_CLOSURE);

		if (!closure || parts[i][0] != '{' || g_str_has_prefix(parts[i], "{impl"))
			continue;

		gssize start = closure - text->str;
		size_t length = strlen(WP_RUST_CLOSURE);

		if (closure[length] == '#')
			length += strcspn(closure + length, ":");
		g_string_erase(text, start, (gssize)length);
		g_string_insert(text, start, parts[i]);
	}
	return g_string_free(text, FALSE);
}

static char *find_name(Dwarf_Die *function, struct wp_die_identity *identity)
{
	const char *name = dwarf_diename(function), *symbol = linkage_name(function);
	bool mangled =
		symbol && (!name || g_str_has_prefix(symbol, "_Z") || g_str_has_prefix(symbol, "_R"));
	g_autofree char *by_symbol = mangled ? wp_source_name(symbol) : NULL;
	g_autoptr(GString) text = g_string_new(NULL);
	Dwarf_Die declaration = wp_die_declaration(function);

	if (!name)
		return g_steal_pointer(&by_symbol);
	if (language_of(&declaration) == DW_LANG_Go)
		return g_strndup(name, WP_MAX_NAME_BYTES);

	bool is_closure = by_symbol && name[0] == '{' && strstr(by_symbol, WP_RUST_CLOSURE);

	if (by_symbol ? is_closure || strstr(by_symbol, "{lambda") : !has_flat_names(&declaration))
		append_scopes(function, text, identity);
	if (is_closure)
		return number_closures(by_symbol, g_string_append_len(text, name, strcspn(name, "<"))->str);
	return by_symbol ? g_steal_pointer(&by_symbol)
	                 : wp_source_name(g_string_append(text, name)->str);
}

struct wp_die_identity *wp_die_identify(Dwarf_Die *function)
{
	struct wp_die_identity *identity = g_new0(struct wp_die_identity, 1);

	identity->name = find_name(function, identity);
	return identity;
}

void wp_die_identity_free(struct wp_die_identity *identity)
{
	g_free(identity->name);
	g_free(identity);
}

bool wp_die_outranks(Dwarf_Die *function, const char *by_symbol)
{
	return is_fortran(function) || strstr(by_symbol, WP_RUST_CLOSURE) ||
	       (strstr(by_symbol, "{lambda") &&
	        g_str_has_prefix(dwarf_diename(function) ?: "", "operator()"));
}
