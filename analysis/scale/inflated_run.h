/* A study's inflation, applied to the replays of one run of the same program.
 *
 * A function that inflates takes longer wherever it is called, by its factor on the replay's
 * threads over its factor on those that the run had.
 */
#pragma once

#include "analysis/replay/scaling.h"
#include "analysis/scale/inflation.h"

typedef struct wp_inflated_run WpInflatedRun;

/* It borrows `study` and `run`. `measurement` is that of the run. */
struct wp_inflated_run *wp_inflated_run_new(const struct wp_study *study, const struct wp_run *run,
                                            const struct wp_measurement *measurement);
/* The same, but it fails if the run, from `file`, is of another program than the study. */
struct wp_inflated_run *wp_inflated_run_check(const struct wp_study *study,
                                              const struct wp_run *run, const struct wp_path *path,
                                              const char *file, GError **error);
void wp_inflated_run_free(struct wp_inflated_run *inflated);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpInflatedRun, wp_inflated_run_free)

/* Adds the inflation for as many threads as the scenario lets work at once. */
void wp_scenario_inflate(struct wp_scenario *scenario, const struct wp_inflated_run *inflated);

/* wp_predict_once() with that inflation. Past the study's largest count, the range holds each way
 * in which inflation may go on. The scenario serves for nothing else afterwards. */
struct wp_prediction *wp_predict_inflated(const struct wp_inflated_run *inflated,
                                          const struct wp_path *path, struct wp_scenario *scenario,
                                          struct wp_reliances *reliances, GError **error);

/* For wp_scaling_compute_inflated(). It borrows `inflated`, which may be NULL. */
struct wp_scaling_inflation wp_inflation_for_scaling(const struct wp_inflated_run *inflated);
