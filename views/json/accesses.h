/* A run's sampled memory accesses, as JSON. */
#pragma once

#include "analysis/summary/accesses.h"
#include "views/format/json.h"

void wp_accesses_put_json(struct wp_json *json, const struct wp_run *run,
                          const struct wp_memory *memory);
