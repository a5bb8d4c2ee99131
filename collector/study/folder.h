/* Finds the folder of a study, and tells a study that may be resumed from one that may not.
 *
 * Runs of two different programs in one study would give a wrong answer. So a folder that has
 * recordings is used again only for the same command and settings, with unchanged executables.
 */
#pragma once

#include "collector/study/plan.h"
#include "recording/study_folder.h"

#define WP_DEFAULT_STUDY "wallprof.scale"

typedef struct wp_open_study {
	char *folder;
	struct wp_study_manifest manifest;
	int lock; /* keeps another wallprof out of the folder */
} WpOpenStudy;

/* Makes the folder if need be. Without one in the plan, it is the first of wallprof.scale,
 * wallprof.scale.2 and so on that is free or holds this same study unfinished. */
struct wp_open_study *wp_study_open(const struct wp_study_plan *plan, GError **error);
void wp_study_close(struct wp_open_study *study);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpOpenStudy, wp_study_close)
