/* `record --hooks`: finds the hooks' library, and starts the command with it. */
#pragma once

#include <glib.h>

#include "lib/hooks/preload.h"

enum wp_hooks_mode {
	WP_HOOKS_AUTO, /* wherever they can load */
	WP_HOOKS_ON,   /* the same, but it is an error if they cannot load into the command */
	WP_HOOKS_OFF,
	WP_HOOKS_MODE_COUNT
};

/* By enum wp_hooks_mode, and NULL-ended. */
extern const char *const wp_hooks_mode_names[];

/* Fills in `preload` for `command`, which is a name as execvp() takes it. Where there will be no
 * hooks, it fails only for WP_HOOKS_ON. Call it before any thread is started. */
bool wp_hooks_prepare(struct wp_preload *preload, enum wp_hooks_mode mode, const char *command,
                      GError **error);

/* execvp(), with the hooks if the command can take them. */
void wp_hooks_exec(const struct wp_preload *preload, char *const *command);
