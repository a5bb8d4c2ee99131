/* Where the CPU time went, and the POP efficiencies, as JSON. Each returns a new reference. */
#pragma once

#include "analysis/summary/cpu_time.h"
#include "views/format/json.h"

json_t *wp_cpu_time_json(const struct wp_cpu_time *time);
json_t *wp_efficiencies_json(const struct wp_efficiencies *efficiencies);
