#include "cli/spelling.h"

#include <fnmatch.h>
#include <glib.h>
#include <string.h>

#include "views/format/shorten.h"

/* A path has this before each word, so that a suffix of it is whole words. */
#define STEP '\n'

enum path_option {
	KEEP_ARGUMENTS = 1 << 0, /* of templates and generics */
	BY_TRAIT = 1 << 1,       /* a Rust method goes under its trait, and not under its type */
};

/* Just past the bracket that closes the one at `open`, or `end`. */
static const char *past_brackets(const char *open, const char *end)
{
	int depth = 0;

	for (const char *at = open; at < end; at++) {
		depth += !!strchr("<([{", *at) - (strchr(">)]}", *at) && (at == open || at[-1] != '-'));
		if (depth == 0)
			return at + 1;
	}
	return end;
}

/* The first `word` outside all brackets, or `end`. */
static const char *find_outside(const char *at, const char *end, const char *word)
{
	for (; at < end; at = strchr("<([{", *at) ? past_brackets(at, end) : at + 1)
		if (g_str_has_prefix(at, word))
			return at;
	return end;
}

static void start_word(GString *path)
{
	if (!path->len || path->str[path->len - 1] != STEP)
		g_string_append_c(path, STEP);
}

/* Narrows the text between Rust's brackets, "TYPE as TRAIT" or "impl TRAIT for TYPE", to one. */
static void choose_owner(const char **start, const char **end, bool by_trait)
{
	*start += g_str_has_prefix(*start, "impl ") ? strlen("impl ") : 0;

	const char *as = find_outside(*start, *end, " as ");
	const char *divide = as < *end ? as : find_outside(*start, *end, " for ");

	if (divide == *end)
		return;
	if (by_trait == (divide != as))
		*end = divide;
	else
		*start = strchr(divide + 1, ' ') + 1;
}

static void append_path(GString *path, const char *at, const char *end, unsigned options)
{
	while (at < end) {
		bool begins_word = path->str[path->len - 1] == STEP;
		const char *next = strchr("<([{", *at) ? past_brackets(at, end) : at + 1;
		const char *inner = at + 1, *inner_end = next - 1;

		if (begins_word && g_str_has_prefix(at, "operator") && !g_ascii_isalnum(at[8])) {
			next = at + MIN(strcspn(at, ":["), (size_t)(end - at));
			g_string_append_len(path, at, next - at);
		} else if (strchr(":./$", *at)) {
			start_word(path);
		} else if (g_str_has_prefix(at, "<locals>") || g_str_has_prefix(at, "(anonymous") ||
		           g_str_has_prefix(at, "[abi:") || strchr(" *&", *at)) {
			/* No author writes these. */
		} else if (next > inner && *at != '{' && !begins_word) {
			if (*at != '(' && options & KEEP_ARGUMENTS)
				g_string_append_len(path, at, next - at);
		} else if (next > inner && *at != '{' && next < end) { /* a receiver, or Rust's owner */
			choose_owner(&inner, &inner_end, options & BY_TRAIT);
			append_path(path, inner, inner_end, options);
		} else {
			g_string_append_len(path, at, next - at);
		}
		at = next;
	}
}

/* Rust's newer symbols have "::" before generic arguments. Only "<impl" starts an owner there. */
static char *without_turbofish(const char *name)
{
	GString *text = g_string_new(name);

	for (const char *at = text->str; (at = strstr(at, "::<")); at++)
		if (!g_str_has_prefix(at, "::<impl "))
			g_string_erase(text, at - text->str, 2);
	return g_string_free(text, FALSE);
}

static char *path_of(const char *scope, const char *name, unsigned options)
{
	g_autofree char *text = without_turbofish(name);
	const char *end = text + strlen(text), *space = find_outside(text, end, " ");
	bool has_result =
		space < end && !strstr(text, "operator ") && !g_str_has_suffix(text, " const");
	GString *path = g_string_new(NULL);

	start_word(path);
	g_string_append(path, scope);
	start_word(path);
	append_path(path, has_result ? space + 1 : text, end, options);
	if (g_str_has_suffix(path->str, "}\noperator()")) /* a lambda stands for its body */
		g_string_truncate(path, strrchr(path->str, STEP) - path->str);
	return g_string_free(path, FALSE);
}

/* The name by which a Python function's file is imported. */
static char *scope_of(const struct wp_call_function *function)
{
	bool is_python = g_str_has_suffix(function->module, ".py");

	return g_strndup(function->module, is_python ? strlen(function->module) - strlen(".py") : 0);
}

char *wp_spelling_path(const struct wp_call_function *function)
{
	return path_of("", function->name, 0);
}

/* The C library picks one of several versions for the CPU, such as __strlen_avx2 for strlen. It has
 * one set of them for memcpy and memmove. */
static bool is_version_of(const char *typed, const char *name)
{
	static const char *const kinds[] = {"sse",  "ssse", "avx",  "evex",  "erms",    "fma",
	                                    "simd", "sve",  "mops", "asimd", "generic", "a64fx"};
	bool copies = g_str_equal(typed, "memcpy") || g_str_equal(typed, "memmove");

	if (!g_str_has_prefix(name, "__"))
		return false;
	name += strlen(g_str_has_prefix(name, "__ieee754_") ? "__ieee754_" : "__");
	if (copies)
		typed = g_str_has_prefix(name, "memcpy") ? "memcpy" : "memmove";
	if (!g_str_has_prefix(name, typed) || name[strlen(typed)] != '_')
		return false;
	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
		if (g_str_has_prefix(name + strlen(typed) + 1, kinds[i]))
			return true;
	return false;
}

/* Fortran ignores case, and its symbols may end in an underscore. */
static char *folded(const char *path)
{
	return g_ascii_strdown(path, (gssize)strlen(path) - g_str_has_suffix(path, "_"));
}

static enum wp_closeness compare_paths(const char *typed, const struct wp_call_function *function)
{
	g_autofree char *wanted = path_of("", typed, KEEP_ARGUMENTS), *scope = scope_of(function);
	g_autofree char *own = wp_spelling_path(function);

	if (g_str_equal(wanted, own))
		return WP_BY_BARE_NAME;
	for (unsigned options = 0; options <= (KEEP_ARGUMENTS | BY_TRAIT); options++) {
		g_autofree char *path = path_of(scope, function->name, options);

		if (g_str_has_suffix(path, wanted))
			return WP_BY_LAST_SCOPES;
	}

	g_autofree char *plain_wanted = folded(wanted), *plain_own = folded(own);

	return g_str_has_suffix(plain_own, plain_wanted) ? WP_BY_OTHER_CASE : WP_NO_MATCH;
}

enum wp_closeness wp_spelling_compare(const char *typed, const struct wp_call_function *function)
{
	const char *name = function->name;
	g_autofree char *plain = wp_name_without_parameters(name), *bare = wp_name_bare(name);

	if (g_str_equal(typed, name) || g_str_equal(typed, plain) || is_version_of(typed, name))
		return WP_BY_NAME;
	if (g_str_equal(typed, bare))
		return WP_BY_BARE_NAME;

	/* In Go's "(*Grid)" and in C++'s "operator*", a star is no wildcard. */
	bool has_wildcard = strpbrk(typed, "*?") && !strstr(typed, "(*") && !strstr(typed, "operator");
	bool has_path = !has_wildcard && !function->unnamed && function->code != WP_CODE_MARKER;
	enum wp_closeness closeness = has_path ? compare_paths(typed, function) : WP_NO_MATCH;
	g_autofree char *scoped = g_strconcat("::", typed, NULL);

	if (g_str_has_suffix(name, scoped) || g_str_has_suffix(plain, scoped))
		return MAX(closeness, WP_BY_LAST_SCOPES);
	if (closeness || !strpbrk(typed, "*?"))
		return closeness;
	return fnmatch(typed, name, FNM_NOESCAPE) == 0 || fnmatch(typed, bare, FNM_NOESCAPE) == 0
	           ? WP_BY_WILDCARD
	           : WP_NO_MATCH;
}
