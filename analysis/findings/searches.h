/* The search for each kind of finding.
 *
 * To add a kind, give it a place in enum wp_finding_kind, write its search in a file of its own
 * with survey.h, declare that here, and add a row to the table in findings.c. */
#pragma once

#include "analysis/findings/survey.h"

void wp_find_gc_pauses(struct wp_survey *survey);
void wp_find_memory_churn(struct wp_survey *survey);
void wp_find_parallel_overhead(struct wp_survey *survey);
void wp_find_contended_atomics(struct wp_survey *survey);
void wp_find_communication(struct wp_survey *survey);
void wp_find_contention(struct wp_survey *survey);
void wp_find_job_order(struct wp_survey *survey);
void wp_find_late_senders(struct wp_survey *survey);
void wp_find_uneven_loops(struct wp_survey *survey);
void wp_find_imbalance(struct wp_survey *survey);
void wp_find_slow_stages(struct wp_survey *survey);
void wp_find_serial_phases(struct wp_survey *survey);
void wp_find_waits(struct wp_survey *survey);
void wp_find_bad_pinning(struct wp_survey *survey);
void wp_find_too_many_threads(struct wp_survey *survey);
void wp_find_hot_loops(struct wp_survey *survey);
