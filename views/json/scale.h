/* A scaling study as JSON. */
#pragma once

#include "views/content/scale.h"
#include "views/format/json.h"

void wp_scale_put_json(struct wp_json *json, const struct wp_scale_view *view);
