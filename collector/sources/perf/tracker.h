/* Makes raw events of facts in time order, by remembering what each followed thread is doing.
 * It follows the threads that it is told of by WP_FACT_PRESENT, and all that they create. */
#pragma once

#include "collector/sources/perf/fact.h"
#include "collector/sources/perf/tracker_options.h"

struct wp_tracker;

/* Becomes the filter of `pipeline`, and must outlive it. Events that are no facts pass through. */
struct wp_tracker *wp_tracker_new(struct wp_pipeline *pipeline,
                                  const struct wp_tracker_options *options);
void wp_tracker_free(struct wp_tracker *tracker);
