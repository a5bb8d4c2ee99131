#include "views/format/command_line.h"

#include <string.h>

enum worth {
	NOISE,
	WORD,
	FILE_NAME,
	OUTPUT_FILE, /* only for wp_command_title() */
	SOURCE_FILE
};

static const char *base_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash && slash[1] ? slash + 1 : path;
}

static enum worth worth_of(const char *argument)
{
	static const char *const sources[] = {".c",    ".cc",  ".cpp", ".cxx", ".cu",
	                                      ".f",    ".f90", ".F90", ".rs",  ".go",
	                                      ".java", ".py",  ".sh",  ".ts",  NULL};
	const char *base = base_name(argument), *extension = strrchr(base, '.');

	if (*argument == '-' || !*argument)
		return NOISE;
	if (!extension || extension == base || !g_ascii_isalpha(extension[1]) || strchr(argument, ' '))
		return WORD;
	if (g_strv_contains(sources, extension))
		return SOURCE_FILE;
	return g_str_has_prefix(argument, "/tmp/") || g_str_has_prefix(argument, "/usr/") ||
	               g_str_has_prefix(argument, "/lib")
	           ? WORD
	           : FILE_NAME;
}

char **wp_command_arguments(const struct wp_run *run, uint32_t command)
{
	const struct wp_command *started = &run->tables->commands[command];

	return g_strsplit(run->tables->strings[started->arguments ? started->arguments : started->path],
	                  (char[]){WP_ARGUMENT_SEPARATOR, 0}, -1);
}

/* Points `shown` at the form of each argument that fits. It keeps to the best kind of file that
 * there is, or else to the first arguments, since a stray word between two gaps only misleads. */
static void choose(char **arguments, const char **shown, int room)
{
	enum worth best = NOISE;

	for (size_t i = 1; arguments[i]; i++)
		best = MAX(best, worth_of(arguments[i]));
	for (size_t i = 1; best < FILE_NAME && arguments[i] && room > 0; i++) {
		room -= (int)strlen(arguments[i]) + 1;
		if (room >= 0 || *arguments[i] != '-')
			shown[i] = arguments[i];
	}
	for (size_t i = 1, chosen = 0; best >= FILE_NAME && arguments[i]; i++) {
		const char *text = arguments[i];

		if (worth_of(text) != best ||
		    (chosen && g_str_equal(base_name(text), base_name(arguments[chosen]))))
			continue;
		if ((int)strlen(text) + 3 > room)
			text = base_name(text);
		if (chosen && (int)strlen(text) + 3 > room)
			return;
		shown[chosen = i] = text;
		room -= (int)strlen(text) + 3;
	}
}

static char *shorten(const struct wp_term *term, const struct wp_run *run, uint32_t command,
                     int columns)
{
	g_autofree char *whole = wp_run_command_line(run, command);

	if (!*whole)
		return g_strdup("[unknown]");
	if ((int)strlen(whole) <= columns)
		return g_steal_pointer(&whole);

	g_auto(GStrv) arguments = wp_command_arguments(run, command);
	g_autofree const char **shown = g_new0(const char *, g_strv_length(arguments));
	GString *text = g_string_new(shown[0] = base_name(arguments[0]));
	choose(arguments, shown, columns - (int)text->len - 2);
	for (size_t i = 1; arguments[i]; i++)
		if (shown[i] || shown[i - 1])
			g_string_append_printf(text, " %s",
			                       shown[i] ? shown[i] : wp_term_glyph(term, "…", "..."));
	return g_string_free(text, FALSE);
}

char *wp_command_brief(const struct wp_term *term, const struct wp_run *run, uint32_t command,
                       int columns)
{
	uint32_t rank = run->tables->commands[command].rank;
	g_autofree char *prefix = rank ? g_strdup_printf("rank %u: ", rank - 1) : g_strdup("");
	g_autofree char *line = shorten(term, run, command, MAX(columns - (int)strlen(prefix), 1));

	return g_strconcat(prefix, line, NULL);
}

char *wp_command_title(const struct wp_term *term, const struct wp_run *run, uint32_t command,
                       int columns)
{
	g_auto(GStrv) arguments = wp_command_arguments(run, command);
	const char *file = NULL;
	enum worth best = WORD;

	for (size_t i = 1; arguments[0] && arguments[i]; i++) {
		enum worth worth = worth_of(arguments[i]);

		if (worth < OUTPUT_FILE && g_str_equal(arguments[i - 1], "-o"))
			worth = OUTPUT_FILE;
		if (worth > best) {
			best = worth;
			file = arguments[i];
		}
	}
	if (!file || run->tables->commands[command].rank)
		return wp_command_brief(term, run, command, columns);
	return g_strdup_printf("%s %s", base_name(arguments[0]), base_name(file));
}
