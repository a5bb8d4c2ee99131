/* The ranks that share a node's recorder, as that recorder sees them. node.h has the whole story.
 *
 * Each rank's wallprof holds a connection. The recorder speaks first, and they take turns:
 * a welcome; the pid of the held command; a verdict on the start; its wait status; a last verdict.
 */
#pragma once

#include "collector/launch/service.h"
#include "collector/os/job.h"

/* All but the pid and the wait status, which are an int32_t. Its text is for the user. */
struct wp_rank_verdict {
	struct wp_service_status status;
	uint32_t failed;    /* at the start: do not run the command. At the end: the file is cut. */
	uint32_t spokesman; /* this rank tells the user. At the end, the file's path follows. */
	uint32_t partial;   /* the job has ranks that are not in this file */
};

struct wp_ranks;

/* Takes in ranks until all of this host's have come, or none has for a while. Closes `listener`.
 * The result lasts as long as the recorder's process. */
struct wp_ranks *wp_ranks_gather(int listener, const struct wp_job *job);

/* The held commands, ended by 0. */
const pid_t *wp_ranks_pids(const struct wp_ranks *ranks);
unsigned wp_ranks_job_size(const struct wp_ranks *ranks);

/* Lets them all run, or tells them why not. */
void wp_ranks_release(struct wp_ranks *ranks);
void wp_ranks_refuse(struct wp_ranks *ranks, const char *reason);

/* Readable when wp_ranks_ended() has news. */
int wp_ranks_fd(const struct wp_ranks *ranks);
/* Whether all have ended, and then the first wait status that was not 0. Does not block. Each but
 * the last may leave at once, so that the launcher sees a failure while others still run. */
bool wp_ranks_ended(struct wp_ranks *ranks, int *wait_status);
/* Lets the last one leave. */
void wp_ranks_dismiss(struct wp_ranks *ranks, struct wp_rank_verdict verdict, const char *notices,
                      const char *path);
