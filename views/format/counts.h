/* The words and JSON values for counted events, which recordings and `stat` share. NAN stands for a
 * figure that is not known, and becomes "-" or null. */
#pragma once

#include "analysis/summary/ratios.h"
#include "views/format/json.h"
#include "views/format/term.h"

/* "12,345", "1.23 G", or a duration for an event that is a clock. `event` may be "". */
struct wp_word wp_event_count(const char *event, double count);
struct wp_word wp_ratio_word(const struct wp_ratio *ratio, double value);
json_t *wp_json_count(double count);
/* Sets a member whose key is raw text, and takes over `value`. */
void wp_json_set_named(json_t *object, const char *raw_key, json_t *value);
