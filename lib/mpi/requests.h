/* What each non-blocking or persistent request stands for, so that the call that completes it can
 * say what it waited for. Any thread may call these functions. */
#pragma once

#include "lib/mpi/keys.h"

#pragma GCC visibility push(hidden)

enum wp_mpi_operation {
	WP_MPI_OP_NONE,
	WP_MPI_OP_SEND,
	WP_MPI_OP_RECEIVE,
	WP_MPI_OP_COLLECTIVE,
	WP_MPI_OP_UNKNOWN, /* it may wait for another rank, but nothing tells which */
};

/* Once MPI has completed a request, another thread may get the same handle at once. So recall it
 * before a call that may complete it, and pass that copy to wp_mpi_complete() afterwards. */
struct wp_mpi_request {
	MPI_Request handle;
	uint64_t serial; /* tells uses of one handle apart */
	enum wp_mpi_operation operation;
	bool persistent, idle; /* a persistent one is idle until it is started, and after it is done */
	const struct wp_mpi_group *group;
	uint64_t key;   /* of a send or a collective that is under way */
	uint64_t bytes; /* of a persistent send, like the next two */
	int peer, tag;
};

/* One that is never completed is forgotten when its handle is reused. */
void wp_mpi_remember(const struct wp_mpi_call *call, struct wp_mpi_request request);
/* An unknown handle gives WP_MPI_OP_NONE. */
void wp_mpi_recall(const MPI_Request *handles, int count, struct wp_mpi_request *requests);
void wp_mpi_forget(const struct wp_mpi_request *request);

/* Notes that `call` completed the request. */
void wp_mpi_complete(struct wp_mpi_call *call, const struct wp_mpi_request *request,
                     const MPI_Status *status);
/* The same for a receive that had no request. Adds its size to the call's. */
void wp_mpi_note_receive(struct wp_mpi_call *call, const struct wp_mpi_group *group,
                         const MPI_Status *status);
/* Notes that `call` waited for something that no note describes. */
void wp_mpi_note_unknown(struct wp_mpi_call *call);

#pragma GCC visibility pop
