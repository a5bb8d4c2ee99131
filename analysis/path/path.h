/* The critical path: the chain of work and waiting that set the length of the run. */
#pragma once

#include "analysis/model/run.h"

/* How the path came to a leg's thread from the leg before. */
enum wp_link {
	WP_LINK_NONE, /* the first leg, or no dependency is known (a gap, a thread seen late) */
	WP_LINK_OBSERVED,
	WP_LINK_FORK,
	WP_LINK_INFERRED,
	WP_LINK_STATISTICAL,
};

/* A stay of the path on one thread. It ends where the next begins, and is not empty. */
struct wp_leg {
	uint64_t start : 56;
	uint64_t link : 8; /* enum wp_link */
	uint32_t thread;   /* 0 where no recorded thread was alive */
	uint32_t span;     /* the thread's span that holds `start` */
};

/* `n_legs` legs tile [0, end]. One more follows them, whose `start` is `end`. */
struct wp_path {
	struct wp_leg *legs;
	size_t n_legs;
	uint64_t end;
	uint64_t state_ns[WP_STATE_COUNT];    /* these add up to `end` */
	uint64_t blocked_ns[WP_REASON_COUNT]; /* these add up to state_ns[WP_BLOCKED] */
	uint64_t inferred_ns;                 /* in legs that the path leaves by an inferred edge */
	uint64_t statistical_ns;              /* in statistical spans */
	uint64_t unresolved_ns;               /* in waits whose ender could not be told */
	uint64_t rule_ns[WP_RULE_COUNT]; /* by the rule that led the path there, from the next leg */

	/* Private, and NULL until needed: see wp_costs_remember() and wp_serial_stacks(). */
	struct wp_span_weights *weights;
	struct wp_cost *stack_costs, *thread_costs;
	bool *serial_stacks;
};
typedef struct wp_path WpPath;

/* The path to the end of the run. It borrows nothing from `run`, but means nothing without it. */
struct wp_path *wp_path_new(const struct wp_run *run);
/* The path to where `thread` was at `time`, which is clamped to the thread's life. */
struct wp_path *wp_path_new_to(const struct wp_run *run, uint32_t thread, uint64_t time);
/* The same, followed back only to `from`. The time before that is nobody's, and unknown. */
struct wp_path *wp_path_new_between(const struct wp_run *run, uint32_t thread, uint64_t from,
                                    uint64_t time);
void wp_path_free(struct wp_path *path);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpPath, wp_path_free)

/* The index of the leg that holds `time`. The path has legs. */
size_t wp_path_leg_at(const struct wp_path *path, uint64_t time);

/* The part of one span that lies on the path. Pieces are not empty, and tile the path. */
struct wp_piece {
	uint64_t start, end;
	const struct wp_span *span; /* for thread 0, a stand-in of unknown state with no end */
	uint32_t thread;
	size_t leg;
};

/* Steps to the next piece. Start from a zeroed one:
 *     for (struct wp_piece piece = {0}; wp_path_next(run, path, &piece);) */
bool wp_path_next(const struct wp_run *run, const struct wp_path *path, struct wp_piece *piece);
