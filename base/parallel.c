#include "base/parallel.h"

#include <glib.h>
#include <sched.h>
#include <stdatomic.h>

/* Starting a thread takes about as long as analysing a few thousand events. */
#define MIN_PARALLEL_SIZE 50000

struct loop {
	wp_iteration *iteration;
	void *context;
	size_t count;
	atomic_size_t next_index;
	atomic_uint next_worker;
};

static void take_iterations(struct loop *loop, unsigned worker)
{
	for (size_t index; (index = atomic_fetch_add(&loop->next_index, 1)) < loop->count;)
		loop->iteration(loop->context, index, worker);
}

static void *run_worker(void *data)
{
	struct loop *loop = data;
	take_iterations(loop, atomic_fetch_add(&loop->next_worker, 1));
	return NULL;
}

void wp_parallel_for(size_t count, unsigned workers, wp_iteration *iteration, void *context)
{
	struct loop loop = {iteration, context, count, 0, 1};
	g_autofree GThread **threads = g_new0(GThread *, workers);
	for (unsigned i = 1; i < workers && i < count; i++)
		threads[i] = g_thread_try_new("wallprof-worker", run_worker, &loop, NULL);
	take_iterations(&loop, 0);
	for (unsigned i = 1; i < workers; i++)
		if (threads[i])
			g_thread_join(threads[i]);
}

unsigned wp_workers_for(size_t size, unsigned most)
{
	if (size < MIN_PARALLEL_SIZE)
		return 1;
	/* GLib before 2.78 counts the CPUs that affinity forbids. */
	cpu_set_t allowed;
	unsigned cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0
	                    ? (unsigned)CPU_COUNT(&allowed)
	                    : g_get_num_processors();
	return CLAMP(most, 1, cpus);
}
