#include "lib/openmp/loops.h"

/* Enough to share among 256 threads, and few enough to cost nothing. */
#define MAX_PIECES 1024
#define MAX_CHUNK ((1U << 30) - 1)

static uint64_t divide_up(uint64_t count, uint64_t size)
{
	return count ? (count - 1) / size + 1 : 0;
}

void wp_omp_loop_begin(struct wp_omp_thread *thread, struct wp_omp_site *site,
                       const struct wp_omp_loop_bounds *bounds, bool chunked)
{
	struct wp_omp_frame *frame = thread->frame;

	if (!frame->team)
		return;
	uint64_t chunk = bounds->chunk ?: 1, chunks = divide_up(bounds->iterations, chunk);
	bool cut = frame->member.size == 1 && bounds->schedule != WP_OMP_STATIC;
	unsigned shift = 0;

	while (bounds->iterations >> shift > UINT32_MAX)
		shift++;
	frame->loop = (struct wp_omp_loop_state){
		.site = chunked ? site : NULL,
		.start = bounds->start,
		.step = bounds->step,
		.chunk = chunk,
		.shift = shift,
		.piece = cut ? divide_up(chunks, MAX_PIECES) * chunk : 0,
		.schedule = bounds->schedule,
	};
	uint64_t scaled = divide_up(bounds->chunk, UINT64_C(1) << shift);
	struct wp_omp_loop loop = {bounds->iterations >> shift, scaled < MAX_CHUNK ? scaled : MAX_CHUNK,
	                           bounds->schedule};

	wp_omp_thread_tick(thread);
	frame->work_site = site;
	wp_omp_thread_step(thread, WP_OMP_LOOP, wp_omp_pack_loop(loop),
	                   chunked ? WP_OMP_OVERHEAD : WP_OMP_WORK, site);
	if (frame->member.index == 0) {
		wp_omp_stream_add(&thread->stream, site, WP_OMP_CALLS, 1, 0);
		wp_omp_stream_add(&thread->stream, site, WP_OMP_PIECES,
		                  chunks < WP_OMP_MAX_TEAM ? chunks : WP_OMP_MAX_TEAM, 0);
	}
}

/* How many iterations lie between two of the program's values. */
static uint64_t distance(const struct wp_omp_loop_state *loop, uint64_t from, uint64_t to)
{
	if (loop->step == 1)
		return to - from;
	return wp_omp_iterations((int64_t)loop->step > 0, from == to, from, to, loop->step);
}

static void hand_out(struct wp_omp_thread *thread, uint64_t first, uint64_t *end)
{
	struct wp_omp_loop_state *loop = &thread->frame->loop;
	uint64_t count = distance(loop, first, *end);

	loop->rest = loop->rest_end = *end;
	if (loop->piece && count > loop->piece) {
		count = loop->piece;
		loop->rest = *end = first + count * loop->step;
	}
	thread->frame->chain_ns = 0;
	wp_omp_thread_work(thread, WP_OMP_CHUNK,
	                   distance(loop, loop->start, first) >> loop->shift << 32 |
	                       count >> loop->shift);
	bool several = loop->schedule == WP_OMP_DYNAMIC && count > loop->chunk;
	wp_omp_stream_add(&thread->stream, loop->site, WP_OMP_WORK,
	                  several ? divide_up(count, loop->chunk) : 1, 0);
}

bool wp_omp_loop_next(struct wp_omp_thread *thread, uint64_t *first, uint64_t *end)
{
	struct wp_omp_loop_state *loop = &thread->frame->loop;

	if (!loop->site)
		return false;
	wp_omp_thread_tick(thread);
	if (loop->rest == loop->rest_end) {
		if (thread->stream.activity != WP_OMP_OVERHEAD)
			wp_omp_thread_step(thread, WP_OMP_SWITCH, 0, WP_OMP_OVERHEAD, loop->site);
		return false;
	}
	*first = loop->rest;
	*end = loop->rest_end;
	hand_out(thread, *first, end);
	return true;
}

void wp_omp_loop_got(struct wp_omp_thread *thread, bool got, uint64_t first, uint64_t *end)
{
	struct wp_omp_frame *frame = thread->frame;

	if (!frame->loop.site)
		return;
	wp_omp_thread_tick(thread);
	if (got) {
		hand_out(thread, first, end);
		return;
	}
	frame->loop.site = NULL;
	frame->work_site = frame->region;
	wp_omp_thread_work(thread, WP_OMP_SWITCH, 0);
}

void wp_omp_loop_doacross(struct wp_omp_thread *thread)
{
	struct wp_omp_frame *frame = thread->frame;

	if (!frame->team || frame->doacross_phase == frame->phase_start)
		return;
	frame->doacross_phase = frame->phase_start;
	wp_omp_thread_tick(thread);
	wp_omp_thread_work(thread, WP_OMP_DOACROSS, 0);
}
