/* An MPI job's hosts, ranks and calls as JSON. Members are added to an open object. */
#pragma once

#include "analysis/cluster/job.h"
#include "analysis/cluster/ranks.h"
#include "views/format/json.h"

void wp_mpi_ranks_put_json(struct wp_json *json, const struct wp_run *run,
                           const struct wp_mpi_ranks *ranks);
void wp_mpi_job_put_json(struct wp_json *json, const struct wp_mpi_job *job);
