/* `wallprof openmp --json`. */
#pragma once

#include "analysis/summary/constructs.h"
#include "views/format/json.h"

void wp_constructs_put_json(struct wp_json *json, const struct wp_run *run,
                            const struct wp_construct_rows *rows);
