/* The helper: a process that runs a service as root, for a recorder that has only a user's rights.
 *
 * Root opens nothing by a name that the user chose, except to read it with the user's rights: the
 * output comes as a descriptor. The helper has its own session, away from the terminal and its
 * signals, and if the recorder dies it finishes the recording and exits.
 */
#pragma once

#include "collector/launch/invoker.h"
#include "collector/launch/service.h"
#include "collector/launch/signals.h"

/* The hidden options of `record` that lead to wp_helper_main(). With the first, the helper records
 * only the user's own processes, and with the second `all`. They differ so that sudo's rules can.
 */
#define WP_HELPER_OPTION "serve"
#define WP_HELPER_OPTION_ALL "serve-all"
/* Their value. The socket's name comes on standard input, so that a rule needs no wildcard: older
 * versions of sudo-rs have none. sudo's `--serve=*` matches that command line too. */
#define WP_HELPER_VALUE "socket"

/* Both return a socket for wp_helper_open(), or -1. The first is for a process that is root and
 * has no threads yet, and reads files as `user`. The second may ask for a password. */
int wp_helper_fork(const struct wp_invoker *user, GError **error);
int wp_helper_sudo(bool all, const struct wp_signals *signals, GError **error);

/* As wp_service_new(). The socket then takes wp_service_call(). */
bool wp_helper_open(int socket_fd, int output_fd, const struct wp_collector_options *options,
                    GError **error);

/* What sudo runs. It leaves the helper in the background and returns at once, because a sudo that
 * stayed would take the terminal's input away from the command. */
bool wp_helper_main(bool all, GError **error);
