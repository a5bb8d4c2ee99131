#include "cli/messages.h"

#include "cli/progress.h"
#include "views/format/term.h"

static void complain(enum wp_style style, const char *label, const char *message)
{
	struct wp_term term = wp_term_for(stderr);
	g_auto(GStrv) lines = g_strsplit(message, "\n", -1);
	wp_progress_end();
	fflush(stdout);
	wp_term_print(&term, style, "%s", label);
	for (char **line = lines; *line; line++)
		wp_term_print(&term, WP_PLAIN, "%s%s\n", line == lines ? " " : "  ", *line);
}

#define FORMATTED(format)                                 \
	({                                                    \
		va_list arguments;                                \
		va_start(arguments, format);                      \
		char *text = g_strdup_vprintf(format, arguments); \
		va_end(arguments);                                \
		text;                                             \
	})

int wp_cli_error(const char *format, ...)
{
	g_autofree char *message = FORMATTED(format);
	complain(WP_BAD, "wallprof:", message);
	return WP_EXIT_FAILURE;
}

int wp_cli_usage_error(const char *format, ...)
{
	g_autofree char *message = FORMATTED(format);
	complain(WP_BAD, "wallprof:", message);
	return WP_EXIT_USAGE;
}

void wp_cli_warning(const char *format, ...)
{
	g_autofree char *message = FORMATTED(format);
	complain(WP_WARNING, "wallprof: warning:", message);
}

void wp_cli_notice(const char *message)
{
	complain(WP_BOLD, "wallprof:", message);
}

int wp_cli_fail(const GError *error)
{
	complain(WP_BAD, "wallprof:", error->message);
	return error->domain == WP_CLI_USAGE_ERROR ? WP_EXIT_USAGE : WP_EXIT_FAILURE;
}

bool wp_cli_reject(GError **error, const char *format, ...)
{
	g_autofree char *message = FORMATTED(format);
	g_set_error_literal(error, WP_CLI_USAGE_ERROR, 0, message);
	return false;
}
