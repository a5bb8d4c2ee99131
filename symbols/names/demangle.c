#include "symbols/names/demangle.h"

#include <glib.h>
#include <libiberty/demangle.h>
#include <setjmp.h>
#include <stdbool.h>
#include <string.h>

/* The demangler takes stack in proportion to a symbol's length. */
#define MAX_MANGLED_BYTES 8192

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

static bool demangle_fortran(const char *symbol, GString *text)
{
	const char *mark = strstr(symbol, "_MOD_");

	if (!g_str_has_prefix(symbol, "__") || !mark || mark <= symbol + 2)
		return false;
	g_string_printf(text, "%.*s::%s", (int)(mark - symbol - 2), symbol + 2, mark + strlen("_MOD_"));
	return true;
}

/* The length of the clone's suffix that starts at `dot`, with its number; or 0. */
static size_t clone_suffix(const char *dot)
{
	static const char *const words[] = {".cold",        ".constprop", ".isra",
	                                    ".part",        ".lto_priv",  ".__uniq",
	                                    ".specialized", ".llvm",      ".localalias"};

	for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
		if (!g_str_has_prefix(dot, words[i]))
			continue;

		const char *end = dot + strlen(words[i]);

		if (end[0] == '.' && g_ascii_isxdigit(end[1]) && !g_ascii_islower(end[1]))
			end += 1 + strspn(end + 1, "0123456789ABCDEF");
		if (*end == '\0' || *end == '.')
			return end - dot;
	}
	return 0;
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
	if (plain[0] != '_' || (!demangle(plain, text) && !demangle_fortran(plain, text)))
		g_string_assign(text, plain);
	if (text->len > WP_MAX_NAME_BYTES)
		g_string_append(g_string_truncate(text, WP_MAX_NAME_BYTES - 3), "...");
	g_string_append(text, suffix);
	return g_string_free(text, FALSE);
}
