/* A command's --help. */
#pragma once

#include "cli/usage.h"

void wp_cli_print_help(const char *command, const struct wp_cli_usage *usage);
