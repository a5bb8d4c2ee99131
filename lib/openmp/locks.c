#include "lib/openmp/locks.h"

void wp_omp_lock_acquire(struct wp_omp_thread *thread, struct wp_omp_site *site, uintptr_t lock)
{
	if (!thread->frame->work_site)
		return;
	wp_omp_thread_tick(thread);
	wp_omp_thread_step(thread, WP_OMP_ACQUIRE, lock, WP_OMP_LOCK_WAIT, site);
}

static struct wp_omp_held *find_held(struct wp_omp_thread *thread, uintptr_t lock)
{
	for (unsigned i = thread->n_held; i-- > 0;)
		if (thread->held[i].lock == lock)
			return &thread->held[i];
	return NULL;
}

void wp_omp_lock_acquired(struct wp_omp_thread *thread, uintptr_t lock, bool got)
{
	struct wp_omp_site *site = thread->stream.site;

	if (thread->stream.activity != WP_OMP_LOCK_WAIT)
		return;
	wp_omp_thread_tick(thread);
	struct wp_omp_held *held = got ? find_held(thread, lock) : NULL;
	if (held) /* a nestable lock */
		held->depth++;
	got = got && !held && thread->n_held < WP_OMP_MAX_HELD;
	if (got)
		thread->held[thread->n_held++] = (struct wp_omp_held){lock, thread->stream.now, site, 1};
	wp_omp_thread_work(thread, got ? WP_OMP_ACQUIRED : WP_OMP_SWITCH, got ? lock : 0);
	wp_omp_stream_add(&thread->stream, site, WP_OMP_CALLS, got, 0);
}

void wp_omp_lock_release(struct wp_omp_thread *thread, uintptr_t lock)
{
	struct wp_omp_held *held = find_held(thread, lock);

	if (!held || --held->depth)
		return;
	wp_omp_thread_tick(thread);
	wp_omp_thread_work(thread, WP_OMP_RELEASE, lock);

	uint64_t length = thread->stream.now - held->since;
	struct wp_omp_sums *sums =
		wp_omp_stream_add(&thread->stream, held->site, WP_OMP_HELD, 0, length);
	if (sums)
		sums->lock = sums->ns[WP_OMP_HELD] == length || sums->lock == lock ? lock : 0;
	*held = thread->held[--thread->n_held];
}

bool wp_omp_lock_is_held(struct wp_omp_thread *thread, uintptr_t lock)
{
	return find_held(thread, lock);
}
