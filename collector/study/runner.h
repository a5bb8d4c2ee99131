/* Runs a scaling study: records one command several times at each number of threads.
 *
 * The counts take turns (1, 2, 4, 1, 2, 4), so that a machine that slows down meanwhile does not
 * favour one of them. Each run is a `wallprof record` of its own. Only the command is confined to
 * the run's CPUs, so the recorder can use the others.
 */
#pragma once

#include "collector/study/plan.h"

struct wp_study_progress {
	const char *folder;
	uint32_t threads; /* of the run that starts now; 0 at the end */
	uint32_t done;    /* runs, those of earlier attempts included */
	uint32_t resumed; /* those of earlier attempts */
	uint32_t total;
	double left_ns; /* a guess; negative before any run has ended */
};

struct wp_study_observer {
	void (*progress)(const struct wp_study_progress *progress, void *context);
	void *context;
};

typedef struct wp_study_outcome {
	char *folder;
	char **recordings; /* those of the plan, NULL-ended */
	int signal;        /* that interrupted the study, or 0 */
} WpStudyOutcome;

void wp_study_outcome_clear(struct wp_study_outcome *outcome);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WpStudyOutcome, wp_study_outcome_clear)

/* Makes the runs that the folder lacks, and stops at the first that fails. Call it in a process
 * that has no other thread. Under `sudo wallprof`, the process acts as the user from then on. */
bool wp_study_run(const struct wp_study_plan *plan, const struct wp_study_observer *observer,
                  struct wp_study_outcome *outcome, GError **error);
