/* A run in the formats of other tools, and as a web page.
 *
 * A writer fails only before its first byte. Write errors stay on the stream.
 */
#pragma once

#include <stdio.h>

#include "analysis/profile/profile.h"

#define WP_EXPORT_ERROR g_quark_from_static_string("wp-export-error")

enum wp_export_split {
	WP_EXPORT_WHOLE,
	WP_EXPORT_BY_THREAD,
	WP_EXPORT_BY_PROCESS
};

struct wp_export {
	const struct wp_run *run;
	const struct wp_path *path;
	const struct wp_filter *filter;
	const char *selection; /* the filter in the user's words, or NULL */
	enum wp_weight weight;
	enum wp_export_split split; /* folded */
	uint64_t max_bytes;         /* chrome and html */
	bool all_curves;            /* html: also where their replays take long */
	/* Gets a sentence (an owned string) for each kind of detail that the file had no room for. */
	GPtrArray *merged;
	/* Called now and then, with the share of a step that is done, or -1 if that is unknown. The
	 * calls may come from another thread, but one at a time. */
	void (*progress)(const char *activity, double done, void *context);
	void *context;
};

bool wp_export_chrome(const struct wp_export *export, FILE *out, GError **error);
bool wp_export_pprof(const struct wp_export *export, FILE *out, GError **error);
bool wp_export_folded(const struct wp_export *export, FILE *out, GError **error);
bool wp_export_html(const struct wp_export *export, FILE *out, GError **error);

/* For the writers. The caller frees what they make. */

/* The next frame outwards that the filter does not hide, or 0. */
uint32_t wp_export_caller(const struct wp_export *export, uint32_t node);
/* The recorded command line, or "". */
char *wp_export_title(const struct wp_run *run);
/* When the recording began, or NULL. */
GDateTime *wp_export_started(const struct wp_run *run);
/* "worker 1234". */
char *wp_export_thread_label(const struct wp_run *run, uint32_t thread);
/* The command line that the thread's process ran, cut if it is long; else the thread's name. */
char *wp_export_process_label(const struct wp_run *run, uint32_t thread);
/* Sets the error for a run that does not fit `max_bytes` at any grain, and returns false. */
bool wp_export_too_large(const struct wp_export *export, GError **error);
