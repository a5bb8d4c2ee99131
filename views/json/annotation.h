/* `annotate` as JSON. Members are added to an open object. */
#pragma once

#include "views/content/annotation.h"
#include "views/format/json.h"

void wp_annotation_put_json(struct wp_json *json, const struct wp_annotation *view);
