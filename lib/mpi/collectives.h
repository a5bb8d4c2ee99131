/* What the wrappers of collectives share with those of MPI-IO. */
#pragma once

#include "lib/mpi/keys.h"

#define WP_MPI_ALL (-1)

#pragma GCC visibility push(hidden)

/* Enters a blocking collective of `group`, which may be NULL. `giver` is the one rank that the
 * others need, or WP_MPI_ALL. */
void wp_mpi_arrive(struct wp_mpi_call *call, struct wp_mpi_group *group, int giver);

#pragma GCC visibility pop
