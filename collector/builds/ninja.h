/* Reads the build graph from ninja's files: build.ninja, those that it includes, and the dyndep
 * files in which Fortran and C++ modules add their dependencies.
 *
 * ninja's own tools print no pools, and no command for a target without inputs, so the files are
 * read here. Nothing is run. */
#pragma once

#include "collector/builds/graph.h"
#include "collector/builds/invocation.h"

/* NULL if a file cannot be read with the calling thread's rights, or is not in ninja's syntax. */
struct wp_build_graph *wp_ninja_read(const struct wp_invocation *invocation);
