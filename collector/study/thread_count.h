/* How a command is told its number of threads: by {threads} among its arguments, and by the
 * variables that OpenMP, BLAS libraries and language runtimes read. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define WP_THREADS_PLACEHOLDER "{threads}"

/* `text` with each placeholder replaced, for g_free(). */
char *wp_fill_in_threads(const char *text, uint32_t threads);

/* Whether the placeholder is the number of ranks of an MPI launcher. Each rank then gets one
 * thread, or N ranks of a hybrid program would start N times N. */
bool wp_counts_ranks(char *const *command);

/* The environment of this process with those variables set, for g_strfreev(). */
char **wp_environment_for_threads(uint32_t threads);
