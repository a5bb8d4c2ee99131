/* What every analysis command shares: its common options, the filters, and the loaded run.
 *
 *     g_autoptr(WpSession) session = wp_session_new(&usage, &argc, &argv);
 *     ...check the command's own options...
 *     if (!wp_session_load(session, &error))
 *         return wp_cli_fail(error);
 *     if (session->json) {
 *         struct wp_json json = wp_session_begin_json(session);
 *         ...
 *         wp_json_end(&json);
 *     } else {
 *         wp_session_print_notes(session);
 *         ...print to &session->term...
 *     }
 */
#pragma once

#include "analysis/profile/profile.h"
#include "cli/options.h"
#include "cli/progress.h"
#include "views/format/json.h"
#include "views/format/term.h"

struct wp_session {
	const char *input; /* the recording's path */
	bool json;
	uint32_t limit; /* rows to show; UINT32_MAX for all */
	char **source_dirs;
	struct wp_term term; /* standard output */

	/* Set by wp_session_load(). */
	struct wp_run *run;
	struct wp_path *path;
	struct wp_filter filter;
	char *selection; /* the filters as they were given, or NULL if there are none */
	struct wp_inflated_run *inflated; /* for --study, or NULL: see analysis/scale/inflated_run.h */

	struct wp_session_private *private;
};
typedef struct wp_session WpSession;

/* wp_cli_parse(), with the common options and the filters added to the command's own. */
struct wp_session *wp_session_new(const struct wp_cli_usage *usage, int *argc, char ***argv);
/* An unloaded session with the same options, for another recording. It borrows `input`. */
struct wp_session *wp_session_new_like(const struct wp_session *session, const char *input);
void wp_session_free(struct wp_session *session);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpSession, wp_session_free)

/* Leaves the progress line going for the command's own work, until its output begins. */
bool wp_session_load(struct wp_session *session, GError **error);

/* For the commands that a view suggests: the path, or NULL if it is the default. */
const char *wp_session_input_to_name(const struct wp_session *session);

/* Opens the JSON on standard output, with "wall_ns", "caveats" and "filters". */
struct wp_json wp_session_begin_json(const struct wp_session *session);
/* Prints the caveats and the filters, if any, and then a blank line. */
void wp_session_print_notes(const struct wp_session *session);
/* The caveats as warnings on standard error, for a command whose output is not text. */
void wp_session_warn(const struct wp_session *session);

/* For a command that loads recordings without a session. Each list may be NULL. */
bool wp_cli_check_directories(const char *option, char **paths, GError **error);
/* The user's own table of runtimes, if there is one, and then those given. For g_strfreev(). */
char **wp_cli_runtime_files(char **given);
