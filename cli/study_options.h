/* The options of `wallprof scale`, and the study that they ask for. */
#pragma once

#include "cli/options.h"
#include "collector/study/plan.h"

typedef struct wp_study_options {
	char **command; /* what follows "--", in argv; or NULL */
	char **paths;   /* the operands before it, in argv */

	/* How to run a study. */
	const char *threads, *folder, *prepare;
	uint32_t runs; /* or 0 */
	char **record_options;

	/* How to read and show one. */
	bool weak, may_fail, json, csv;
	const char *html;
	uint32_t at, up_to; /* or 0 */
	uint32_t limit;     /* UINT32_MAX for all */
	char **symbol_dirs, **runtime_files;
} WpStudyOptions;

void wp_study_options_clear(struct wp_study_options *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WpStudyOptions, wp_study_options_clear)

/* `options` starts as zeros. Exits as wp_cli_parse() does, and fails where options conflict. */
bool wp_study_options_parse(struct wp_study_options *options, int argc, char **argv,
                            GError **error);

/* The counts of --threads as they were given; none without it. */
bool wp_study_options_counts(const struct wp_study_options *options, struct wp_ids *counts,
                             GError **error);

/* Sets the error for an --at that the study lacks, and returns false. */
bool wp_study_options_reject_at(const struct wp_study_options *options, GError **error);

/* The plan borrows from `options`, but the caller clears its counts. */
bool wp_study_options_plan(const struct wp_study_options *options, struct wp_study_plan *plan,
                           GError **error);
