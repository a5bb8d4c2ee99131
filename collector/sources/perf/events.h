/* The perf events of a live recording, and their rings.
 *
 * Each CPU has two rings, so that a flood of stacks cannot push out the schedule. Everything with a
 * stack goes to the large one, and switches, wake-ups, calls, mappings and births to the small one.
 */
#pragma once

#include "collector/os/error.h"
#include "collector/sources/options.h"
#include "collector/sources/perf/records.h"
#include "collector/sources/perf_ring.h"
#include "recording/writer.h"

struct wp_event_ring {
	struct wp_perf_ring *ring;
	int fd, cpu;
	size_t size;
	bool has_stacks;
	/* The reader's. */
	uint64_t last_time;
	bool overflow_reported;
};

struct wp_events {
	struct wp_records *records;
	GArray *rings; /* struct wp_event_ring; each CPU's large one, then its small one */
	unsigned frequency_hz;
	bool traced;    /* the scheduler's tracepoints are among the events */
	bool user_only; /* the kernel's code is not sampled */
	bool cycles;
	struct wp_events_private *private;
};

/* Finds out what this user may have. */
struct wp_events *wp_events_new(const struct wp_collector_options *options, GError **error);
void wp_events_free(struct wp_events *events);

/* Opens the events for `pid` and all that it will create. The first call makes the rings, which the
 * events of later ones share. */
bool wp_events_follow(struct wp_events *events, pid_t pid, GError **error);
/* Switches those with stacks on or off. */
void wp_events_take_stacks(struct wp_events *events, bool enabled);
/* Closes the events and their rings. */
void wp_events_close(struct wp_events *events);
