/* A perf event, and the ring that its records arrive in. */
#pragma once

#include <linux/perf_event.h>
#include <stddef.h>
#include <sys/types.h>

/* Returns a descriptor that closes on exec, or -1 with errno. A `pid` of -1 is every process. */
int wp_perf_open(struct perf_event_attr *attributes, pid_t pid, int cpu);
/* The same in the group of the descriptor `leader`, or in none if that is -1. */
int wp_perf_open_in_group(struct perf_event_attr *attributes, pid_t pid, int cpu, int leader);

struct wp_perf_ring;

/* Takes `fd` in any case. `size` is a power of two, at least a page. NULL, with errno, on failure.
 */
struct wp_perf_ring *wp_perf_ring_new(int fd, size_t size);
void wp_perf_ring_free(struct wp_perf_ring *ring);

/* The bytes of the records that are there to be read now. */
size_t wp_perf_ring_pending(const struct wp_perf_ring *ring);

/* Gives the room of the last record back to the kernel, as the next wp_perf_ring_next() would. */
void wp_perf_ring_release(struct wp_perf_ring *ring);

/* The next record in one piece, valid until the next call, or NULL when there is none now. */
const struct perf_event_header *wp_perf_ring_next(struct wp_perf_ring *ring);
