/* An event in the terms of perf_event_open(). */
#pragma once

#include <glib.h>
#include <linux/perf_event.h>
#include <stdbool.h>

#include "recording/cpulist.h"

/* An event as one PMU knows it. Only the attributes that choose the event are set. */
struct wp_encoding {
	struct perf_event_attr attributes;
	struct wp_cpulist cpus; /* those that the PMU serves; empty for all */
	uint64_t leader_config; /* if not 0, an event of the same PMU that must lead its group */
};

#define WP_MAX_ENCODINGS 4

struct wp_perf_event {
	char name[128]; /* perf's main name for it, with any modifiers */
	/* One for each kind of core that has it. None if the name tells that the machine lacks it. */
	struct wp_encoding encodings[WP_MAX_ENCODINGS];
	unsigned n_encodings;
};
