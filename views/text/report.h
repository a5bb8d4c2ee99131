/* `report` for a terminal. */
#pragma once

#include "views/content/report.h"
#include "views/format/term.h"

void wp_report_print(const struct wp_term *term, const struct wp_report *report);
