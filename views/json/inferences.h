/* `--explain` as JSON: the inference rules that an answer rests on. Each returns a new list. */
#pragma once

#include "analysis/path/path.h"
#include "analysis/replay/replay.h"
#include "views/format/json.h"

json_t *wp_path_inferences_json(const struct wp_path *path);
json_t *wp_reliances_json(const struct wp_reliances *reliances);
