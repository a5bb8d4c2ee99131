/* Writes the part of a build graph that matters to one run of a tool. */
#pragma once

#include "collector/builds/matching.h"
#include "recording/writer.h"

/* Matches the children of thread `tool` to targets. Writes each target that had one, and those
 * without commands through which one of these needs another. */
void wp_write_build_graph(struct wp_writer *writer, uint32_t tool,
                          const struct wp_build_graph *graph, struct wp_tool_children *children);
