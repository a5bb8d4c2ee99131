/* Reads a study from recordings, one at a time. */
#pragma once

#include "analysis/scale/study.h"

struct wp_study_source {
	char *const *paths;          /* recordings and folders of them, NULL-ended */
	struct wp_ids counts;        /* none, or each recording's thread count */
	bool weak;                   /* a study's own folder may say so too */
	bool may_fail;               /* accept recordings of a command that failed; likewise */
	struct wp_load_options load; /* its progress is that of the whole study */
};

struct wp_study *wp_study_load(const struct wp_study_source *source, GError **error);
