/* Tells which target each process that a build tool started was for.
 *
 * Most commands belong to one target alone. Some, such as `mkdir -p obj`, are in the recipes of
 * many. Such a job goes to a target that ran another of its commands just before or after it, or
 * else to the first that was ready to start. */
#pragma once

#include "collector/builds/graph.h"

#define WP_NO_TARGET UINT32_MAX
#define WP_JOB_KEYS 2

/* A child process of a build tool. */
struct wp_tool_child {
	uint64_t start, end;        /* `end` is UINT64_MAX while it lives */
	uint64_t keys[WP_JOB_KEYS]; /* see wp_tool_child_set_command(); 0 before its exec */
	uint32_t thread;            /* its first */
	uint32_t target;
};
WP_DEFINE_ARRAY(wp_tool_children, struct wp_tool_child)

/* Sets the keys that the child's command may have in a rule: that of its arguments, and that of the
 * last alone, which is the command if a shell runs it. Both strings are as in struct wp_command. */
void wp_tool_child_set_command(struct wp_tool_child *child, const char *path,
                               const char *arguments);

/* Sets each child's `target`. They are in the order of their starts, and `order` is that of
 * wp_build_graph_order(). */
void wp_match_children(const struct wp_build_graph *graph, const struct wp_ids *order,
                       struct wp_tool_children *children);
