/* The filter options of every analysis command, and their meaning for one run. */
#pragma once

#include "analysis/profile/select.h"
#include "cli/options.h"

enum wp_filter_option {
	WP_FILTER_TIME,
	WP_FILTER_PHASE,
	WP_FILTER_THREAD,
	WP_FILTER_PROCESS,
	WP_FILTER_CPU,
	WP_FILTER_MODULE,
	WP_FILTER_FUNCTION,
	WP_FILTER_REGION,
	WP_FILTER_PARALLELISM,
	WP_FILTER_HIDE_MODULE,
	WP_FILTER_OPTION_COUNT
};

struct wp_filter_options {
	char **values[WP_FILTER_OPTION_COUNT]; /* each NULL, or NULL-ended */
};

/* Fills WP_FILTER_OPTION_COUNT entries, which parse into `options`. */
void wp_filter_options_declare(struct wp_filter_options *options, struct wp_option *entries);
/* As on a command line, or NULL if there are none. The caller frees it. */
char *wp_filter_options_describe(const struct wp_filter_options *options);

/* Has a new `reader` leave out what --time does not need, if the file has an index and the options
 * allow it. */
void wp_filter_options_narrow(const struct wp_filter_options *options, struct wp_reader *reader);

/* Fills a zeroed `filter`. Also after a failure, wp_filter_release() frees its arrays. */
bool wp_filter_options_resolve(const struct wp_filter_options *options, const struct wp_run *run,
                               const struct wp_path *path, struct wp_filter *filter,
                               GError **error);
