/* Made-up recordings of an MPI job, one rank to a host. */
#pragma once

#include "tests/support/synth.h"

#define WP_NO_PEER (-1)

/* The thread's process runs /usr/bin/app as that rank from `time` on. */
void wp_become_rank(struct wp_synth *synth, uint32_t thread, uint64_t time, uint32_t rank);
/* A count of the PMPI library, of calls from the frame `caller` or of their messages to `peer`. */
void wp_count_mpi(struct wp_synth *synth, uint32_t thread, uint64_t time, const char *name,
                  const char *caller, int peer, uint64_t calls, uint64_t bytes);

/* Rank 1 runs `heavy` for 25 ms in each step. The others run `light` for 15 ms, and then spin in an
 * allreduce. At the end each sends 1000 bytes to rank 0. MPI_Init ends 10 ms after the start of the
 * job. The host's clock then shows `ahead` more than the job's; its time of day is wrong by
 * `day_error`. */
GBytes *wp_rank_recording(uint32_t rank, uint32_t steps, uint64_t ahead, uint64_t day_error);
