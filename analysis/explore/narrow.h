/* A filter narrowed further, as someone who explores a run does step by step. */
#pragma once

#include "analysis/profile/profile.h"

/* All zeros changes nothing. */
struct wp_narrowing {
	uint64_t from, to; /* apply if `to` is not 0 */
	uint32_t thread;
	uint32_t cpu;                            /* plus one */
	const struct wp_call_function *function; /* only stacks through it */
	GPtrArray *hidden; /* NULL, or the paths of modules to fold into their callers */
};

/* The result has arrays of its own: see wp_filter_release(). */
struct wp_filter wp_filter_narrow(const struct wp_run *run, const struct wp_filter *base,
                                  const struct wp_narrowing *narrowing);
