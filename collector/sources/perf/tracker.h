/* Makes raw events of facts in time order, by remembering what each followed thread is doing.
 * It follows the threads that it is told of by WP_FACT_PRESENT, and all that they create. */
#pragma once

#include "collector/sources/perf/fact.h"

struct wp_tracker_options {
	/* The source sends WP_EV_START, and its own records are of followed threads alone. Otherwise
	 * the run starts with the first event of a followed thread. */
	bool live;
	bool paused;          /* until the first WP_EV_RESUME, which then starts the run */
	bool sees_deaths;     /* the last switch of each thread is traced */
	bool sees_calls;      /* so is each call of exit and exit_group */
	bool misses_arrivals; /* threads are seen to leave a CPU, but not to get one */
	bool follows_all;     /* any new thread, whoever creates it */
	GHashTable *roots;    /* pids to follow when they are created; borrowed, or NULL */
};

struct wp_tracker;

/* Becomes the filter of `pipeline`, and must outlive it. Events that are no facts pass through. */
struct wp_tracker *wp_tracker_new(struct wp_pipeline *pipeline,
                                  const struct wp_tracker_options *options);
void wp_tracker_free(struct wp_tracker *tracker);
