/* How work and waiting are spread over the ranks of an MPI job, and over its calls. */
#pragma once

#include "analysis/cluster/traffic.h"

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
	const char *name;      /* of the MPI function; the run's */
	uint32_t caller;       /* a node */
	uint64_t calls, bytes; /* of all ranks, like the times; 0 without the PMPI library */
	double time;           /* in the call */
	double peer_wait;      /* the part of `time` before a peer was ready; the rest is transfer */
	double wait;        /* the part of `time` spent spinning or off the CPU, for whatever cause */
	double most, least; /* of any one rank */
	uint32_t late_rank; /* an index: the one that ended most of the waiting */
	double late_wait;   /* how much that was; 0 if no wait here has a known end */
};

struct wp_mpi_ranks {
	GArray *ranks; /* struct wp_rank, by number; empty if the recording has none */
	GArray *sites; /* struct wp_mpi_site, the most time first */
	struct wp_flows flows;
	uint64_t untraced_ns; /* of the run, in which calls came too fast to be traced */
	bool counted;         /* the PMPI library counted the calls */
	double mean_work, most_work;
};
typedef struct wp_mpi_ranks WpMpiRanks;

/* `filter` may be NULL. */
struct wp_mpi_ranks *wp_mpi_ranks_new(const struct wp_run *run, const struct wp_path *path,
                                      const struct wp_filter *filter);
void wp_mpi_ranks_free(struct wp_mpi_ranks *ranks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpMpiRanks, wp_mpi_ranks_free)
