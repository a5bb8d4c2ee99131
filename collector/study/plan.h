/* What a scaling study is to run. Everything is borrowed. */
#pragma once

#include "base/array.h"

struct wp_study_plan {
	char *const *command;        /* may hold {threads} */
	const char *prepare;         /* a shell command to run before each run, or NULL; likewise */
	char *const *record_options; /* more options of `wallprof record`, NULL-ended */
	struct wp_ids counts;        /* of threads: rising, and at least one */
	uint32_t runs;               /* at each count */
	bool weak;
	bool may_fail;      /* a run counts even if the command exits with an error */
	const char *folder; /* NULL for the default */
};
