/* `bottlenecks` as JSON. Members are added to an open object. */
#pragma once

#include "views/content/bottlenecks.h"
#include "views/format/json.h"

void wp_bottlenecks_put_json(struct wp_json *json, const struct wp_bottlenecks_view *view);
