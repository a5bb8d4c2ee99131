/* What to call a thread where it has a row of its own. The caller frees each name, which is raw
 * text. */
#pragma once

#include "analysis/model/run.h"
#include "views/format/term.h"

/* "worker 1234", or in an MPI job "solver 1234 (rank 3)". */
char *wp_thread_title(const struct wp_run *run, uint32_t thread);

/* What tells the thread's process from the others, in about `columns`: its MPI rank, or the file
 * that it works on. NULL if the run has only one process. */
char *wp_process_title(const struct wp_term *term, const struct wp_run *run, uint32_t thread,
                       int columns);
