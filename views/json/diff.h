/* `diff` as JSON. Members are added to an open object. */
#pragma once

#include "views/content/diff.h"
#include "views/format/json.h"

void wp_diff_put_json(struct wp_json *json, const struct wp_diff_view *view);
