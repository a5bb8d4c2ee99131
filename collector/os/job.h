/* What an MPI launcher or a batch system tells each of its ranks through the environment.
 *
 * Launchers nest, and variables are inherited: mpiexec runs in a batch script or in the shell of
 * `srun --pty`, and may itself use srun for one daemon on each node. A process thus sees the
 * variables of several launchers, of which only the innermost describes it. So each launcher's
 * variables are read as a set, and the launchers are tried from the innermost outwards. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct wp_job {
	unsigned ranks;       /* on all hosts; 0 if the launcher does not say */
	unsigned local_ranks; /* on this one; likewise */
};

/* Whether this process was started as one of a known number of tasks, on this host or in all.
 * `environment` is as from g_get_environ(). */
bool wp_job_find(char **environment, struct wp_job *job);

/* The rank plus one of a process with this environment, or 0 if it is no rank. `environment` is
 * as in /proc/PID/environ. A last entry without its NUL is ignored. */
uint32_t wp_job_rank(const char *environment, size_t size);
