#include "collector/pipeline/workers.h"

#include <glib.h>
#include <stdbool.h>

#include "collector/os/resources.h"

#define CHUNK 16 /* iterations that a worker takes at a time */

struct wp_workers {
	GPtrArray *threads;
	GMutex lock; /* guards all below */
	GCond begun, ended;
	wp_iteration *iteration;
	void *context;
	size_t count, taken, done;
	unsigned n_started;
	bool stopping;
};

/* Needs the lock, and gives it up meanwhile. */
static void run_chunk(struct wp_workers *workers, unsigned worker)
{
	size_t first = workers->taken, end = MIN(first + CHUNK, workers->count);

	workers->taken = end;
	/* Each wakes the next, so that a short loop wakes few. */
	if (end < workers->count)
		g_cond_signal(&workers->begun);
	g_mutex_unlock(&workers->lock);
	for (size_t index = first; index < end; index++)
		workers->iteration(workers->context, index, worker);
	g_mutex_lock(&workers->lock);
	workers->done += end - first;
	if (workers->done == workers->count)
		g_cond_signal(&workers->ended);
}

static void *work(void *argument)
{
	struct wp_workers *workers = argument;

	wp_schedule_prompt();
	g_mutex_lock(&workers->lock);
	for (unsigned worker = workers->n_started++; !workers->stopping;) {
		if (workers->taken < workers->count)
			run_chunk(workers, worker);
		else
			g_cond_wait(&workers->begun, &workers->lock);
	}
	g_mutex_unlock(&workers->lock);
	return NULL;
}

struct wp_workers *wp_workers_new(unsigned count)
{
	struct wp_workers *workers = g_new0(struct wp_workers, 1);

	g_mutex_init(&workers->lock);
	g_cond_init(&workers->begun);
	g_cond_init(&workers->ended);
	workers->threads = g_ptr_array_new();
	for (GThread *thread;
	     count-- && (thread = g_thread_try_new("wallprof-unwind", work, workers, NULL));)
		g_ptr_array_add(workers->threads, thread);
	if (!workers->threads->len)
		g_clear_pointer(&workers, wp_workers_free);
	return workers;
}

void wp_workers_free(struct wp_workers *workers)
{
	if (!workers)
		return;
	g_mutex_lock(&workers->lock);
	workers->stopping = true;
	g_cond_broadcast(&workers->begun);
	g_mutex_unlock(&workers->lock);
	for (guint i = 0; i < workers->threads->len; i++)
		g_thread_join(workers->threads->pdata[i]);
	g_ptr_array_unref(workers->threads);
	g_mutex_clear(&workers->lock);
	g_cond_clear(&workers->begun);
	g_cond_clear(&workers->ended);
	g_free(workers);
}

void wp_workers_run(struct wp_workers *workers, size_t count, wp_iteration *iteration,
                    void *context)
{
	g_mutex_lock(&workers->lock);
	workers->iteration = iteration;
	workers->context = context;
	workers->count = count;
	workers->taken = workers->done = 0;
	g_cond_signal(&workers->begun);
	while (workers->done < count)
		g_cond_wait(&workers->ended, &workers->lock);
	g_mutex_unlock(&workers->lock);
}
