/* The forecasts that stand beside a study's measurements, and those that go past them. */
#pragma once

#include "analysis/scale/study.h"

struct wp_extrapolation {
	uint32_t threads;
	struct wp_estimate wall;
	bool replayed; /* else it rests on the trend of the lost time alone */
};
WP_DEFINE_ARRAY(wp_extrapolations, struct wp_extrapolation)

typedef struct wp_study_forecasts {
	/* By point: the wall time that a replay of one run on `source` threads gives, with no
	 * inflation. `source` is the smallest count whose run allows that, or 0. */
	struct wp_estimate *one_run;
	uint32_t source;
	char *refusal; /* why `source` is 0; else NULL */
	/* With the study's inflation. There are none past a count with more threads than CPUs. */
	struct wp_extrapolations beyond;
} WpStudyForecasts;

/* Doubles the largest count until `up_to`, or twice if that is 0. It loads some of the study's
 * recordings again, and fails only if that does. */
struct wp_study_forecasts *wp_study_forecasts_new(const struct wp_study *study, uint32_t up_to,
                                                  const struct wp_load_options *options,
                                                  GError **error);
void wp_study_forecasts_free(struct wp_study_forecasts *forecasts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpStudyForecasts, wp_study_forecasts_free)
