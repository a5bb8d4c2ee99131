/* The command: forked early, and held just before its exec until the collector follows it.
 *
 * It is forked before the recorder changes anything about itself, so it has the descriptors,
 * limits, environment and signal dispositions that wallprof was started with.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

#include "collector/sources/hooks/inject.h"

/* The command could not be run. The codes are the exit statuses that a shell gives for that. */
#define WP_CHILD_ERROR (g_quark_from_static_string("wp-child-error"))

enum wp_child_error {
	WP_CHILD_ERROR_CANNOT_RUN = 126,
	WP_CHILD_ERROR_NOT_FOUND = 127,
};

typedef struct wp_child WpChild;

/* Forks, so call it before any thread is started. `command` is borrowed for the child's life. */
struct wp_child *wp_child_new(char *const *command, enum wp_hooks_mode hooks, GError **error);
pid_t wp_child_pid(const struct wp_child *child);

/* Lets it exec, and returns once that has worked or failed. */
bool wp_child_release(struct wp_child *child, GError **error);

/* Whether it has ended, and then with which wait status. Does not block. */
bool wp_child_ended(struct wp_child *child, int *wait_status);

/* A child that is still held ends without running the command. One that was released goes on. */
void wp_child_free(struct wp_child *child);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpChild, wp_child_free)
