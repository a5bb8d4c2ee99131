/* One event, counted exactly in some threads and in all that they start. */
#pragma once

#include "collector/counters/events.h"

enum wp_meter_status {
	WP_METER_COUNTING,
	WP_METER_MISSING,   /* the machine lacks the event */
	WP_METER_FORBIDDEN, /* the kernel does not let this user count it */
};

struct wp_meter {
	char name[sizeof(((struct wp_perf_event *)0)->name) + 2];
	enum wp_meter_status status;
	bool user_only; /* the kernel's part had to be left out; `name` then ends in ":u" */
	GArray *fds;    /* `n_pmus` for each thread */
	unsigned n_pmus;
};

/* `tids` is a list of pointers. With `at_exec`, counting starts at a thread's exec. Fails only for
 * want of descriptors or memory; clear `meter` in any case. */
bool wp_meter_open(struct wp_meter *meter, const struct wp_perf_event *event, const GList *tids,
                   bool at_exec, GError **error);
void wp_meter_clear(struct wp_meter *meter);

/* The sums so far. */
struct wp_perf_reading wp_meter_read(const struct wp_meter *meter);

/* A thread's reading, from one for each kind of core of a hybrid CPU. Each of those is enabled all
 * the time, and runs only while the thread is on its kind. */
struct wp_perf_reading wp_reading_of_cores(const struct wp_perf_reading *cores, unsigned count);
/* The count, scaled for multiplexing. NAN if the event was wanted and never had a counter. */
double wp_reading_estimate(struct wp_perf_reading reading);
