/* `regions` as JSON. Members are added to an open object. */
#pragma once

#include "views/content/regions.h"
#include "views/format/json.h"

void wp_regions_put_json(struct wp_json *json, const struct wp_regions_view *view);
