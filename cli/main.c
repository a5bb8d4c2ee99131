/* Finds the subcommand and runs it. */
#include <errno.h>
#include <locale.h>
#include <nss.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/messages.h"
#include "cli/out_of_memory.h"
#include "cli/perf_hints.h"
#include "cli/progress.h"
#include "cli/suggest.h"
#include "views/format/term.h"

/* The linker marks the ends of the section that WP_CLI_COMMAND fills. */
extern const struct wp_cli_command *const first_command[] __asm__("__start_wp_commands")
	__attribute__((weak));
extern const struct wp_cli_command *const end_of_commands[] __asm__("__stop_wp_commands")
	__attribute__((weak));

static int by_order(const void *a, const void *b)
{
	return (*(const struct wp_cli_command *const *)a)->order -
	       (*(const struct wp_cli_command *const *)b)->order;
}

/* The commands that have a summary, in order. */
static GPtrArray *listed_commands(void)
{
	GPtrArray *commands = g_ptr_array_new();
	for (const struct wp_cli_command *const *at = first_command; at < end_of_commands; at++)
		if ((*at)->summary)
			g_ptr_array_add(commands, (void *)*at);
	g_ptr_array_sort(commands, by_order);
	return commands;
}

static void print_usage(FILE *out)
{
	struct wp_term term = wp_term_for(out);
	wp_term_print(&term, WP_BOLD, "Usage:");
	fputs(" wallprof COMMAND [OPTION...]\n\n"
	      "Finds what sets the wall-clock time of a parallel program, and what a change\n"
	      "would gain.\n",
	      out);
	wp_term_print(&term, WP_BOLD, "\nCommands:\n");
	g_autoptr(GPtrArray) commands = listed_commands();
	for (unsigned i = 0; i < commands->len; i++) {
		const struct wp_cli_command *command = commands->pdata[i];
		fprintf(out, "  %-15s%s\n", command->name, command->summary);
	}
	wp_term_print(&term, WP_BOLD, "\nExamples:\n");
	fputs("  wallprof record --sudo -- ./app input.dat\n"
#ifndef WP_RECORD_ONLY
	      "  wallprof bottlenecks\n"
#endif
	      "\n'wallprof help COMMAND' lists a command's options, and 'wallprof --version'\n"
	      "prints the version.\n",
	      out);
}

static int run_command(int argc, char **argv)
{
	for (const struct wp_cli_command *const *at = first_command; at < end_of_commands; at++)
		if (strcmp(argv[0], (*at)->name) == 0) {
			wp_catch_out_of_memory(argv[0]);
			int status = (*at)->run(argc, argv);
			wp_progress_end();
			return status;
		}

	if (wp_perf_hint_for_command(argv[0]))
		return wp_cli_usage_error("'%s' is not a command\n%s", argv[0],
		                          wp_perf_hint_for_command(argv[0]));
	g_autoptr(GPtrArray) names = listed_commands();
	for (unsigned i = 0; i < names->len; i++)
		names->pdata[i] = (char *)((const struct wp_cli_command *)names->pdata[i])->name;
	g_ptr_array_add(names, "help");
	g_ptr_array_add(names, "--help");
	g_ptr_array_add(names, "--version");
	g_autofree char *suggestion = wp_suggest(argv[0], names, 2);
	return wp_cli_usage_error("'%s' is not a command%s\nSee 'wallprof --help'.", argv[0],
	                          suggestion);
}

/* Output that was lost must not pass for success. */
static void check_output(void)
{
	errno = 0;
	if (fflush(stdout) != 0 || ferror(stdout))
		_exit(wp_cli_error("cannot write to standard output: %s", g_strerror(errno ?: EIO)));
}

static bool asks_for_help(const char *word)
{
	return g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, word);
}

int main(int argc, char **argv)
{
	setlocale(LC_CTYPE, "");
	atexit(check_output);
	if (argc < 2) {
		print_usage(stderr);
		return WP_EXIT_USAGE;
	}
	if (g_strv_contains((const char *[]){"--version", "-V", "-v", "version", NULL}, argv[1])) {
		puts("wallprof " WP_VERSION);
		return WP_EXIT_OK;
	}
#ifdef WP_RECORD_ONLY
	/* A static program crashes in the name service plug-ins of another glibc. */
	__nss_configure_lookup("passwd", "files");
	__nss_configure_lookup("group", "files");
	__nss_configure_lookup("initgroups", "files");
	if (!asks_for_help(argv[1]) &&
	    !g_strv_contains((const char *[]){"record", "ctl", "doctor", NULL}, argv[1])) {
		argv[0] = "record";
		return run_command(argc, argv);
	}
#endif
	if (!asks_for_help(argv[1]))
		return run_command(argc - 1, argv + 1);
	if (argc > 2 && !asks_for_help(argv[2]))
		return run_command(2, (char *[]){argv[2], "--help", NULL});
	print_usage(stdout);
	return WP_EXIT_OK;
}
