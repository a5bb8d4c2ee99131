/* Predictions, findings, phases, the Amdahl curve and locks, for a terminal. */
#pragma once

#include "analysis/findings/findings.h"
#include "analysis/replay/scaling.h"
#include "analysis/summary/locks.h"
#include "analysis/summary/phases.h"
#include "views/format/term.h"

void wp_prediction_print(const struct wp_term *term, const struct wp_run *run,
                         const struct wp_prediction *prediction);
/* Raw text, such as "solve, holding table_lock". The caller frees it. */
char *wp_limit_describe(const struct wp_run *run, const struct wp_limit *limit);

/* The first `limit` of them. `input` is the recording's path, for the commands that it suggests, or
 * NULL if they need none. */
void wp_findings_print(const struct wp_term *term, const struct wp_run *run,
                       const struct wp_findings *findings, uint32_t limit, const char *input);

/* Its two parts. `rank` counts from 1. */
void wp_findings_print_intro(const struct wp_term *term, const struct wp_run *run,
                             const struct wp_findings *findings);
void wp_finding_print(const struct wp_term *term, const struct wp_run *run,
                      const struct wp_finding *finding, uint32_t rank, const char *input);

/* The phases, and the wall time by level of parallelism. */
void wp_phases_print(const struct wp_term *term, const struct wp_run *run,
                     const struct wp_phases *phases);
/* The scaling table. */
void wp_scaling_print(const struct wp_term *term, const struct wp_run *run,
                      const struct wp_phases *phases, const struct wp_scaling *scaling);

void wp_locks_print(const struct wp_term *term, const struct wp_run *run,
                    const struct wp_locks *locks, uint32_t limit);
