#include "symbols/names/demangle.h"

#include <glib.h>
#include <libiberty/demangle.h>
#include <setjmp.h>
#include <stdbool.h>
#include <string.h>

/* The demangler takes stack in proportion to a symbol's length. */
#define MAX_MANGLED_BYTES 8192
#define LOWER_CASE_NAME "abcdefghijklmnopqrstuvwxyz0123456789_"

struct output {
	GString *text;
	jmp_buf full;
};

/* Back-references let a short symbol expand without bound. The demanglers that call back allocate
 * nothing, so they can be left at any point. */
static void append(const char *piece, size_t size, void *data)
{
	struct output *output = data;

	g_string_append_len(output->text, piece, (gssize)size);
	if (output->text->len > WP_MAX_NAME_BYTES)
		longjmp(output->full, 1);
}

/* Rust goes first: its older symbols are valid C++ too, with a hash as their last part. */
static bool demangle(const char *symbol, GString *text)
{
	struct output output = {.text = text};

	if (strlen(symbol) > MAX_MANGLED_BYTES)
		return false;
	if (setjmp(output.full) || rust_demangle_callback(symbol, DMGL_NO_OPTS, append, &output))
		return true;
	g_string_truncate(text, 0);
	return cplus_demangle_v3_callback(symbol, DMGL_NO_RECURSE_LIMIT, append, &output);
}

/* The hash is the last part of an older symbol: "17h", 16 digits and "E". */
static void mark_rust_closure(const char *symbol, GString *text)
{
	static const char *const standard[] = {"std::", "core::", "alloc::"};
	const size_t tail = 17, shown = 4;

	if (!g_str_has_suffix(text->str, WP_RUST_CLOSURE) || strlen(symbol) < tail)
		return;
	for (size_t i = 0; i < G_N_ELEMENTS(standard); i++)
		if (g_str_has_prefix(text->str + (text->str[0] == '<'), standard[i]))
			return;
	g_string_append_c(text, '#');
	g_string_append_len(text, symbol + strlen(symbol) - tail, (gssize)shown);
}

/* gfortran's __MODULE_MOD_NAME. */
static bool demangle_gfortran(const char *symbol, GString *text)
{
	const char *mark = strstr(symbol, "_MOD_");

	if (!g_str_has_prefix(symbol, "__") || !mark || mark <= symbol + 2)
		return false;
	g_string_printf(text, "%.*s::%s", (int)(mark - symbol - 2), symbol + 2, mark + strlen("_MOD_"));
	return true;
}

/* Flang's _Q and names in lower case, each behind a letter: Module, Submodule, Function that holds
 * the rest, Procedure. */
static bool demangle_flang(const char *symbol, GString *text)
{
	if (!g_str_has_prefix(symbol, "_Q") || !strchr(symbol, 'P'))
		return false;
	g_string_truncate(text, 0);
	for (const char *at = symbol + 2; *at;) {
		size_t length = strspn(at + 1, LOWER_CASE_NAME);

		if (!strchr("MSFP", *at))
			return false;
		if (length)
			g_string_append_printf(text, "%s%.*s", text->len ? "::" : "", (int)length, at + 1);
		at += 1 + length;
	}
	return text->len > 0;
}

/* The length of the suffix at `dot` of one of target_clones' versions of a function; or 0. */
static size_t version_suffix(const char *dot)
{
	static const char *const families[] = {".arch_", ".avx", ".sse", ".ssse", ".fma", ".bmi"};
	size_t length = 1 + strcspn(dot + 1, ".");

	for (size_t i = 0; i < G_N_ELEMENTS(families); i++) {
		size_t stem = strlen(families[i]);

		if (g_str_has_prefix(dot, families[i]) &&
		    (stem == length || dot[stem - 1] == '_' || g_ascii_isdigit(dot[stem])))
			return length + (dot[length] && g_ascii_isdigit(dot[length + 1])
			                     ? 1 + strspn(dot + length + 1, "0123456789.")
			                     : 0);
	}
	return 0;
}

/* The length of the clone's suffix that starts at `dot`, with its number; or 0. */
static size_t clone_suffix(const char *dot)
{
	static const char *const words[] = {
		".cold", ".constprop",  ".isra",    ".part",     ".lto_priv", ".__uniq", ".specialized",
		".llvm", ".localalias", ".default", ".resolver", ".ifunc",    ".popcnt"};

	for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
		if (!g_str_has_prefix(dot, words[i]))
			continue;

		const char *end = dot + strlen(words[i]);

		if (end[0] == '.' && g_ascii_isxdigit(end[1]) && !g_ascii_islower(end[1]))
			end += 1 + strspn(end + 1, "0123456789ABCDEF");
		if (*end == '\0' || *end == '.')
			return end - dot;
	}
	return version_suffix(dot);
}

static void drop_clone_suffixes(char *symbol)
{
	for (char *dot = *symbol ? strchr(symbol + 1, '.') : NULL; dot;) {
		size_t length = clone_suffix(dot);

		memmove(dot, dot + length, strlen(dot + length) + 1);
		dot = strchr(length ? dot : dot + 1, '.');
	}
}

char *wp_source_name(const char *symbol)
{
	/* glibc calls its own functions by such aliases. */
	if (g_str_has_prefix(symbol, "__GI_"))
		symbol += strlen("__GI_");

	g_autofree char *plain = g_strndup(symbol, strcspn(symbol, "@"));
	GString *text = g_string_new(NULL);

	drop_clone_suffixes(plain);

	char *outlined = strstr(plain, "._omp_");
	g_autofree char *suffix = g_strdup(outlined ?: "");

	if (outlined)
		*outlined = '\0';
	if (plain[0] != '_' ||
	    (!demangle(plain, text) && !demangle_gfortran(plain, text) && !demangle_flang(plain, text)))
		g_string_assign(text, plain);
	else
		mark_rust_closure(plain, text);
	if (text->len > WP_MAX_NAME_BYTES)
		g_string_append(g_string_truncate(text, WP_MAX_NAME_BYTES - 3), "...");
	g_string_append(text, suffix);
	return g_string_free(text, FALSE);
}

char *wp_fortran_source_name(const char *symbol)
{
	g_autofree char *name = wp_source_name(symbol);
	size_t length = g_ascii_islower(*name) ? strspn(name, LOWER_CASE_NAME) : 0;
	const char *rest = name + length;

	/* MPI's Fortran bindings are written in C, and known by their symbols. */
	if (!length || (*rest && *rest != '.') || g_str_has_prefix(name + (*name == 'p'), "mpi_"))
		return g_steal_pointer(&name);

	bool external = name[length - 1] == '_';
	const char *mark = external ? g_strstr_len(name, (gssize)length - 1, "_mp_") : NULL;

	if (*rest && g_ascii_isdigit(rest[1]))
		rest += 1 + strspn(rest + 1, "0123456789");

	GString *text = g_string_append(g_string_new_len(name, (gssize)length - external), rest);

	if (mark) /* Intel's MODULE_mp_NAME_ */
		g_string_replace(text, "_mp_", "::", 1);
	return g_string_free(text, FALSE);
}
