/* Tells the program's callbacks from MPI's own libraries, where no table lists either.
 *
 *     main > MPI_Allreduce > libvendor_net.so!poll_queue     MPI's: this is waiting
 *     main > MPI_Allreduce > app!add_vectors                 a callback: this is work
 *
 * Vendors put ever new libraries between an MPI call and the network, so an unknown library under
 * an MPI call belongs to that call. Code there is a callback only on evidence:
 *
 *  - it is in the executable;
 *  - its library has code of the program further out on the same stack; or
 *  - the call is a collective, which may apply the program's own reduction, and the executable
 *    itself calls that library somewhere in the recording.
 *
 * The guess is wrong for a reduction in a library that only MPI calls. A table with `kind =
 * program` and that library under `modules` corrects it. */
#pragma once

#include "analysis/model/run.h"

/* Whether this name, which a call through the PLT has, is one of MPI's functions. */
bool wp_is_mpi_entry(const char *name);

/* By module of the recording: whether an executable calls it. The caller frees the array. */
bool *wp_modules_called_by_program(const struct wp_tables *tables);

/* For `function`, run under `node`. `in_collective_and_called` is the third kind of evidence. */
bool wp_is_callback(const struct wp_calls *calls, uint32_t node,
                    const struct wp_call_function *function, bool in_collective_and_called);
