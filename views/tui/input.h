/* The run that the terminal UI shows. */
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
