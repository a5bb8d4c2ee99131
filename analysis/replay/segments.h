/* Whose program each instant of a thread's life belongs to: the thread's own, or a task's.
 *
 *     thread    --own--|<------------- serves a pool ------------->|--own--
 *     segments  | own  | idle |  task 1  | idle |  task 2  | idle  |  own  |
 *
 * Within a program, an instant has a position. Positions rise along the program, even where it goes
 * back in time or over to another thread.
 */
#pragma once

#include "analysis/replay/graph.h"

struct wp_segment {
	uint64_t start, end;
	uint64_t position; /* of `start`; at least 1 */
	uint32_t thread;
	uint32_t program; /* a thread, or the number of threads plus a task; 0 where idle */
	uint32_t stretch; /* of a task */
};
WP_DEFINE_ARRAY(wp_segments, struct wp_segment)

struct wp_segment_ref {
	uint64_t key;
	struct wp_segment *segment;
};
WP_DEFINE_ARRAY(wp_segment_refs, struct wp_segment_ref)

struct wp_segmentation {
	/* By thread. They tile its life, and neither the first nor the last is idle. */
	struct wp_segments *by_thread;
	struct wp_segment_refs by_program; /* and then by position; no idle ones */
	uint32_t *first_of;                /* by program, with one more entry: into `by_program` */
	uint32_t n_threads;
};

void wp_segmentation_init(struct wp_segmentation *segments, const struct wp_graph *graph);
void wp_segmentation_clear(struct wp_segmentation *segments);

/* The segment that holds the moment before `time`, and the one that holds the moment after it. Each
 * is clamped to the thread's life, and may be idle. */
const struct wp_segment *wp_segment_before(const struct wp_segmentation *segments, uint32_t thread,
                                           uint64_t time);
const struct wp_segment *wp_segment_after(const struct wp_segmentation *segments, uint32_t thread,
                                          uint64_t time);

/* `time` is clamped to the segment. */
static inline uint64_t wp_segment_position(const struct wp_segment *segment, uint64_t time)
{
	return segment->position + CLAMP(time, segment->start, segment->end) - segment->start;
}
