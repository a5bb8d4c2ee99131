/* `report` as JSON. Members are added to an open object. */
#pragma once

#include "views/content/report.h"
#include "views/format/json.h"

/* Lists every function and group, whatever the limit. */
void wp_report_json(struct wp_json *json, const struct wp_report *report);
