/* How a command describes its options and operands, for the parser and for --help. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* A table of these ends with one that has no name. */
struct wp_option {
	const char *name;
	char letter;          /* or 0 */
	const char *argument; /* its name in the help, such as "FILE"; NULL for a flag */
	const char *help;     /* NULL hides the option */

	/* Where the value goes: one of these. It is left alone if the option is not given. */
	bool *flag;
	const char **text; /* points into argv */
	char ***list;      /* of each value given; the caller frees it with g_strfreev() */
	uint32_t *count;   /* from `least` to `most` */
	int *choice;       /* an index into `choices` */
	uint64_t *bytes;

	uint32_t least, most;
	const char *const *choices;
	GStrvBuilder *echo; /* if set, gets each use of the option as one word */
};

struct wp_cli_usage {
	const char *operands;    /* after "[OPTION...]"; NULL if the command takes none */
	const char *description; /* a paragraph, which is wrapped */
	const char *examples;    /* whole command lines, joined by newlines */
	const struct wp_option *options;
	bool stop_at_operand; /* options end at the first operand, which starts another command */

	/* For cli/session.h, which fills in the two tables. */
	const struct wp_option *common_options, *filters;
	bool whole_run; /* the command takes no filters */
	bool no_json;
	bool accepts_empty; /* answers even for a file that was cut before its first event */
	bool reads_part;    /* --time spares it the rest of a large recording; adds --read-all */
	bool takes_study;   /* adds --study */
	bool shows_source;  /* adds --source */
	const char *rows;   /* adds --limit, and says what it counts: "locks" */
	uint32_t default_limit;
};
