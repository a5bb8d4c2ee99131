/* One thread's steps on their way to the collector: sent one by one, or folded into sums when they
 * come too fast. recording/openmp.h describes both forms.
 *
 * A thread may send a burst of steps, and after that one for every WP_OMP_STEP_PRICE_NS. When it
 * runs out it is *hasty*, until a whole fold passes in which it kept to that rate. So the size of a
 * recording grows with its length, not with the number of regions or tasks.
 *
 * Only its own thread uses a stream. Times are CLOCK_MONOTONIC, in ns. */
#pragma once

#include "lib/openmp/clock.h"
#include "lib/openmp/site.h"

#define WP_OMP_STEP_PRICE_NS 250000
/* A phase or a serial stretch of this length is worth its steps, however hasty the thread is. */
#define WP_OMP_LONG_NS 4000000
#define WP_OMP_FOLD_NS 50000000

struct wp_omp_sums {
	uint64_t ns[WP_OMP_MEASURE_COUNT], count[WP_OMP_MEASURE_COUNT];
	uintptr_t lock;           /* the one that was held here, or 0 for several */
	struct wp_omp_site *site; /* NULL while the fold has nothing of it */
	struct wp_omp_sums *next; /* of those that the fold has */
};

struct wp_omp_stream {
	uint64_t now; /* of the last step; it never goes back */
	struct wp_omp_clock clock;
	enum wp_omp_measure activity;
	struct wp_omp_site *site; /* NULL only when OUTSIDE */
	struct wp_omp_member member;
	bool folding, hasty;
	uint32_t tid;
	/* The steps so far would have kept to the rate, had they lasted until then. */
	uint64_t paid_until;
	uint64_t fold_start, fold_steps;
	/* A region's own work belongs to the barrier that will end the phase, which is not yet known.
	 */
	uint64_t unplaced_ns;
	struct wp_omp_site *unplaced_site;
	struct wp_omp_sums *used;
	struct wp_omp_sums *sums; /* WP_OMP_MAX_SITES of them, by the sites' indexes */
};

/* Gives the region's own work since the last such call to `site`. */
void wp_omp_stream_place_work(struct wp_omp_stream *stream, struct wp_omp_site *site);

/* Begins a fold, unless there is one. */
void wp_omp_stream_fold(struct wp_omp_stream *stream);
/* Sends the fold, if there is one. It ended `idle_ns` before the last tick. */
void wp_omp_stream_unfold(struct wp_omp_stream *stream, uint64_t idle_ns);

/* Lets the thread send `steps` more, if it could not. */
void wp_omp_stream_grant(struct wp_omp_stream *stream, uint64_t steps);

void wp_omp_stream_announce(struct wp_omp_stream *stream, enum wp_omp_runtime runtime);

/* The rest of wp_omp_stream_step(), for a stream that is not folding. */
void wp_omp_stream_send_step(struct wp_omp_stream *stream, enum wp_omp_step step, uint64_t value,
                             bool may_fold);

/* Adds to the fold, if there is one. Returns the site's sums, or else NULL. */
static inline struct wp_omp_sums *wp_omp_stream_add(struct wp_omp_stream *stream,
                                                    struct wp_omp_site *site,
                                                    enum wp_omp_measure measure, uint64_t count,
                                                    uint64_t ns)
{
	if (!stream->folding)
		return NULL;
	struct wp_omp_sums *sums = &stream->sums[site->index];

	if (!sums->site) {
		sums->site = site;
		sums->next = stream->used;
		stream->used = sums;
	}
	sums->count[measure] += count;
	sums->ns[measure] += ns;
	return sums;
}

/* Returns how far that moved the stream's time. */
static inline uint64_t wp_omp_stream_advance(struct wp_omp_stream *stream, uint64_t now)
{
	uint64_t elapsed = now > stream->now ? now - stream->now : 0;

	stream->now += elapsed;
	return elapsed;
}

/* Reads the clock, and returns the time since the last step. Each step begins with this. */
static inline __attribute__((always_inline)) uint64_t
wp_omp_stream_tick(struct wp_omp_stream *stream)
{
	if (!stream->folding)
		return wp_omp_stream_advance(stream, wp_channel_now());
	uint64_t elapsed = wp_omp_stream_advance(stream, wp_omp_clock_estimate(&stream->clock));

	if (stream->activity == WP_OMP_OUTSIDE)
		return elapsed;
	if (stream->activity == WP_OMP_WORK && stream->site->kind == WP_OMP_PARALLEL) {
		stream->unplaced_ns += elapsed;
		stream->unplaced_site = stream->site;
	} else {
		wp_omp_stream_add(stream, stream->site, stream->activity, 0, elapsed);
	}
	/* A team renews its folds together, between phases. This is for one phase that goes on. */
	if (stream->now - stream->fold_start > 2 * WP_OMP_FOLD_NS) {
		wp_omp_stream_unfold(stream, 0);
		wp_omp_stream_fold(stream);
	}
	return elapsed;
}

/* From now on the thread is at `activity` for `site`. With `may_fold`, a thread that cannot pay for
 * the step begins a fold instead. */
static inline void wp_omp_stream_step(struct wp_omp_stream *stream, enum wp_omp_step step,
                                      uint64_t value, enum wp_omp_measure activity,
                                      struct wp_omp_site *site, bool may_fold)
{
	stream->activity = activity;
	stream->site = site;
	if (stream->folding)
		stream->fold_steps++;
	else
		wp_omp_stream_send_step(stream, step, value, may_fold);
}
