#include "collector/builds/ninja_lexer.h"

#include <string.h>

#define SIMPLE_NAME G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-"

/* The length of a "$" that continues the line, with the line's end; 0 if there is none. */
static size_t continuation(const char *at)
{
	return strncmp(at, "$\n", 2) == 0 ? 2 : strncmp(at, "$\r\n", 3) == 0 ? 3 : 0;
}

static void skip_spaces(const char **at)
{
	while (**at == ' ' || continuation(*at))
		*at += continuation(*at) ?: 1;
}

bool wp_ninja_next_line(const char **at)
{
	for (;;) {
		const char *first = *at + strspn(*at, " \r");

		if (*first != '#' && *first != '\n')
			return *first && first != *at;
		*at = strchrnul(first, '\n');
		*at += **at == '\n';
	}
}

bool wp_ninja_take(const char **at, const char *sign)
{
	if (strncmp(*at, sign, strlen(sign)) != 0)
		return false;
	*at += strlen(sign);
	skip_spaces(at);
	return true;
}

static char *take_text(const char **at, size_t length)
{
	char *text = length ? g_strndup(*at, length) : NULL;

	*at += length;
	skip_spaces(at);
	return text;
}

char *wp_ninja_name(const char **at)
{
	skip_spaces(at);
	return take_text(at, strspn(*at, SIMPLE_NAME "."));
}

/* The length of the text before the first of `ends` that no "$" escapes. */
static size_t length_before(const char *text, const char *ends)
{
	const char *at = text;

	while (!strchr(ends, *at)) {
		if (continuation(at)) {
			at += continuation(at);
			at += strspn(at, " ");
		} else {
			at += *at == '$' && at[1] ? 2 : 1;
		}
	}
	return at - text;
}

char *wp_ninja_path(const char **at)
{
	return take_text(at, length_before(*at, " :|\r\n"));
}

char *wp_ninja_value(const char **at)
{
	return take_text(at, length_before(*at, "\r\n")) ?: g_strdup("");
}

void wp_ninja_expand(const char *text, wp_ninja_lookup *lookup, void *context, GString *out)
{
	while (*text) {
		size_t plain = strcspn(text, "$");

		g_string_append_len(out, text, (gssize)plain);
		text += plain;
		if (!*text || !text[1])
			return;
		if (continuation(text)) {
			text += continuation(text);
			text += strspn(text, " ");
			continue;
		}
		bool braced = text[1] == '{';
		const char *start = text + 1 + braced;
		size_t length = strspn(start, braced ? SIMPLE_NAME "." : SIMPLE_NAME);
		if (!length) {
			g_string_append_c(out, text[1] == '^' ? '\n' : text[1]);
			text += 2;
			continue;
		}
		g_autofree char *name = g_strndup(start, length);
		lookup(context, name, out);
		text = start + length + (braced && start[length] == '}');
	}
}
