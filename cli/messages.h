/* Telling the user what went wrong. A message is the cause, and then, after a newline, the remedy.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "cli/command.h"

/* Errors in this domain are mistakes on the command line. */
#define WP_CLI_USAGE_ERROR g_quark_from_static_string("wp-cli-usage-error")
/* Sets such an error, and returns false. */
bool wp_cli_reject(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Each ends the progress line and prints "wallprof: ..." on standard error, made safe for a
 * terminal. Those with a result return the exit status that fits. */
int wp_cli_error(const char *format, ...) G_GNUC_PRINTF(1, 2);
int wp_cli_usage_error(const char *format, ...) G_GNUC_PRINTF(1, 2);
int wp_cli_fail(const GError *error);
void wp_cli_warning(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* News that is no fault of the command line, such as how a recording went. */
void wp_cli_notice(const char *message);
