/* The two passes that compile a model into a graph. The first turns edges, critical sections, loads
 * and affinities into marks: steps that are pinned to positions in programs. The second merges each
 * program's spans, waits and marks. */
#pragma once

#include "analysis/replay/graph.h"
#include "analysis/replay/segments.h"

/* The order of the marks that have one position. */
enum wp_rank {
	WP_RANK_RELEASE,
	WP_RANK_WAIT,
	WP_RANK_SIGNAL,
	WP_RANK_DEPARTURE,
	WP_RANK_ACQUIRE,
	WP_RANK_LOAD_END,
	WP_RANK_STATE,
	WP_RANKS = 8
};

/* The positions before a task has a worker, and after it has let it go. */
#define WP_BEFORE_TASK 0
#define WP_AFTER_TASK (UINT64_MAX / WP_RANKS)

struct wp_mark {
	uint64_t key; /* the position, and then the rank */
	struct wp_step step;
};
WP_DEFINE_ARRAY(wp_marks, struct wp_mark)

struct wp_builder {
	struct wp_graph *graph;
	struct wp_segmentation segments;
	struct wp_marks *marks; /* by program */
	bool *has_start;        /* by program: an edge says when it starts */
	uint32_t *latch_of;     /* by edge */
};

void wp_place_marks(struct wp_builder *builder);
void wp_write_programs(struct wp_builder *builder);

/* Fills in the positions of a loop's program. `stretches` is by step: the stretch that it is of. */
void wp_find_positions(struct wp_program *program, const struct wp_model *model,
                       const uint32_t *stretches);
