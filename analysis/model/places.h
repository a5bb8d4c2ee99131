/* Places in the program: functions, lines, and the stacks that hold them. The caller frees each
 * array.
 */
#pragma once

#include "analysis/model/run.h"

/* The function of the program that `stack` is charged to. */
static inline uint32_t wp_owner_function(const struct wp_run *run, uint32_t stack)
{
	return run->calls.nodes[run->calls.nodes[stack].owner].function;
}

bool *wp_nodes_of_function(const struct wp_calls *calls, uint32_t function);

/* `file` is a whole path, or its last components. Returns NULL if no stack has that line. */
bool *wp_nodes_of_line(const struct wp_calls *calls, const char *file, uint32_t line);

/* By function: the sum of `self` (by node) over the stacks that pass through it. */
double *wp_totals_by_function(const struct wp_calls *calls, const double *self);

bool wp_passes_through(const struct wp_calls *calls, uint32_t node, uint32_t function);

/* By node: those at or below a function whose name is ASCII and matches one of `patterns`, with *
 * and ?. The list is NULL-ended, or NULL. */
bool *wp_nodes_under(const struct wp_calls *calls, const char *const *patterns);
#define WP_PATTERNS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* By node: the runtime of the innermost function at or above it that has `duty`, or NULL. */
const struct wp_runtime **wp_nodes_on_duty(const struct wp_calls *calls, enum wp_duty duty);

/* Whether any function has it. */
bool wp_has_duty(const struct wp_calls *calls, enum wp_duty duty);
