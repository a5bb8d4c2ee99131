#include "lib/openmp/thread.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/channel.h"

#define SUMS_BYTES (WP_OMP_MAX_SITES * sizeof(struct wp_omp_sums))
#define TASK_COUNTER_BITS 40 /* of a task's id; the others number the thread that created it */

__thread struct wp_omp_thread *wp_omp_own;
static __thread bool tried;

static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_key_t exit_key;
static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;
static struct wp_omp_thread *threads;
static uint64_t n_threads;

static void send_last_fold(struct wp_omp_thread *thread)
{
	uint64_t elapsed = wp_omp_stream_tick(&thread->stream);

	wp_omp_stream_unfold(&thread->stream, thread->stream.activity == WP_OMP_OUTSIDE ? elapsed : 0);
}

static void at_thread_exit(void *state)
{
	struct wp_omp_thread *thread = state, **link = &threads;

	pthread_mutex_lock(&list_lock);
	while (*link != thread)
		link = &(*link)->next;
	*link = thread->next;
	pthread_mutex_unlock(&list_lock);
	wp_omp_own = NULL;
	send_last_fold(thread);
	for (struct wp_omp_frame *frame = thread->initial.above, *above; frame; frame = above) {
		above = frame->above;
		free(frame);
	}
	munmap(thread->stream.sums, SUMS_BYTES);
	free(thread);
}

/* Idle workers never run again, so the thread that ends the program sends their sums. */
static __attribute__((destructor)) void at_exit(void)
{
	pthread_mutex_lock(&list_lock);
	for (struct wp_omp_thread *thread = threads; thread; thread = thread->next)
		if (thread == wp_omp_own || thread->stream.activity == WP_OMP_OUTSIDE)
			send_last_fold(thread);
	pthread_mutex_unlock(&list_lock);
}

static void *map_sums(void *address)
{
	return mmap(address, SUMS_BYTES, PROT_READ | PROT_WRITE,
	            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (address ? MAP_FIXED : 0), -1, 0);
}

/* The child keeps its frames, since it may return through them. The sums are the parent's. */
static void in_forked_child(void)
{
	struct wp_omp_thread *thread = wp_omp_own;

	pthread_mutex_init(&list_lock, NULL);
	threads = thread;
	if (!thread)
		return;
	thread->next = NULL;
	thread->announced = 0;
	thread->stream.tid = syscall(SYS_gettid);
	thread->stream.folding = false;
	thread->stream.unplaced_ns = 0;
	thread->stream.used = NULL;
	map_sums(thread->stream.sums);
}

/* This key is made before the channel's, so that its destructor runs while the ring is open. */
static void set_up(void)
{
	pthread_key_create(&exit_key, at_thread_exit);
	pthread_atfork(NULL, NULL, in_forked_child);
}

struct wp_omp_thread *wp_omp_thread_create(void)
{
	if (tried)
		return NULL;
	tried = true;
	pthread_once(&once, set_up);
	if (!wp_channel_is_open())
		return NULL;

	int saved_errno = errno;
	struct wp_omp_sums *sums = map_sums(NULL);
	if (sums != MAP_FAILED) {
		struct wp_omp_thread *thread = wp_omp_allocate_lines(sizeof(*thread));

		*thread = (struct wp_omp_thread){
			.stream = {.now = wp_channel_now(), .tid = syscall(SYS_gettid), .sums = sums},
			.frame = &thread->initial};
		pthread_mutex_lock(&list_lock);
		thread->next_task = ++n_threads << TASK_COUNTER_BITS;
		thread->next = threads;
		threads = thread;
		pthread_mutex_unlock(&list_lock);
		pthread_setspecific(exit_key, wp_omp_own = thread);
	}
	errno = saved_errno;
	return wp_omp_own;
}

struct wp_omp_frame *wp_omp_thread_push(struct wp_omp_thread *thread)
{
	struct wp_omp_frame *below = thread->frame, *frame = below->above;

	if (!frame) {
		frame = below->above = wp_omp_allocate_lines(sizeof(*frame));
		*frame = (struct wp_omp_frame){.below = below};
	}
	below->activity = thread->stream.activity;
	below->site = thread->stream.site;
	frame->library = below->library;
	frame->task = NULL;
	frame->team = NULL;
	frame->loop.site = NULL;
	frame->is_explicit = frame->is_hidden = false;
	return thread->frame = frame;
}

void wp_omp_thread_announce(struct wp_omp_thread *thread, enum wp_omp_runtime runtime)
{
	if (thread->announced & 1U << runtime)
		return;
	thread->announced |= 1U << runtime;
	wp_omp_stream_announce(&thread->stream, runtime);
}
