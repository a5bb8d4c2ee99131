/* From perf's names of events to what the kernel takes for them. */
#pragma once

#include <glib.h>
#include <linux/perf_event.h>
#include <stdbool.h>

#include "collector/counters/encoding.h"

#define WP_PMU_DIRECTORY "/sys/bus/event_source/devices"
#define WP_MAX_EVENTS 32

/* The events (struct wp_perf_event) of a list such as "memory,r01c2:u,cpu/event=0x3c,umask=1/",
 * each once. `pmus` is WP_PMU_DIRECTORY, or a tree like it. */
GArray *wp_perf_events_parse(const char *list, const char *pmus, GError **error);

/* The presets and the generic events, as literals. */
GPtrArray *wp_perf_event_names(void);

/* The read format of both kinds of time. */
struct wp_perf_reading {
	uint64_t count, enabled, running;
};

bool wp_perf_read(int fd, struct wp_perf_reading *reading);

/* `wanted_hz`, or the kernel's limit on samples a second if that is lower. The kernel refuses a
 * higher frequency in the same way as an event that it lacks. */
unsigned wp_perf_allowed_frequency(unsigned wanted_hz);

/* Whether perf_event_open() failing with errno `cause` means that the machine lacks the event. */
bool wp_perf_event_is_lacking(int cause);
