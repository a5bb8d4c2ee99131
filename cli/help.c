#include "cli/help.h"

#include "views/format/term.h"

enum {
	WIDEST = 80,
	NARROWEST_WITH_COLUMNS = 60,
	INDENT = 27,
	NARROW_INDENT = 8
};

static void print_options(const struct wp_term *term, const char *title,
                          const struct wp_option *option)
{
	if (!option || !option->name)
		return;
	int indent = term->width < NARROWEST_WITH_COLUMNS ? NARROW_INDENT : INDENT;
	wp_term_print(term, WP_BOLD, "\n%s:\n", title);
	for (; option->name; option++) {
		if (!option->help)
			continue;
		int column = option->letter ? printf("  -%c, ", option->letter) : printf("      ");
		column += printf("--%s", option->name);
		if (option->argument)
			column += printf(" %s", option->argument);
		if (column + 2 > indent) {
			putchar('\n');
			column = 0;
		}
		g_auto(GStrv) lines = wp_term_wrap(term, option->help, term->width - indent);
		for (char **line = lines; *line; line++, column = 0)
			printf("%*s%s\n", indent - column, "", *line);
	}
}

void wp_cli_print_help(const char *command, const struct wp_cli_usage *usage)
{
	struct wp_term term = wp_term_for(stdout);
	term.width = MIN(term.width ?: WIDEST, WIDEST);
	wp_term_print(&term, WP_BOLD, "Usage:");
	printf(" wallprof %s [OPTION...]%s%s\n\n", command, usage->operands ? " " : "",
	       usage->operands ?: "");
	wp_term_paragraph(&term, WP_PLAIN, 0, "%s", usage->description);
	print_options(&term, "Options", usage->options);
	print_options(&term, "Common options", usage->common_options);
	print_options(&term, "Filters", usage->filters);
	wp_term_print(&term, WP_BOLD, "\nExamples:\n");
	g_auto(GStrv) examples = g_strsplit(usage->examples, "\n", -1);
	for (char **example = examples; *example; example++)
		printf("  %s\n", *example);
}
