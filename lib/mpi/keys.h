/* Keys that are equal on every rank for the same message or collective: see enum wp_mpi in
 * recording/event.h.
 *
 * A key holds the operation's sequence number, so ranks agree on it even if one of them traced only
 * some of its calls. Each operation must therefore take its key once, traced or not. A key of 0
 * means that there is none. Any thread may call these functions.
 */
#pragma once

#include "lib/mpi/calls.h"

#pragma GCC visibility push(hidden)

/* An ordered set of ranks. Communicators with the same members share one, and it is never freed. */
struct wp_mpi_group {
	struct wp_mpi_group *next;
	uint64_t key;
	uint64_t collectives; /* so far */
	int own_rank, size;
	int world_ranks[];
};

/* Call it once, after MPI_Init. Until then there are no groups. */
void wp_mpi_keys_begin(void);

/* NULL for an intercommunicator, and for a call that is not counted. */
struct wp_mpi_group *wp_mpi_group_of(const struct wp_mpi_call *call, MPI_Comm comm);
/* The same for the members of a file or a window. Frees `members`. */
struct wp_mpi_group *wp_mpi_group_take(MPI_Group members);

/* Each takes the next sequence number. `group` may be NULL, and `peer` MPI_PROC_NULL. */
uint64_t wp_mpi_collective_key(struct wp_mpi_group *group);
uint64_t wp_mpi_send_key(const struct wp_mpi_group *group, int peer, int tag);
uint64_t wp_mpi_receive_key(const struct wp_mpi_group *group, int peer, int tag);
/* The key that the next such receive will take. */
uint64_t wp_mpi_probe_key(const struct wp_mpi_group *group, int peer, int tag);

/* Guards the library's tables, if several threads may be in MPI at once. */
void wp_mpi_lock(void);
void wp_mpi_unlock(void);

/* Never 0. */
static inline uint64_t wp_mpi_mix(uint64_t hash, uint64_t value)
{
	hash = (hash ^ 2 * value) * UINT64_C(0x9e3779b97f4a7c15);
	return (hash ^ hash >> 32) | 1;
}

#pragma GCC visibility pop
