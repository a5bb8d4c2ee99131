/* An MPI job's hosts, ranks and calls, for a terminal. */
#pragma once

#include "analysis/cluster/job.h"
#include "analysis/cluster/ranks.h"
#include "views/format/term.h"

/* Each list has at most `limit` rows: for ranks, those with the most time on the path. */
void wp_mpi_ranks_print(const struct wp_term *term, const struct wp_run *run,
                        const struct wp_mpi_ranks *ranks, uint32_t limit);
void wp_mpi_job_print(const struct wp_term *term, const struct wp_mpi_job *job);
