/* The parts of perf.data that describe the recording. A damaged one gives what it can. */
#pragma once

#include "collector/sources/import/origin.h"
#include "collector/sources/perf/records.h"

enum wp_perf_feature {
	WP_FEATURE_TRACING_DATA = 1,
	WP_FEATURE_BUILD_ID = 2,
	WP_FEATURE_HOSTNAME = 3,
	WP_FEATURE_OSRELEASE = 4,
	WP_FEATURE_ARCH = 6,
	WP_FEATURE_NRCPUS = 7,
	WP_FEATURE_CPUDESC = 8,
	WP_FEATURE_CMDLINE = 11,
	WP_FEATURE_EVENT_DESC = 12,
	WP_FEATURE_DIR_FORMAT = 24,
};

void wp_perf_feature_read(uint64_t feature, struct wp_cursor section, struct wp_origin *origin,
                          struct wp_tracepoints *tracepoints);

/* Adds the event to `origin`, under perf's usual name until a feature tells a better one. */
void wp_perf_describe_event(const struct perf_event_attr *attributes, struct wp_origin *origin);
