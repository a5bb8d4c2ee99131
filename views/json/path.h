/* `critical-path` as JSON. Members are added to an open object. */
#pragma once

#include "views/content/path.h"
#include "views/format/json.h"

void wp_path_put_json(struct wp_json *json, const struct wp_path_view *view);
