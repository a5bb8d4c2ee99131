/* Builds struct wp_calls from a recording's stacks, and judges what each stack was doing. */
#pragma once

#include "analysis/load/calls/runtimes.h"

typedef struct wp_call_builder WpCallBuilder;

/* Fills `calls`, which the builder owns and updates as nodes are added. Borrows its arguments. */
struct wp_call_builder *wp_call_builder_new(const struct wp_tables *tables,
                                            const struct wp_runtimes *runtimes,
                                            struct wp_calls *calls);
/* Frees what only adding nodes needs. After it, `calls` stays, and the builder can only be freed.
 */
void wp_call_builder_finish(struct wp_call_builder *builder);
void wp_call_builder_free(struct wp_call_builder *builder);

/* By stack of the recording: its node. */
const uint32_t *wp_call_builder_nodes(const struct wp_call_builder *builder);
/* By node. Adding nodes may move it. */
const struct wp_stack_class *wp_call_builder_classes(const struct wp_call_builder *builder);

/* The node under `parent` for a marker with a static name, or for a region whose name it borrows.
 */
uint32_t wp_call_builder_marker(struct wp_call_builder *builder, uint32_t parent, const char *name);
uint32_t wp_call_builder_region(struct wp_call_builder *builder, uint32_t parent, const char *name);

/* The node for the frames from `top` down to its descendant `node`, hung under `parent`. */
uint32_t wp_call_builder_graft(struct wp_call_builder *builder, uint32_t parent, uint32_t top,
                               uint32_t node);
