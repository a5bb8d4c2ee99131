/* Asks GNU make for its build graph.
 *
 * Only make can say what a makefile means. So after the build it is started again, as it was, for a
 * dry run that takes every target as out of date and prints its commands and its database. Even a
 * dry run starts some recipes: those that name $(MAKE) or begin with "+", and those that remake
 * makefiles. Here their shell is told to do nothing. $(shell ...) does run, in a sandbox. */
#pragma once

#include "collector/builds/graph.h"
#include "collector/builds/invocation.h"

/* NULL if make gave no database by `deadline_us`, on the monotonic clock. */
struct wp_build_graph *wp_make_ask(const struct wp_invocation *invocation, int64_t deadline_us);

/* The graph in the output of such a dry run. It changes `output`. */
struct wp_build_graph *wp_make_parse(char *output);
