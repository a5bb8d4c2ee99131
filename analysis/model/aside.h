/* Work that a second thread does meanwhile, where the run is large enough to pay for one. */
#pragma once

#include <stdatomic.h>

#include "analysis/model/run.h"

#define WP_ASIDE_EVENTS 50000

/* Calls `work` on a new thread; or at once, for a small run or if no thread can be had. */
static inline GThread *wp_aside_start(const struct wp_run *run, GThreadFunc work, void *data)
{
	GThread *thread = NULL;

	if (run->quality.events >= WP_ASIDE_EVENTS)
		thread = g_thread_try_new("wallprof-aside", work, data, NULL);
	if (!thread)
		work(data);
	return thread;
}

/* Waits for the work to be done. May be repeated. */
static inline void wp_aside_finish(GThread **thread)
{
	if (*thread)
		g_thread_join(g_steal_pointer(thread));
}

struct wp_sharer {
	void (*work)(void *state, uint32_t item);
	void *state;
	atomic_uint *next;
	uint32_t count;
};

static inline void *wp_sharer_run(void *data)
{
	const struct wp_sharer *sharer = data;

	for (uint32_t item; (item = atomic_fetch_add(sharer->next, 1)) < sharer->count;)
		sharer->work(sharer->state, item);
	return NULL;
}

/* Calls `work` once for each item below `count`, in no set order. Two threads may share the items;
 * one passes state `first` and the other `second`. */
static inline void wp_aside_share(const struct wp_run *run, uint32_t count,
                                  void (*work)(void *state, uint32_t item), void *first,
                                  void *second)
{
	atomic_uint next = 0;
	struct wp_sharer own = {work, first, &next, count}, other = {work, second, &next, count};
	GThread *aside = wp_aside_start(run, wp_sharer_run, &other);

	wp_sharer_run(&own);
	wp_aside_finish(&aside);
}
