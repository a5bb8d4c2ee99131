/* `wallprof targets` for people. */
#pragma once

#include "analysis/summary/slack.h"
#include "views/format/term.h"

/* `limit` is the most rows of each list. */
void wp_targets_print(const struct wp_term *term, const struct wp_slack *slack, uint32_t limit);
