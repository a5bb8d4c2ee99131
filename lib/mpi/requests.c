#include "lib/mpi/requests.h"

#include <stdlib.h>

#define BUCKETS 4096
/* Real keys are odd, so no send has this one. The analysis leaves a wait for it unresolved. */
#define NOBODY_SENDS 2

struct entry {
	struct entry *next;
	struct wp_mpi_request request;
};

static struct entry *buckets[BUCKETS], *spare;
static uint64_t last_serial;

/* The link that points at the request, or the null one at the end of its bucket. */
static struct entry **find(MPI_Request handle)
{
	struct entry **link = &buckets[(wp_mpi_mix(0, (uintptr_t)handle) >> 1) % BUCKETS];

	while (*link && (*link)->request.handle != handle)
		link = &(*link)->next;
	return link;
}

static struct entry *new_entry(void)
{
	struct entry *entry = spare;

	if (!entry)
		return calloc(1, sizeof(*entry));
	spare = entry->next;
	entry->next = NULL;
	return entry;
}

void wp_mpi_remember(const struct wp_mpi_call *call, struct wp_mpi_request request)
{
	if (!call->thread)
		return;
	wp_mpi_lock();
	struct entry **link = find(request.handle);
	if (!*link)
		*link = new_entry();
	request.serial = ++last_serial;
	if (*link)
		(*link)->request = request;
	wp_mpi_unlock();
}

void wp_mpi_recall(const MPI_Request *handles, int count, struct wp_mpi_request *requests)
{
	wp_mpi_lock();
	for (int i = 0; i < count; i++) {
		const struct entry *found = *find(handles[i]);

		requests[i] = found ? found->request : (struct wp_mpi_request){.handle = handles[i]};
	}
	wp_mpi_unlock();
}

void wp_mpi_forget(const struct wp_mpi_request *request)
{
	wp_mpi_lock();
	struct entry **link = find(request->handle), *found = *link;
	if (found && found->request.serial == request->serial) {
		*link = found->next;
		found->next = spare;
		spare = found;
	}
	wp_mpi_unlock();
}

void wp_mpi_note_unknown(struct wp_mpi_call *call)
{
	wp_mpi_note(call, WP_CHANNEL_MPI_RECEIVED, NOBODY_SENDS);
}

void wp_mpi_note_receive(struct wp_mpi_call *call, const struct wp_mpi_group *group,
                         const MPI_Status *status)
{
	MPI_Count bytes = 0;
	int cancelled = 0;

	if (!call->thread || status->MPI_SOURCE == MPI_PROC_NULL)
		return;
	PMPI_Test_cancelled(status, &cancelled);
	if (cancelled)
		return;
	PMPI_Get_elements_x(status, MPI_BYTE, &bytes);
	call->bytes += bytes > 0 ? bytes : 0;
	if (group)
		wp_mpi_note(call, WP_CHANNEL_MPI_RECEIVED,
		            wp_mpi_receive_key(group, status->MPI_SOURCE, status->MPI_TAG));
	else
		wp_mpi_note_unknown(call);
}

void wp_mpi_complete(struct wp_mpi_call *call, const struct wp_mpi_request *request,
                     const MPI_Status *status)
{
	struct wp_mpi_request next = *request;

	if (!request->operation || request->idle)
		return;
	next.idle = true;
	if (request->persistent)
		wp_mpi_remember(call, next);
	else
		wp_mpi_forget(request);
	if (request->operation == WP_MPI_OP_RECEIVE)
		wp_mpi_note_receive(call, request->group, status);
	else if (request->operation == WP_MPI_OP_UNKNOWN || !request->group)
		wp_mpi_note_unknown(call);
	else
		wp_mpi_note(
			call, request->operation == WP_MPI_OP_SEND ? WP_CHANNEL_MPI_SENT : WP_CHANNEL_MPI_AWAIT,
			request->key);
}
