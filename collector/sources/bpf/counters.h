/* The events of `record -e`: one perf event for each on each CPU, which runs bpf/counters.h. */
#pragma once

#include "collector/pipeline/pipeline.h"
#include "collector/sources/bpf/kernel_side.h"

struct wp_counters;

/* Opens the events of `options`, which may be none. One that the machine lacks is no error.
 * `kernel` must outlive the result. */
struct wp_counters *wp_counters_new(struct wp_kernel_side *kernel,
                                    const struct wp_collector_options *options, GError **error);
void wp_counters_free(struct wp_counters *counters);

/* Defines the counters, and lets their samples flow. */
void wp_counters_start(struct wp_counters *counters, struct wp_writer *writer);
/* Adds the readings that tell how much of the time each was counted. Call it once, at the end. */
void wp_counters_read(const struct wp_counters *counters, struct wp_pipeline *pipeline);
