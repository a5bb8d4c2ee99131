/* Timelines with no more detail than a file can hold.
 *
 * A sketch has a grain. A span at least that long is a slice of its own. Shorter neighbours are
 * merged until together they are that long, so a track has at most two slices for each grain of
 * time. A merged slice keeps its exact time in each state, and takes the thread, state, reason and
 * stack that fill most of it. With a grain of 0 nothing is merged.
 */
#pragma once

#include "analysis/profile/profile.h"

struct wp_slice {
	uint64_t start, end;
	/* These add up to the length, less what the filter leaves out inside a merged slice. */
	uint64_t state_ns[WP_STATE_COUNT];
	uint64_t spans; /* more than 1 if it is merged */
	uint32_t thread;
	uint32_t stack;  /* folded by the filter */
	uint32_t waker;  /* who ended it, or 0; always 0 if it is merged or the filter cut its end */
	uint32_t object; /* what it was blocked on, or 0; always 0 if it is merged */
	uint8_t state;   /* enum wp_state */
	uint8_t reason;  /* enum wp_reason */
	uint8_t flags;   /* enum wp_span_flag; if merged, WP_SPAN_STATISTICAL alone is kept */
	bool mixed;      /* what it merges differs in thread, state or reason */
};

typedef struct wp_sketch WpSketch;

/* Borrows its arguments. `filter` may be NULL. */
struct wp_sketch *wp_sketch_new(const struct wp_run *run, const struct wp_path *path,
                                const struct wp_filter *filter);
void wp_sketch_free(struct wp_sketch *sketch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpSketch, wp_sketch_free)

/* The time range that the filter selects. */
uint64_t wp_sketch_start(const struct wp_sketch *sketch);
uint64_t wp_sketch_end(const struct wp_sketch *sketch);

/* Whether the filter selects the thread, and it lived in the time range. */
bool wp_sketch_has_thread(const struct wp_sketch *sketch, uint32_t thread);
/* Whether the filter selects the thread's nanosecond that begins at `time`. */
bool wp_sketch_shows(const struct wp_sketch *sketch, uint32_t thread, uint64_t time);

/* The next coarser grain of 0, 1, 2, 5, 10, 20, 50 ns and so on. */
uint64_t wp_grain_next(uint64_t grain);
/* The finest such grain at which the threads' tracks have at most about `slices` slices together,
 * or one that spans the whole range if none does. */
uint64_t wp_sketch_grain_for(const struct wp_sketch *sketch, uint64_t slices);

/* Slices come in time order, are not empty, and do not overlap. */
typedef void wp_slice_visitor(const struct wp_slice *slice, void *context);
void wp_sketch_thread(struct wp_sketch *sketch, uint32_t thread, uint64_t grain,
                      wp_slice_visitor *visit, void *context);
void wp_sketch_path(struct wp_sketch *sketch, uint64_t grain, wp_slice_visitor *visit,
                    void *context);

/* The mean number of working threads, in stretches that tile the time range. */
typedef void wp_mean_level_visitor(uint64_t start, uint64_t end, double level, void *context);
void wp_sketch_levels(const struct wp_sketch *sketch, uint64_t grain, wp_mean_level_visitor *visit,
                      void *context);
