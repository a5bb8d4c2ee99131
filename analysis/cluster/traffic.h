/* Who sends to whom in an MPI job: the point-to-point messages that the PMPI library counted. */
#pragma once

#include "analysis/profile/profile.h"

/* The messages from one rank to another, by their numbers in MPI_COMM_WORLD. */
struct wp_flow {
	uint32_t from, to;
	uint64_t messages, bytes;
};
WP_DEFINE_ARRAY(wp_flows, struct wp_flow)

/* Each pair of ranks with any message, the most bytes first. `filter` may be NULL. The caller
 * clears the array. */
struct wp_flows wp_flows_of(const struct wp_run *run, const struct wp_filter *filter);

/* Whether the filter's threads and time range select a count, which stands for the tenth of a
 * second before its time. `filter` may be NULL. */
bool wp_mpi_count_is_selected(const struct wp_mpi_count *count, const struct wp_filter *filter);
