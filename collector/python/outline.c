#include "collector/python/outline.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"

#define MAX_FILE_BYTES (4 << 20)

struct wp_python_outlines {
	const struct wp_user *user;
	GHashTable *files; /* by path: a table of qualified names by line */
};

struct block {
	size_t indent;
	size_t prefix_length; /* of the qualified names around it */
};
WP_DEFINE_ARRAY(blocks, struct block)

struct wp_python_outlines *wp_python_outlines_new(const struct wp_user *user)
{
	struct wp_python_outlines *outlines = g_new(struct wp_python_outlines, 1);

	outlines->user = user;
	outlines->files =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_hash_table_unref);
	return outlines;
}

void wp_python_outlines_free(struct wp_python_outlines *outlines)
{
	g_hash_table_unref(outlines->files);
	g_free(outlines);
}

static const char *past_string(const char *at)
{
	size_t quotes = at[1] == at[0] && at[2] == at[0] ? 3 : 1;
	const char *end = at + quotes;

	while (*end && strncmp(end, at, quotes) != 0)
		end += end[0] == '\\' && end[1] ? 2 : 1;
	return *end ? end + quotes : end;
}

/* A statement goes on over the ends of lines in brackets, in strings and after a backslash. */
static const char *next_statement(const char *at)
{
	for (int depth = 0; *at && (*at != '\n' || depth > 0);) {
		depth += !!strchr("([{", *at) - !!strchr(")]}", *at);
		if (*at == '#')
			at += strcspn(at, "\n");
		else if (*at == '"' || *at == '\'')
			at = past_string(at);
		else
			at += *at == '\\' && at[1] ? 2 + (at[1] == '\r' && at[2]) : 1;
	}
	return *at ? at + 1 : at;
}

/* What follows `keyword` and its spaces, or NULL. */
static const char *after_keyword(const char *text, const char *keyword)
{
	size_t spaces = g_str_has_prefix(text, keyword) ? strspn(text + strlen(keyword), " \t") : 0;

	return spaces ? text + strlen(keyword) + spaces : NULL;
}

static void find_definitions(const char *text, GHashTable *names)
{
	g_auto(blocks) open = {0};
	g_autoptr(GString) prefix = g_string_new(NULL);
	uint32_t line = 1, first_line = 0;

	for (const char *at = text, *next; *at; at = next) {
		size_t indent = strspn(at, " \t");
		const char *start = after_keyword(at + indent, "async") ?: at + indent;
		const char *function = after_keyword(start, "def");
		const char *name = function ?: after_keyword(start, "class");

		while (!strchr("#\r\n", *start) && open.n && WP_LAST(open).indent >= indent)
			g_string_truncate(prefix, open.at[--open.n].prefix_length);
		if (*start == '@' && !first_line)
			first_line = line;
		if (name) {
			blocks_add(&open, (struct block){indent, prefix->len});
			g_string_append_len(prefix, name, (gssize)strcspn(name, " \t(:\n"));
			g_hash_table_insert(names, GUINT_TO_POINTER(first_line ?: line), g_strdup(prefix->str));
			g_string_append(prefix, function ? ".<locals>." : ".");
			first_line = 0;
		}
		for (next = next_statement(at); at < next; at++)
			line += *at == '\n';
	}
}

static GHashTable *read_outline(const struct wp_user *user, const char *path)
{
	GHashTable *names = g_hash_table_new_full(NULL, NULL, NULL, g_free);

	if (!g_path_is_absolute(path) || !wp_user_enter(user))
		return names;

	int fd = wp_open_regular(AT_FDCWD, path, 0);

	wp_user_leave(user);
	if (fd < 0)
		return names;

	g_autofree char *text = g_malloc(MAX_FILE_BYTES + 1);
	ssize_t size = read(fd, text, MAX_FILE_BYTES);

	close(fd);
	text[MAX(size, 0)] = '\0';
	find_definitions(text, names);
	return names;
}

const char *wp_python_qualified_name(struct wp_python_outlines *outlines, const char *file,
                                     const char *name, uint32_t line)
{
	GHashTable *names = g_hash_table_lookup(outlines->files, file);

	if (!names) {
		names = read_outline(outlines->user, file);
		g_hash_table_insert(outlines->files, g_strdup(file), names);
	}

	const char *qualified = g_hash_table_lookup(names, GUINT_TO_POINTER(line));
	const char *dot = qualified ? strrchr(qualified, '.') : NULL;

	return dot && g_str_equal(dot + 1, name) ? qualified : NULL;
}
