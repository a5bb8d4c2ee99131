/* A backend: a way to follow a live command, which feeds the pipeline.
 * The calls mirror those of collector/collector.h, and `source` is what `open` returned. */
#pragma once

#include "collector/os/error.h"
#include "collector/pipeline/pipeline.h"
#include "collector/sources/options.h"

struct wp_source_type {
	/* An error other than WP_COLLECTOR_ERROR_FAILED lets `auto` try the next backend. */
	void *(*open)(const struct wp_collector_options *options, GError **error);
	void (*free)(void *source);
	/* The kernel side's table of known stacks, which lives as long as the source. May be NULL. */
	struct wp_known_set *(*known)(void *source);
	bool (*follow)(void *source, pid_t pid, GError **error);
	/* Both are NULL for a backend that cannot attach. */
	bool (*attach)(void *source, pid_t pid, GError **error);
	bool (*attach_cgroup)(void *source, const char *path, GError **error);
	/* `pipeline` is the source's until it stops. `writer` and `stacks` must last as long. */
	void (*start)(void *source, struct wp_writer *writer, struct wp_stacks *stacks,
	              struct wp_pipeline *pipeline);
	void (*set_paused)(void *source, bool paused);
	void (*mark)(void *source, const char *name);
	/* Adds the last events to the pipeline. Valid at any stage. */
	void (*stop)(void *source);
};

extern const struct wp_source_type wp_bpf_source, wp_perf_source, wp_ptrace_source;
