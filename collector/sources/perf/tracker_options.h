/* What the tracker may assume about the facts that its source sends. */
#pragma once

#include <glib.h>
#include <stdbool.h>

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
