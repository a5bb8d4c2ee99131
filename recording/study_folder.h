/* The folder of a scaling study: one command, recorded several times at each number of threads.
 *
 *     study.ini                     what is being studied
 *     threads-4.run-2.data          a run that succeeded
 *     threads-4.run-2.out, .err     what it printed, if anything
 *     threads-4.run-3.unfinished    the recording of a run that failed, or is still going
 *
 * A run counts once its recording has the name that ends in .data, so a study that is killed at any
 * moment can be resumed. The caller frees each returned string.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define WP_STUDY_RECORDING ".data"

/* Text is escaped as by g_strescape(), and is only compared and shown. */
typedef struct wp_study_manifest {
	char *command;  /* as it was typed, with {threads} */
	char *settings; /* all else that its runs must have in common */
	char *programs; /* the size and time of each executable that the command names */
	bool weak;
	bool finished; /* every run that was last asked for is there */
} WpStudyManifest;

void wp_study_manifest_clear(struct wp_study_manifest *manifest);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WpStudyManifest, wp_study_manifest_clear)

/* Returns false if the folder has none that can be read. */
bool wp_study_manifest_read(const char *folder, struct wp_study_manifest *manifest);
bool wp_study_manifest_write(const char *folder, const struct wp_study_manifest *manifest,
                             GError **error);

/* `run` counts from 1. */
char *wp_study_path(const char *folder, uint32_t threads, uint32_t run, const char *suffix);
/* The number of threads in a name that wp_study_path() made, or 0 for any other. */
uint32_t wp_study_threads_of(const char *path);

/* The paths of the folder's files that end in .data, sorted and NULL-ended, for g_strfreev(). */
char **wp_study_recordings(const char *folder, GError **error);
