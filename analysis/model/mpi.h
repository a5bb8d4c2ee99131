/* What the PMPI library counted, and when it traced nothing: see enum wp_mpi in recording/event.h.
 * What it traced is in each thread's notes. */
#pragma once

#include "base/array.h"

/* What one thread did at one call site since that site's last count. With a `peer`, `calls` counts
 * the messages that it sent there; the calls that sent them have a count with no peer. */
struct wp_mpi_count {
	uint64_t time;
	uint64_t calls, bytes;
	uint32_t thread;
	uint32_t name;  /* a string: the MPI function */
	uint32_t stack; /* the caller alone, with the functions that it was inlined into */
	uint32_t peer;  /* its rank in MPI_COMM_WORLD plus one, or 0 */
};
WP_DEFINE_ARRAY(wp_mpi_counts, struct wp_mpi_count)

struct wp_mpi_profile {
	struct wp_mpi_counts counts; /* in time order */
	/* Start, end, start, end and so on of the times in which some thread's calls came too fast to
	 * be traced. */
	struct wp_times untraced;
};
