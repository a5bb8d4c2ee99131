/* An MPI job's hosts, ranks and calls, for people and as JSON. */
#pragma once

#include "analysis/cluster/job.h"
#include "analysis/cluster/ranks.h"
#include "views/format/json.h"
#include "views/format/term.h"

/* Each list has at most `limit` rows: for ranks, those with the most time on the path. */
void wp_mpi_ranks_print(const struct wp_term *term, const struct wp_run *run,
                        const struct wp_mpi_ranks *ranks, uint32_t limit);
void wp_mpi_ranks_put_json(struct wp_json *json, const struct wp_run *run,
                           const struct wp_mpi_ranks *ranks);

void wp_mpi_job_print(const struct wp_term *term, const struct wp_mpi_job *job);
void wp_mpi_job_put_json(struct wp_json *json, const struct wp_mpi_job *job);
