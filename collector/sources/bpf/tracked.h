/* Whom the eBPF source was asked to follow, and the thread snapshots that introduce their threads.
 */
#pragma once

#include "collector/sources/bpf/decode.h"
#include "collector/sources/bpf/kernel_side.h"
#include "collector/sources/bpf/mappings.h"

struct wp_tracked;

/* `kernel` and `mappings` must outlive its use. */
struct wp_tracked *wp_tracked_new(struct wp_kernel_side *kernel, struct wp_mappings *mappings);
void wp_tracked_free(struct wp_tracked *tracked);

/* As the calls of the same names in collector/collector.h. */
bool wp_tracked_follow(struct wp_tracked *tracked, pid_t pid, GError **error);
bool wp_tracked_attach(struct wp_tracked *tracked, pid_t pid, GError **error);
bool wp_tracked_attach_cgroup(struct wp_tracked *tracked, const char *path, GError **error);

/* Adds the threads that those calls found, and the commands that they run. It writes the
 * CPUs that they may use. Returns whether a held command is among them. */
bool wp_tracked_introduce(struct wp_tracked *tracked, const struct wp_decoder *decoder,
                          struct wp_writer *writer);

enum wp_snapshot {
	WP_SNAPSHOT_STATES,  /* of every thread */
	WP_SNAPSHOT_STACKS,  /* the same, with the stacks of those that wait, which can be slow */
	WP_SNAPSHOT_JOINERS, /* only threads that were not followed before, and their commands */
};

/* Adds a FOUND event for each thread. Returns false if they could not be listed. */
bool wp_tracked_snapshot(struct wp_tracked *tracked, const struct wp_decoder *decoder,
                         enum wp_snapshot kind);
