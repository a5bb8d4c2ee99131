/* `wallprof targets --json`. */
#pragma once

#include "analysis/summary/slack.h"
#include "views/format/json.h"

void wp_targets_put_json(struct wp_json *json, const struct wp_slack *slack);
