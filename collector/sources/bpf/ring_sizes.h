/* How large each CPU's two rings are. */
#pragma once

#include <stdint.h>

#include "bpf/protocol.h"
#include "collector/sources/options.h"

/* The most data that a ring can have before Linux 6.0. */
#define WP_PORTABLE_RING_DATA (2 << 20)

/* Sets `slots` and `data_size`. Unless the user chose a size, all rings together take at most 1 GiB
 * and a 32nd of the machine's `memory` in bytes. */
void wp_ring_sizes(const struct wp_collector_options *options, unsigned cpus, uint64_t memory,
                   struct wp_bpf_settings *settings);
