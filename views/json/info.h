/* A description of a recording and its quality, as JSON. */
#pragma once

#include "analysis/summary/thread_times.h"
#include "views/format/json.h"

void wp_info_json(struct wp_json *json, const struct wp_run *run,
                  const struct wp_thread_times *times);
