/* What the searches for each kind of finding share.
 *
 * A search picks a few candidates from the recorded costs. It keeps one only if a replay of its
 * remedy gains enough, so a symptom that costs no wall time is never reported.
 */
#pragma once

#include "analysis/findings/findings.h"
#include "analysis/model/places.h"
#include "analysis/replay/graph.h"

#define WP_MAX_CANDIDATES 3 /* of one kind */

struct wp_survey {
	const struct wp_run *run;
	const struct wp_graph *graph;
	const struct wp_path *path;
	const struct wp_filter *filter; /* never NULL */
	const struct wp_profile *profile;
	double wall;      /* of the selection */
	double notable;   /* the least gain that makes a finding */
	uint64_t idle_ns; /* the run on an idle machine, if that is notably shorter; else 0 */
	GArray *findings; /* struct wp_finding */
	GError *refusal;  /* the first reason why something could not be judged, or NULL */
	/* What earlier searches have explained, and later ones leave alone. */
	bool *explained_threads, *explained_functions, *explained_locks, *explained_sites;
};

/* In the order in which they run. */
void wp_find_contention(struct wp_survey *survey);
void wp_find_imbalance(struct wp_survey *survey);
void wp_find_slow_stages(struct wp_survey *survey);
void wp_find_serial_phases(struct wp_survey *survey);
void wp_find_waits(struct wp_survey *survey);
void wp_find_cpu_shortage(struct wp_survey *survey);
void wp_find_hot_loops(struct wp_survey *survey);

/* Replays the remedy. If it gains enough, returns a new finding, valid until the next call, whose
 * texts the caller must fill in. `remedy` is used up. */
struct wp_finding *wp_try_remedy(struct wp_survey *survey, enum wp_finding_kind kind, uint32_t node,
                                 struct wp_scenario *remedy);

/* Notes that `ns` of the run, which are `what`, cannot be judged. */
void wp_survey_blind(struct wp_survey *survey, double ns, const char *what, const char *remedy);

/* Fills in `what_if`. `format` may be NULL, for an option with no value. */
void wp_finding_set_option(struct wp_finding *finding, const char *option, const char *format, ...)
	G_GNUC_PRINTF(3, 4);

/* The function as an option names it: with its module where another has the same name. The caller
 * frees it. */
char *wp_function_argument(const struct wp_calls *calls, uint32_t function);

/* The node of `function` with the most wall weight at or below it. */
uint32_t wp_heaviest_node(const struct wp_survey *survey, uint32_t function);

/* The index of the largest value, or of the first of equals. */
uint32_t wp_index_of_max(const double *values, uint32_t count);

static inline double wp_percent(double part, double whole)
{
	return whole > 0 ? 100 * part / whole : 0;
}

/* Whether the filter lets any of this time of this thread through. */
static inline bool wp_survey_covers(const struct wp_survey *survey, uint32_t thread, uint64_t start,
                                    uint64_t end)
{
	const struct wp_filter *filter = survey->filter;
	return end > filter->from && (!filter->to || start < filter->to) &&
	       (!filter->threads || filter->threads[thread]);
}
