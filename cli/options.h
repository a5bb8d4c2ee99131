/* Parsing a command's options. Independent of analysis/. */
#pragma once

#include "cli/usage.h"
#include "cli/values.h"

#define WP_DEFAULT_RECORDING "wallprof.data"

/* Parses the options, and leaves the command's name and the operands in a NULL-ended argv, without
 * "--". Exits after --help, and with WP_EXIT_USAGE after a mistake. */
void wp_cli_parse(const struct wp_cli_usage *usage, int *argc, char ***argv);
