/* The terminal UI. */
#pragma once

#include "analysis/profile/profile.h"

/* All borrowed. */
struct wp_tui_input {
	const struct wp_run *run;
	const struct wp_path *path;
	const struct wp_filter *filter;
	const char *file;      /* for the commands that it suggests, or NULL if they need none */
	const char *selection; /* the filter in words, or NULL */
	char **source_dirs;    /* see struct wp_listing_options */
};

enum wp_tui_end {
	WP_TUI_FAILED,
	WP_TUI_DONE,
	/* The user left while other threads still read the input. Exit without freeing it. */
	WP_TUI_ABANDONED,
};

/* Takes over the terminal on standard output until the user quits. */
enum wp_tui_end wp_tui_run(const struct wp_tui_input *input, GError **error);
