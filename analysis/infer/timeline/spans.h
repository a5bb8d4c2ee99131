/* What the timeline rules share: ways to read and change spans. */
#pragma once

#include "analysis/model/run.h"

/* While loading, a span on a CPU has this flag if it begins where its thread woke or forked
 * another, entered or left an MPI call, or began or ended a region. It borrows the bit of a flag
 * that only blocked spans have. */
#define WP_SPAN_AFTER_WAKE WP_SPAN_WRITING
/* Before wp_charge_time(), the `waker` of a span that begins at an MPI call or a region is no
 * thread. It holds a number that stands for that call site, which for a region has this bit. */
#define WP_SITE_OF_REGION (1U << 31)

/* Sets a span that is on a CPU to `stack`, and to running or spinning as that shows. */
void wp_span_set_stack(struct wp_span *span, uint32_t stack, const struct wp_stack_class *classes);

WP_DEFINE_ARRAY(wp_splits, struct wp_change)

/* Splits spans in two, and empties `splits`. Each of those, in order, gives a span's index and a
 * time inside it. The edge stays with the first half. */
void wp_split_spans(struct wp_thread *thread, struct wp_splits *splits);

/* Whether `span` is a spin of the kind that members of `team` end for each other. */
bool wp_spins_on_team(const struct wp_run *run, const struct wp_team *team, uint32_t thread,
                      const struct wp_span *span, const struct wp_stack_class *classes);

/* Whether the PMPI library only counted some thread's calls during any of this time. */
bool wp_mpi_is_untraced(const struct wp_run *run, uint64_t start, uint64_t end);

/* Whether the PMPI library recorded the team's waits and edges throughout `span`. */
static inline bool wp_team_is_traced(const struct wp_run *run, const struct wp_team *team,
                                     const struct wp_span *span)
{
	return team->exact && !wp_mpi_is_untraced(run, span->start, wp_span_end(span));
}

/* Says that `waker` ended the wait, by `rule`. */
static inline void wp_span_infer_waker(struct wp_span *span, uint32_t waker, enum wp_rule rule)
{
	span->waker = waker;
	span->rule = rule;
	span->flags |= WP_SPAN_INFERRED;
}
