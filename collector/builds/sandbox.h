/* Runs a program that should only print, so that it cannot create, write or remove any file but
 * those in a temporary folder of its own. Landlock enforces that, from Linux 5.13 on. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "collector/builds/invocation.h"

bool wp_sandbox_available(void);

/* Returns what the program printed, whatever its exit status, or NULL if it could not start or ran
 * past `deadline_us` on the monotonic clock. Its standard output is a regular file. It runs with
 * the calling thread's effective ids as its only ones. Where there is no sandbox, it runs without.
 */
char *wp_sandbox_run(const struct wp_invocation *program, int64_t deadline_us);
