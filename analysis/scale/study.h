/* A scaling study: runs of one program at several thread counts, and the time that each count lost.
 *
 * The smallest count is the baseline. With N times its threads, the ideal run takes 1/N of its
 * time, or under weak scaling the same time. The lost time is the measured less the ideal time.
 *
 * A run on P threads has P times its wall time to spend, and its figures say on what. The ideal run
 * would spend just what the baseline did (N times that under weak scaling). So the difference of
 * the two runs' figures, divided by P, is the lost time, split by cause, function and line.
 */
#pragma once

#include "analysis/scale/measurement.h"

/* The efficiency from which a thread count is still called efficient. */
#define WP_EFFICIENT 0.7
/* Under this share of its time in another run, a function hardly runs in this one. */
#define WP_ABSENT_SHARE 0.05

/* A value of 0 means that there is none. */
struct wp_estimate {
	double value, low, high;
};

/* One thread count. Times are nanoseconds. */
struct wp_study_point {
	uint32_t threads;
	GPtrArray *runs;                     /* struct wp_measurement, fastest first */
	const struct wp_measurement *median; /* of an even number, the faster of the middle two */
	double work_ratio;                   /* its work in the baseline's: 1 unless scaling is weak */
	double ideal;
	double moved_work; /* the baseline's, in functions that hardly run here */
	/* The ranges are those of the runs. Speed-up is against the baseline, and counts the added work
	 * under weak scaling. */
	struct wp_estimate wall, speedup, efficiency;
	struct wp_scale_figures *figures; /* of the median run, or the mean of the middle two */
	struct wp_scale_figures *lost;    /* its total of `spent` is the wall less the ideal time */
};
WP_DEFINE_ARRAY(wp_study_points, struct wp_study_point)

typedef struct wp_study {
	bool weak;
	char *command;   /* as its folder or its first recording has it; NULL if neither does */
	bool unfinished; /* its folder lacks some of the runs that were asked for */
	struct wp_study_points points; /* at least two, in rising order */
	const struct wp_study_point *fastest;
	const struct wp_study_point *as_fast;   /* the smallest that noise does not tell from that */
	const struct wp_study_point *efficient; /* the largest that reaches WP_EFFICIENT */
} WpStudy;

#define WP_STUDY_ERROR g_quark_from_static_string("wp-study-error")

/* Takes over `measurements` (struct wp_measurement), also on failure. It fails unless they have two
 * thread counts. */
struct wp_study *wp_study_new(GPtrArray *measurements, bool weak, GError **error);
void wp_study_free(struct wp_study *study);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpStudy, wp_study_free)

/* For a wall time on any number of threads, against the baseline's median. */
struct wp_estimate wp_study_speedup(const struct wp_study *study, uint32_t threads,
                                    struct wp_estimate wall);
struct wp_estimate wp_study_efficiency(const struct wp_study *study, uint32_t threads,
                                       struct wp_estimate speedup);

/* NULL if that count was not measured. */
const struct wp_study_point *wp_study_point(const struct wp_study *study, uint32_t threads);
/* The count to explain: the largest above the baseline that had a CPU for each thread, if any. */
const struct wp_study_point *wp_study_focus(const struct wp_study *study);

/* Whether a function lost more of `spent` at a count than noise explains: nearly all of its runs
 * must show more than nearly all of the baseline's, and by more than sampling error. */
bool wp_study_loss_is_real(const struct wp_study *study, const struct wp_study_point *point,
                           const char *function, enum wp_spent spent);
