/* Which processes of a file to import. */
#pragma once

#include <stdbool.h>

struct wp_import_options {
	/* NULL-ended pids or names, each taken with its descendants. With none, it takes the command
	 * that perf ran, and failing that every process. */
	const char *const *processes;
	bool all; /* every process, even if perf ran a command */
};
