/* A description of a recording and its quality, for a terminal. */
#pragma once

#include "analysis/summary/thread_times.h"
#include "views/format/term.h"

void wp_info_print(const struct wp_term *term, const char *file, const struct wp_run *run,
                   const struct wp_thread_times *times);
