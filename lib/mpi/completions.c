/* Wrappers of the calls that complete requests. Tests do not wait, but what they complete must be
 * noted too. */
#include <stdlib.h>

#include "lib/mpi/requests.h"

#define FEW_REQUESTS 32

/* A completing call overwrites the handles, and the caller may want no statuses. */
struct batch {
	struct wp_mpi_call *call;
	struct wp_mpi_request *requests;
	MPI_Status *statuses;
	void *heap;
	int count; /* 0 if the call is not counted, or memory ran out */
	struct wp_mpi_request few_requests[FEW_REQUESTS];
	MPI_Status few_statuses[FEW_REQUESTS];
};

static void begin_batch(struct batch *batch, struct wp_mpi_call *call, int count,
                        const MPI_Request *handles, MPI_Status *statuses, bool ignored)
{
	bool few = count <= FEW_REQUESTS || !call->thread;

	batch->call = call;
	batch->heap = few ? NULL : calloc(count, sizeof(MPI_Status) + sizeof(*batch->requests));
	batch->requests = few ? batch->few_requests : batch->heap;
	batch->statuses = statuses;
	batch->count = batch->requests && call->thread ? count : 0;
	if (batch->count <= 0)
		return;
	if (ignored)
		batch->statuses = few ? batch->few_statuses : (MPI_Status *)(batch->requests + count);
	wp_mpi_recall(handles, count, batch->requests);
}

/* `indices` says which requests the first `done` statuses belong to; NULL: the first `done`. */
static int end_batch(struct batch *batch, int result, int done, const int *indices)
{
	for (int i = 0; result == MPI_SUCCESS && i < done && i < batch->count; i++) {
		int which = indices ? indices[i] : i;

		if (which >= 0 && which < batch->count)
			wp_mpi_complete(batch->call, &batch->requests[which], &batch->statuses[i]);
	}
	free(batch->heap);
	return result;
}

#define BEGIN_BATCH(count, requests, statuses, ignore) \
	WP_MPI_BEGIN_CALL();                               \
	struct batch batch;                                \
	begin_batch(&batch, &call, count, requests, statuses, (statuses) == (ignore))

WP_MPI_WRAPPER(Wait, MPI_Request *request, MPI_Status *status)
{
	BEGIN_BATCH(1, request, status, MPI_STATUS_IGNORE);
	wp_mpi_enter(&call);
	return end_batch(&batch, WP_MPI_REAL(Wait)(request, batch.statuses), 1, NULL);
}

WP_MPI_WRAPPER(Waitall, int count, MPI_Request requests[], MPI_Status *statuses)
{
	BEGIN_BATCH(count, requests, statuses, MPI_STATUSES_IGNORE);
	wp_mpi_enter(&call);
	return end_batch(&batch, WP_MPI_REAL(Waitall)(count, requests, batch.statuses), count, NULL);
}

WP_MPI_WRAPPER(Waitany, int count, MPI_Request requests[], int *which, MPI_Status *status)
{
	BEGIN_BATCH(count, requests, status, MPI_STATUS_IGNORE);
	wp_mpi_enter(&call);
	return end_batch(&batch, WP_MPI_REAL(Waitany)(count, requests, which, batch.statuses), 1,
	                 which);
}

WP_MPI_WRAPPER(Waitsome, int count, MPI_Request requests[], int *done, int which[],
               MPI_Status *statuses)
{
	BEGIN_BATCH(count, requests, statuses, MPI_STATUSES_IGNORE);
	wp_mpi_enter(&call);
	int result = WP_MPI_REAL(Waitsome)(count, requests, done, which, batch.statuses);
	return end_batch(&batch, result, *done == MPI_UNDEFINED ? 0 : *done, which);
}

WP_MPI_WRAPPER(Test, MPI_Request *request, int *flag, MPI_Status *status)
{
	BEGIN_BATCH(1, request, status, MPI_STATUS_IGNORE);
	int result = WP_MPI_REAL(Test)(request, flag, batch.statuses);
	return end_batch(&batch, result, *flag ? 1 : 0, NULL);
}

WP_MPI_WRAPPER(Testall, int count, MPI_Request requests[], int *flag, MPI_Status *statuses)
{
	BEGIN_BATCH(count, requests, statuses, MPI_STATUSES_IGNORE);
	int result = WP_MPI_REAL(Testall)(count, requests, flag, batch.statuses);
	return end_batch(&batch, result, *flag ? count : 0, NULL);
}

WP_MPI_WRAPPER(Testany, int count, MPI_Request requests[], int *which, int *flag,
               MPI_Status *status)
{
	BEGIN_BATCH(count, requests, status, MPI_STATUS_IGNORE);
	int result = WP_MPI_REAL(Testany)(count, requests, which, flag, batch.statuses);
	return end_batch(&batch, result, *flag ? 1 : 0, which);
}

WP_MPI_WRAPPER(Testsome, int count, MPI_Request requests[], int *done, int which[],
               MPI_Status *statuses)
{
	BEGIN_BATCH(count, requests, statuses, MPI_STATUSES_IGNORE);
	int result = WP_MPI_REAL(Testsome)(count, requests, done, which, batch.statuses);
	return end_batch(&batch, result, *done == MPI_UNDEFINED ? 0 : *done, which);
}

WP_MPI_WRAPPER(Request_free, MPI_Request *request)
{
	WP_MPI_BEGIN_CALL();
	struct wp_mpi_request known;

	wp_mpi_recall(request, 1, &known);
	wp_mpi_forget(&known);
	if (known.operation == WP_MPI_OP_SEND && !known.idle)
		wp_mpi_note(&call, WP_CHANNEL_MPI_SENT, known.key);
	return WP_MPI_REAL(Request_free)(request);
}
