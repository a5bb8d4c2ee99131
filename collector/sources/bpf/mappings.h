/* Watches the executable mappings that processes make, through perf's records of them.
 *
 * One event on each CPU sees the whole machine. Events tied to the followed tasks would see less,
 * but the kernel would copy them at every fork and swap them at every switch.
 */
#pragma once

#include "collector/sources/drainer.h"
#include "recording/cpulist.h"

struct wp_mappings;

/* `drainer` is woken when a ring is filling. NULL, with errno, on failure. */
struct wp_mappings *wp_mappings_new(const struct wp_cpulist *cpus, struct wp_drainer *drainer);
void wp_mappings_free(struct wp_mappings *mappings);

/* Starts the thread that opens files for `stacks`, which must outlive `mappings`. */
void wp_mappings_start(struct wp_mappings *mappings, struct wp_stacks *stacks);

/* Adds the records so far to `pipeline`. */
void wp_mappings_drain(struct wp_mappings *mappings, struct wp_pipeline *pipeline);

/* Makes `pid` one of the processes whose files are opened. */
void wp_mappings_follow(struct wp_mappings *mappings, uint32_t pid);

/* Has another thread take hold of the files that the last drain saw followed processes map, since
 * they may be gone before the pipeline reaches them. */
void wp_mappings_open_files(struct wp_mappings *mappings);
