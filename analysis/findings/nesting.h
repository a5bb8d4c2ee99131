/* Nested parallelism: several threads or processes call a library that starts threads of its own,
 * such as a BLAS. They then take turns at the library's lock, or compete with its threads for CPUs.
 *
 * The remedy is to give the library one thread. It then also does less work in all, which no replay
 * can tell, so this finding has no forecast. */
#pragma once

#include "analysis/findings/survey.h"

/* If `stack` is in such a library, the variable that sizes its pool. Else NULL. */
const char *wp_threads_variable_at(const struct wp_calls *calls, uint32_t stack);

bool wp_has_nesting(const struct wp_survey *survey);

/* Adds the finding and returns true, if the run has nested parallelism. */
bool wp_find_nesting(struct wp_survey *survey);
