#include "lib/openmp/stream.h"

/* The burst, which the members of a team share once there are more of them than this. */
#define BURST_STEPS 32768
#define SMALL_TEAM 8

#define MAX_SUM_NS ((UINT64_C(1) << WP_OMP_SUM_BITS) - 1)
#define MAX_SUM_COUNT (UINT64_MAX >> WP_OMP_SUM_BITS)

static void send(const struct wp_omp_stream *stream, enum wp_omp_step step, uint64_t value,
                 enum wp_omp_measure measure, const struct wp_omp_site *site)
{
	uint32_t kinds = step << 16 | (site ? site->kind : WP_OMP_NOTHING) << 8 | measure;

	wp_channel_put_pair((struct wp_channel_record){0, site ? (uintptr_t)site->address : 0,
	                                               stream->tid, WP_CHANNEL_OPENMP_PLACE},
	                    (struct wp_channel_record){stream->now, value, kinds, WP_CHANNEL_OPENMP});
}

void wp_omp_stream_announce(struct wp_omp_stream *stream, enum wp_omp_runtime runtime)
{
	send(stream, WP_OMP_RUNTIME, runtime, WP_OMP_OUTSIDE, NULL);
}

void wp_omp_stream_place_work(struct wp_omp_stream *stream, struct wp_omp_site *site)
{
	wp_omp_stream_add(stream, site, WP_OMP_WORK, 0, stream->unplaced_ns);
	stream->unplaced_ns = 0;
}

static void send_sums(const struct wp_omp_stream *stream, struct wp_omp_sums *sums)
{
	for (int measure = 0; measure < WP_OMP_MEASURE_COUNT; measure++)
		while (sums->ns[measure] || sums->count[measure]) {
			uint64_t ns = sums->ns[measure], count = sums->count[measure];

			sums->ns[measure] -= ns = ns < MAX_SUM_NS ? ns : MAX_SUM_NS;
			sums->count[measure] -= count = count < MAX_SUM_COUNT ? count : MAX_SUM_COUNT;
			if (measure == WP_OMP_HELD && sums->lock)
				send(stream, WP_OMP_SUM_LOCK, sums->lock, WP_OMP_OUTSIDE, NULL);
			send(stream, WP_OMP_SUM, count << WP_OMP_SUM_BITS | ns, measure, sums->site);
		}
	sums->site = NULL;
}

void wp_omp_stream_unfold(struct wp_omp_stream *stream, uint64_t idle_ns)
{
	if (!stream->folding)
		return;
	uint64_t length = stream->now - stream->fold_start;

	if (stream->unplaced_ns)
		wp_omp_stream_place_work(stream, stream->unplaced_site);
	for (; stream->used; stream->used = stream->used->next)
		send_sums(stream, stream->used);
	send(stream, WP_OMP_UNFOLD, idle_ns, stream->activity, stream->site);
	stream->folding = false;
	if (length >= WP_OMP_LONG_NS && stream->fold_steps * WP_OMP_STEP_PRICE_NS < length)
		stream->hasty = false;
}

void wp_omp_stream_fold(struct wp_omp_stream *stream)
{
	if (stream->folding)
		return;
	stream->folding = true;
	stream->fold_start = stream->now;
	stream->fold_steps = 0;
	send(stream, WP_OMP_FOLD, wp_omp_pack_member(stream->member), stream->activity, stream->site);
}

static uint64_t credit_limit(const struct wp_omp_stream *stream)
{
	uint64_t sharers = stream->member.size > SMALL_TEAM ? stream->member.size : SMALL_TEAM;

	return stream->now + (uint64_t)BURST_STEPS * WP_OMP_STEP_PRICE_NS * SMALL_TEAM / sharers;
}

void wp_omp_stream_grant(struct wp_omp_stream *stream, uint64_t steps)
{
	uint64_t limit = credit_limit(stream), gift = steps * WP_OMP_STEP_PRICE_NS;

	if (gift < limit && stream->paid_until > limit - gift)
		stream->paid_until = limit - gift;
}

void wp_omp_stream_send_step(struct wp_omp_stream *stream, enum wp_omp_step step, uint64_t value,
                             bool may_fold)
{
	if (stream->paid_until > credit_limit(stream)) {
		stream->hasty = true;
		if (may_fold) {
			wp_omp_stream_fold(stream);
			return;
		}
	}
	stream->paid_until = (stream->paid_until > stream->now ? stream->paid_until : stream->now) +
	                     WP_OMP_STEP_PRICE_NS;
	send(stream, step, value, stream->activity, stream->site);
}
