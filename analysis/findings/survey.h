/* What the searches for each kind of finding share.
 *
 * A search picks a few candidates from the recorded costs. It keeps one only if a replay of its
 * remedy gains enough, so a symptom that costs no wall time is never reported. Where the run cannot
 * be replayed, the time in which the cause was seen decides instead.
 */
#pragma once

#include "analysis/findings/finding.h"
#include "analysis/model/places.h"
#include "analysis/profile/profile.h"
#include "analysis/replay/graph.h"
#include "analysis/replay/replay.h"
#include "analysis/summary/overheads.h"
#include "analysis/summary/own_code.h"

#define WP_MAX_CANDIDATES 3 /* of one kind */

struct wp_explained_time {
	uint64_t start, end;
};
WP_DEFINE_ARRAY(wp_explained_times, struct wp_explained_time)

struct wp_survey {
	const struct wp_run *run;
	const struct wp_graph *graph;
	const struct wp_path *path;
	struct wp_filter *filter; /* never NULL */
	struct wp_profile *profile;
	struct wp_own_code *own;
	uint8_t *overheads; /* by node: enum wp_overhead */
	const bool *serial; /* by node: see serial_code.h */
	double wall;        /* of the selection */
	double notable;     /* the least gain that makes a finding */
	uint64_t idle_ns;   /* the run on an idle machine, if that is notably shorter; else 0 */
	bool replays;       /* the graph is sound */

	/* What the searches add to. */
	GArray *findings; /* struct wp_finding */
	GError *refusal;  /* the first reason why a remedy could not be replayed, or NULL */
	GError *blind;    /* the first reason why much of the run could not be judged, or NULL */
	/* What earlier searches have explained, and later ones leave alone. */
	bool *explained_stacks;
	struct wp_explained_times *explained_times; /* by thread, in no order */
};
typedef struct wp_survey WpSurvey;

/* The caller sets `notable`, `idle_ns` and `replays`. */
struct wp_survey *wp_survey_new(const struct wp_graph *graph, const struct wp_path *path,
                                const struct wp_filter *filter);
void wp_survey_free(struct wp_survey *survey);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpSurvey, wp_survey_free)

/* Runs `count` searches side by side, and then adds their results to `survey` in order. Each gets a
 * survey of its own, in which nothing has been found or explained yet. */
typedef void wp_search(struct wp_survey *survey, size_t index, const void *context);
void wp_survey_each(struct wp_survey *survey, size_t count, wp_search *search, const void *context);

/* Replays the remedy of a cause that was seen at `stack` for `observed_ns` of wall time. If it
 * gains enough, returns a new finding at the user's own frame of that stack. It is valid until the
 * next call, and the caller must fill in its texts. `remedy` is used up. */
struct wp_finding *wp_try_remedy(struct wp_survey *survey, enum wp_finding_kind kind,
                                 uint32_t stack, double observed_ns, struct wp_scenario *remedy);

/* The same for a remedy that no replay can stand for. It always returns a finding. */
struct wp_finding *wp_add_unforecast(struct wp_survey *survey, enum wp_finding_kind kind,
                                     uint32_t stack, double observed_ns);

/* Adds to `what_if`. `format` may be NULL, for an option with no value. */
void wp_finding_add_option(struct wp_finding *finding, const char *option, const char *format, ...)
	G_GNUC_PRINTF(3, 4);

/* Notes that a finding explains why this time of this thread holds the others up. */
void wp_survey_explain(struct wp_survey *survey, uint32_t thread, uint64_t start, uint64_t end);
/* Notes that `ns` of the run, which are `what`, cannot be judged. */
void wp_survey_blind(struct wp_survey *survey, double ns, const char *what, const char *remedy);

/* The function as an option names it: with its module where another has the same name. The caller
 * frees it. */
char *wp_function_argument(const struct wp_calls *calls, uint32_t function);
/* By node: those on the same line as `node`, or in its function if it has no line. Sets `*argument`
 * to that place as an option names it. The caller frees both. */
bool *wp_nodes_of_place(const struct wp_calls *calls, uint32_t node, char **argument);

/* The node of `function` with the most wall weight at or below it. */
uint32_t wp_heaviest_node(const struct wp_survey *survey, uint32_t function);

/* Adds a thread's time from `start` to `end`, in whatever state, to `ns`, which is by node. */
void wp_add_thread_time(const struct wp_run *run, uint32_t id, uint64_t start, uint64_t end,
                        double *ns);

/* The index of the largest value, or of the first of equals. */
uint32_t wp_index_of_max(const double *values, uint32_t count);

static inline double wp_percent(double part, double whole)
{
	return whole > 0 ? 100 * part / whole : 0;
}

/* Whether threads that waited for a CPU for `queued_ns` in all are too many. A helper thread that
 * queues now and then is not oversubscription. */
static inline bool wp_is_crowded(const struct wp_survey *survey, double queued_ns)
{
	return queued_ns > survey->wall * survey->graph->model->cpus / 4;
}

/* Whether the filter lets any of this time of this thread through. */
static inline bool wp_survey_covers(const struct wp_survey *survey, uint32_t thread, uint64_t start,
                                    uint64_t end)
{
	const struct wp_filter *filter = survey->filter;
	return end > filter->from && (!filter->to || start < filter->to) &&
	       (!filter->threads || filter->threads[thread]);
}
