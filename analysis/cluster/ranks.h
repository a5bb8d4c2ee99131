/* How work and waiting are spread over the ranks of an MPI job, and over its calls. */
#pragma once

#include "analysis/profile/profile.h"

/* Times are nanoseconds, summed over the rank's threads. */
struct wp_rank {
	uint32_t number;
	uint32_t thread; /* its first */
	double work;
	double wait;   /* inside MPI calls */
	double caused; /* the others' waits in MPI calls that it ended */
	double path;
};

/* One place in the program that calls MPI. */
struct wp_mpi_site {
	uint32_t entry;     /* node: the call, whose parent is the caller */
	double wait;        /* of all ranks */
	double most, least; /* of any one rank */
	uint32_t late_rank; /* an index: the one that ended most of the waiting */
	double late_wait;   /* how much that was; 0 if no wait here has a known end */
};

struct wp_mpi_ranks {
	GArray *ranks; /* struct wp_rank, by number; empty if the recording has none */
	GArray *sites; /* struct wp_mpi_site, the longest wait first */
	double mean_work, most_work;
};
typedef struct wp_mpi_ranks WpMpiRanks;

/* `filter` may be NULL. */
struct wp_mpi_ranks *wp_mpi_ranks_new(const struct wp_run *run, const struct wp_path *path,
                                      const struct wp_filter *filter);
void wp_mpi_ranks_free(struct wp_mpi_ranks *ranks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpMpiRanks, wp_mpi_ranks_free)
