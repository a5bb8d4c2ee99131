/* Names of JIT code, from the /tmp/perf-PID.map that its runtime writes: a line "START SIZE NAME"
 * for each function, with both numbers in hex. A later line replaces what it overlaps. */
#pragma once

#include "symbols/elf/module.h"
#include "symbols/names/name.h"

/* `origin` must outlive the map, which is empty until it is updated. */
struct wp_perf_map *wp_perf_map_new(const struct wp_jit_origin *origin);
void wp_perf_map_free(struct wp_perf_map *map);

/* Reads the lines that were added since the last call. Anyone can make files in /tmp, so it is
 * ignored if it is a link, belongs to neither the process's user nor root, or is older than the
 * process. */
void wp_perf_map_update(struct wp_perf_map *map);

bool wp_perf_map_name(struct wp_perf_map *map, uint64_t address, struct wp_code_name *name);
size_t wp_perf_map_bytes(const struct wp_perf_map *map);
