/* A build tool's own view of a build: the targets, what each needs, and the commands that make it.
 *
 * The readers of ninja's and make's rules fill one in. Targets have dense ids from 0, in the order
 * in which they were first named. Source files are targets too, with no needs and no commands. */
#pragma once

#include "base/array.h"

struct wp_declared_target {
	char *name;
	struct wp_ids needs;
	struct wp_times commands; /* each is a wp_command_key(), in the order in which they run */
	const char *pool;         /* interned, or NULL */
	uint32_t pool_depth;      /* how many of that pool's targets may run at once */
};
WP_DEFINE_ARRAY(wp_declared_targets, struct wp_declared_target)

typedef struct wp_build_graph {
	struct wp_declared_targets targets;
	GHashTable *ids; /* by name */
} WpBuildGraph;

struct wp_build_graph *wp_build_graph_new(void);
void wp_build_graph_free(struct wp_build_graph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpBuildGraph, wp_build_graph_free)

/* The id of the target of that name, which is added if it is new. That may move the targets. */
uint32_t wp_build_graph_target(struct wp_build_graph *graph, const char *name);
void wp_build_graph_add_need(struct wp_build_graph *graph, uint32_t target, const char *needed);

/* Every id, each after those of its needs. Of a cycle, one need is ignored, as make does. */
struct wp_ids wp_build_graph_order(const struct wp_build_graph *graph);

/* A hash that is the same for a command as a rule spells it and as its process's arguments have it
 * (joined as in struct wp_command). It ignores spacing, quoting, the program's folder, and what
 * lies beyond the length to which recorded arguments may be cut. */
uint64_t wp_command_key(const char *command);
