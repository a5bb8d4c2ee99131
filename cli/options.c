/* getopt_long() splits the words, since GLib's parser cannot read "-F99". Abbreviations are
 * refused: a later option would make them ambiguous. */
#include "cli/options.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "cli/help.h"
#include "cli/perf_hints.h"
#include "cli/suggest.h"

enum {
	OPERAND = 1,     /* what getopt_long() returns for one */
	FIRST_CODE = 256 /* and for the first option, if it has no letter */
};

struct parser {
	const char *command;
	GArray *options; /* struct wp_option */
	GArray *names;   /* struct option, in the same order */
	GString *letters;
};
typedef struct parser Parser;

static void parser_clear(struct parser *parser)
{
	g_array_unref(parser->options);
	g_array_unref(parser->names);
	g_string_free(parser->letters, TRUE);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Parser, parser_clear)

static void declare(struct parser *parser, const struct wp_option *option)
{
	for (; option && option->name; option++) {
		struct option name = {option->name, option->argument ? required_argument : no_argument,
		                      NULL, option->letter ?: FIRST_CODE + (int)parser->names->len};
		g_array_append_vals(parser->options, option, 1);
		g_array_append_val(parser->names, name);
		if (option->letter)
			g_string_append_printf(parser->letters, "%c%s", option->letter,
			                       option->argument ? ":" : "");
	}
}

static const struct wp_option *option_at(const struct parser *parser, unsigned index)
{
	return &g_array_index(parser->options, struct wp_option, index);
}

static const struct wp_option *find_by_code(const struct parser *parser, int code)
{
	for (unsigned i = 0; i < parser->names->len; i++)
		if (g_array_index(parser->names, struct option, i).val == code)
			return option_at(parser, i);
	return NULL;
}

static const struct wp_option *find_by_name(const struct parser *parser, const char *name)
{
	for (unsigned i = 0; i < parser->options->len; i++)
		if (strcmp(option_at(parser, i)->name, name) == 0)
			return option_at(parser, i);
	return NULL;
}

static bool reject_unknown(const struct parser *parser, const char *word, GError **error)
{
	const char *hint = wp_perf_hint_for_option(parser->command, word);
	if (hint)
		return wp_cli_reject(error, "%s has no option '%s'\n%s", parser->command, word, hint);

	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	for (unsigned i = 0; i < parser->options->len; i++)
		if (option_at(parser, i)->help)
			g_ptr_array_add(names, g_strconcat("--", option_at(parser, i)->name, NULL));
	g_autofree char *nearest = wp_suggest(word, names, 2);
	return wp_cli_reject(error, "%s has no option '%s'%s\nSee 'wallprof help %s'.", parser->command,
	                     word, nearest, parser->command);
}

static void append(char ***list, const char *value)
{
	unsigned length = *list ? g_strv_length(*list) : 0;
	*list = g_renew(char *, *list, length + 2);
	(*list)[length] = g_strdup(value);
	(*list)[length + 1] = NULL;
}

static bool store(const struct wp_option *option, const char *value, GError **error)
{
	g_autofree char *what = g_strconcat("--", option->name, NULL);
	if (option->echo) {
		g_autofree char *word = g_strconcat(what, value ? "=" : NULL, value, NULL);
		g_strv_builder_add(option->echo, word);
	}
	if (option->count)
		return wp_cli_parse_count(what, value, option->least, option->most, option->count, error);
	if (option->choice)
		return (*option->choice = wp_cli_parse_choice(what, value, option->choices, error)) >= 0;
	if (option->bytes)
		return wp_cli_parse_size(what, value, option->bytes, error);
	if (option->flag)
		*option->flag = true;
	else if (option->text)
		*option->text = value;
	else
		append(option->list, value);
	return true;
}

/* `code` is what getopt_long() made of `word`. */
static bool take(const struct parser *parser, int code, const char *word, GError **error)
{
	g_autofree char *name = g_strndup(word, strcspn(word, "="));
	bool is_long = name[1] == '-', failed = code == '?' || code == ':';
	const struct wp_option *option =
		is_long ? find_by_name(parser, name + 2) : find_by_code(parser, failed ? optopt : code);

	/* "-output" is not "-o utput". */
	if (!is_long && find_by_name(parser, name + 1))
		option = NULL;
	if (!option)
		return reject_unknown(parser, name, error);
	if (code == ':')
		return wp_cli_reject(error, "%s needs a value: --%s %s", name, option->name,
		                     option->argument);
	if (code == '?')
		return wp_cli_reject(error, "%s takes no value", name);
	return store(option, option->argument ? optarg : NULL, error);
}

/* Moves the operands to follow the command's name. */
static bool scan(const struct parser *parser, int *argc, char **argv, GError **error)
{
	int kept = 1;
	optind = 0;
	for (;;) {
		const char *word = argv[MAX(optind, 1)];
		int code = getopt_long(*argc, argv, parser->letters->str,
		                       (const struct option *)(void *)parser->names->data, NULL);
		if (code == -1)
			break;
		if (code == OPERAND)
			argv[kept++] = optarg;
		else if (!take(parser, code, word, error))
			return false;
	}
	while (optind < *argc)
		argv[kept++] = argv[optind++];
	argv[kept] = NULL;
	*argc = kept;
	return true;
}

void wp_cli_parse(const struct wp_cli_usage *usage, int *argc, char ***argv)
{
	bool help = false;
	g_auto(Parser) parser = {(*argv)[0], g_array_new(FALSE, FALSE, sizeof(struct wp_option)),
	                         g_array_new(TRUE, TRUE, sizeof(struct option)),
	                         g_string_new(usage->stop_at_operand ? "+:" : "-:")};
	declare(&parser, (const struct wp_option[]){{"help", 'h', NULL, "", .flag = &help}, {0}});
	declare(&parser, usage->options);
	declare(&parser, usage->common_options);
	declare(&parser, usage->filters);

	g_autoptr(GError) error = NULL;
	bool parsed = scan(&parser, argc, *argv, &error);
	if (help) {
		wp_cli_print_help(parser.command, usage);
		exit(WP_EXIT_OK);
	}
	if (!parsed)
		exit(wp_cli_fail(error));
	if (*argc > 1 && !usage->operands)
		exit(wp_cli_usage_error("%s takes no operand, but got '%s'%s", parser.command, (*argv)[1],
		                        usage->common_options ? "\nName a recording with -i FILE." : ""));
}
