#include "views/format/shorten.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

/* Deeper brackets go all at once, which bounds the number of steps. */
enum {
	MAX_KEPT_DEPTH = 4
};

static bool starts(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Skips one character, or a token whose angle brackets open and close nothing. */
static const char *next_token(const char *at)
{
	if (starts(at, "operator")) {
		at += strlen("operator");
		return at + (starts(at, "()") ? 2 : *at == ' ' ? 1 : strspn(at, "<>=-"));
	}
	if (starts(at, "(anonymous namespace)"))
		return strchr(at, ')') + 1;
	return at + (starts(at, "->") ? 2 : 1);
}

/* Replaces the contents of each pair of `brackets` at `level`, counted from 1. A pair that opens
 * the name is Rust's "<Type as Trait>", which says too much to lose. */
static char *fold(const char *name, const char *brackets, int level, const char *mark)
{
	GString *out = g_string_new(NULL);
	const char *copied = name, *opened = NULL;
	int depth = 0;
	for (const char *at = next_token(name); *at; at = next_token(at)) {
		if (starts(at, "(anonymous"))
			continue;
		if (*at == brackets[0] && ++depth == level)
			opened = at + 1;
		if (*at == brackets[1] && depth > 0 && depth-- == level &&
		    g_utf8_strlen(opened, at - opened) > g_utf8_strlen(mark, -1)) {
			g_string_append_len(out, copied, opened - copied);
			g_string_append(out, mark);
			copied = at;
		}
	}
	g_string_append(out, copied);
	return g_string_free(out, copied == name);
}

/* The first `separator` outside all brackets, and before the parameters. */
static const char *find_outer(const char *name, const char *separator)
{
	int depth = 0;
	for (const char *at = name; *at; at = next_token(at)) {
		if (depth == 0 && starts(at, separator))
			return at;
		if (*at == '(' && depth == 0 && *separator == ' ')
			return NULL;
		if (!starts(at, "(anonymous"))
			depth += !!strchr("<({[", *at) - !!strchr(">)}]", *at);
	}
	return NULL;
}

static char *drop_scope(const char *name, const char *mark)
{
	size_t least = g_utf8_strlen(mark, -1);
	for (const char *at = name; (at = find_outer(at, "::")); at += 2)
		if ((size_t)g_utf8_strlen(name, at - name) > least)
			return g_strconcat(mark, at, NULL);
	const char *first = find_outer(name, "::");
	return first ? g_strdup(first + 2) : NULL;
}

char *wp_shorten(const char *name, const char *mark)
{
	if (!*name)
		return NULL;
	char *shorter = NULL;
	for (int level = MAX_KEPT_DEPTH; level > 0 && !shorter; level--)
		shorter = fold(name, "<>", level, mark);
	if (!shorter)
		shorter = fold(name, "()", 1, mark);
	if (shorter)
		return shorter;
	const char *space = strchr(name, '<') ? find_outer(name, " ") : NULL;
	if (space && strchr(space, '('))
		return g_strdup(space + 1);
	return drop_scope(name, mark);
}

static char *strip(const char *name, const char *brackets)
{
	GString *out = g_string_new(NULL);
	int depth = 0;
	for (const char *at = name, *next; *at; at = next) {
		next = next_token(at);
		if (*at == brackets[0] && at > name && next == at + 1)
			depth++;
		else if (*at == brackets[1] && depth > 0)
			depth--;
		else if (depth == 0)
			g_string_append_len(out, at, next - at);
	}
	return g_string_free(out, FALSE);
}

char *wp_name_without_parameters(const char *name)
{
	static const char *const tails[] = {" [clone ",   ".isra.", ".constprop.", ".part.",
	                                    ".lto_priv.", ".llvm.", ".cold"};
	char *plain = strip(name, "()");
	for (size_t i = 0; i < G_N_ELEMENTS(tails); i++) {
		char *tail = strstr(plain, tails[i]);
		if (tail)
			*tail = '\0';
	}
	if (g_str_has_suffix(plain, " const"))
		*strrchr(plain, ' ') = '\0';
	return plain;
}

char *wp_name_bare(const char *name)
{
	g_autofree char *plain = wp_name_without_parameters(name);
	const char *space = strchr(plain, '<') ? find_outer(plain, " ") : NULL;
	return strip(space ? space + 1 : plain, "<>");
}
