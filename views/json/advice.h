/* Predictions, findings, phases, the Amdahl curve and locks as JSON. Each returns a new reference,
 * with the keys that docs/json.md lists. */
#pragma once

#include <jansson.h>

#include "analysis/findings/findings.h"
#include "analysis/replay/scaling.h"
#include "analysis/summary/locks.h"
#include "analysis/summary/phases.h"

json_t *wp_prediction_json(const struct wp_run *run, const struct wp_prediction *prediction);
json_t *wp_findings_json(const struct wp_run *run, const struct wp_findings *findings);
json_t *wp_phases_json(const struct wp_run *run, const struct wp_phases *phases);
json_t *wp_levels_json(const struct wp_phases *phases);
json_t *wp_scaling_json(const struct wp_run *run, const struct wp_scaling *scaling);
json_t *wp_locks_json(const struct wp_run *run, const struct wp_locks *locks);
