/* The file that a recording goes to.
 *
 * It is at its path from the start, so `ctl` finds it there, and so does the user after a recorder
 * was killed. What was there is set aside: it becomes PATH.old once the command runs, and goes back
 * if that never happens. Pipes and devices are written as they are.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define WP_STANDARD_OUTPUT "-"

typedef struct wp_destination WpDestination;

/* Whether it is a directory, or ends in a slash. */
bool wp_destination_is_directory(const char *path);

/* Creates the file, with mode 0600. It follows symbolic links, and takes WP_STANDARD_OUTPUT. In a
 * directory, which is made if need be, the file is HOST.data, or HOST.2.data if that is busy. */
struct wp_destination *wp_destination_open(const char *path, GError **error);

int wp_destination_fd(const struct wp_destination *destination);
/* Where the recording can be read back from, or NULL if it goes to a pipe or a device. */
const char *wp_destination_path(const struct wp_destination *destination);

/* Keeps the new file. Even on failure the earlier one is safe, under the name that the error gives.
 */
bool wp_destination_commit(struct wp_destination *destination, GError **error);

/* Unless it was committed, leaves the path as it was before. The first takes a struct
 * wp_destination, and is for a signal handler. */
void wp_destination_abandon(const void *abandoned);
void wp_destination_free(struct wp_destination *destination);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpDestination, wp_destination_free)
