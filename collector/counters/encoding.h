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
};
