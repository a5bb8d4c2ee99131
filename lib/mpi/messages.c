/* Wrappers of the calls that send, receive and probe for point-to-point messages.
 *
 * A send is noted when it is posted, and both ends when a call completes them. MPI may give one
 * shared handle for all sends that completed at once, so a non-blocking send is tested straight
 * away, and only one that is still under way is remembered. */
#include "lib/mpi/requests.h"

/* Every MPI sends a message of this size without waiting for its receiver. */
#define EAGER_BYTES 1024

#define MESSAGE int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm
#define PASS_MESSAGE count, type, peer, tag, comm

static struct wp_mpi_request describe_send(const struct wp_mpi_call *call, MESSAGE)
{
	return (struct wp_mpi_request){
		.operation = peer == MPI_PROC_NULL ? WP_MPI_OP_NONE : WP_MPI_OP_SEND,
		.group = wp_mpi_group_of(call, comm),
		.bytes = peer == MPI_PROC_NULL ? 0 : wp_mpi_bytes(call, count, type),
		.peer = peer,
		.tag = tag,
	};
}

/* Gives the send its key, and counts it. */
static void post_send(struct wp_mpi_call *call, struct wp_mpi_request *send)
{
	send->key = wp_mpi_send_key(send->group, send->peer, send->tag);
	if (send->key)
		wp_mpi_count_message(call, send->group->world_ranks[send->peer], send->bytes);
	else
		call->bytes += send->bytes;
	wp_mpi_note(call, WP_CHANNEL_MPI_SEND, send->key);
}

static void track_send(struct wp_mpi_call *call, struct wp_mpi_request *send, MPI_Request handle)
{
	int done = 0;

	if (!send->key)
		return;
	send->handle = handle;
	PMPI_Request_get_status(handle, &done, MPI_STATUS_IGNORE);
	if (done)
		wp_mpi_note(call, WP_CHANNEL_MPI_SENT, send->key);
	else
		wp_mpi_remember(call, *send);
}

static void remember_persistent(const struct wp_mpi_call *call, struct wp_mpi_request request,
                                MPI_Request handle)
{
	request.handle = handle;
	request.persistent = request.idle = true;
	wp_mpi_remember(call, request);
}

#define SEND(blocking, nonblocking)                                                   \
	WP_MPI_WRAPPER(blocking, const void *data, MESSAGE)                               \
	{                                                                                 \
		WP_MPI_BEGIN_CALL();                                                          \
		struct wp_mpi_request send = describe_send(&call, PASS_MESSAGE);              \
		wp_mpi_enter(&call);                                                          \
		post_send(&call, &send);                                                      \
		int result = WP_MPI_REAL(blocking)(data, PASS_MESSAGE);                       \
		wp_mpi_note(&call, WP_CHANNEL_MPI_SENT, send.key);                            \
		return result;                                                                \
	}                                                                                 \
	WP_MPI_WRAPPER(nonblocking, const void *data, MESSAGE, MPI_Request *request)      \
	{                                                                                 \
		WP_MPI_BEGIN_CALL();                                                          \
		struct wp_mpi_request send = describe_send(&call, PASS_MESSAGE);              \
		post_send(&call, &send);                                                      \
		int result = WP_MPI_REAL(nonblocking)(data, PASS_MESSAGE, request);           \
		if (result == MPI_SUCCESS)                                                    \
			track_send(&call, &send, *request);                                       \
		return result;                                                                \
	}                                                                                 \
	WP_MPI_WRAPPER(blocking##_init, const void *data, MESSAGE, MPI_Request *request)  \
	{                                                                                 \
		WP_MPI_BEGIN_CALL();                                                          \
		int result = WP_MPI_REAL(blocking##_init)(data, PASS_MESSAGE, request);       \
		if (result == MPI_SUCCESS)                                                    \
			remember_persistent(&call, describe_send(&call, PASS_MESSAGE), *request); \
		return result;                                                                \
	}

SEND(Send, Isend)
SEND(Ssend, Issend)
SEND(Bsend, Ibsend)
SEND(Rsend, Irsend)

#define OR_OWN(status) ((status) == MPI_STATUS_IGNORE ? &(MPI_Status){0} : (status))

static int finish_receive(struct wp_mpi_call *call, int result, MPI_Comm comm,
                          const MPI_Status *status)
{
	if (result == MPI_SUCCESS)
		wp_mpi_note_receive(call, wp_mpi_group_of(call, comm), status);
	return result;
}

WP_MPI_WRAPPER(Recv, void *data, MESSAGE, MPI_Status *status)
{
	WP_MPI_BEGIN_CALL();
	status = OR_OWN(status);
	wp_mpi_enter(&call);
	return finish_receive(&call, WP_MPI_REAL(Recv)(data, PASS_MESSAGE, status), comm, status);
}

static struct wp_mpi_request describe_receive(const struct wp_mpi_call *call, MPI_Comm comm,
                                              MPI_Request handle)
{
	return (struct wp_mpi_request){handle, .operation = WP_MPI_OP_RECEIVE,
	                               .group = wp_mpi_group_of(call, comm)};
}

WP_MPI_WRAPPER(Irecv, void *data, MESSAGE, MPI_Request *request)
{
	WP_MPI_BEGIN_CALL();
	int result = WP_MPI_REAL(Irecv)(data, PASS_MESSAGE, request);

	if (result == MPI_SUCCESS && peer != MPI_PROC_NULL)
		wp_mpi_remember(&call, describe_receive(&call, comm, *request));
	return result;
}

WP_MPI_WRAPPER(Recv_init, void *data, MESSAGE, MPI_Request *request)
{
	WP_MPI_BEGIN_CALL();
	int result = WP_MPI_REAL(Recv_init)(data, PASS_MESSAGE, request);

	if (result == MPI_SUCCESS)
		remember_persistent(&call, describe_receive(&call, comm, *request), *request);
	return result;
}

/* A persistent request that is not known is one of MPI 4's collectives or partitioned messages. */
static void start(struct wp_mpi_call *call, const MPI_Request *handle)
{
	struct wp_mpi_request request;

	if (!call->thread)
		return;
	wp_mpi_recall(handle, 1, &request);
	if (!request.persistent)
		request = (struct wp_mpi_request){*handle, .operation = WP_MPI_OP_UNKNOWN};
	if (request.operation == WP_MPI_OP_SEND)
		post_send(call, &request);
	request.persistent = true;
	request.idle = false;
	wp_mpi_remember(call, request);
}

WP_MPI_WRAPPER(Start, MPI_Request *request)
{
	WP_MPI_BEGIN_CALL();
	start(&call, request);
	return WP_MPI_REAL(Start)(request);
}

WP_MPI_WRAPPER(Startall, int count, MPI_Request requests[])
{
	WP_MPI_BEGIN_CALL();
	for (int i = 0; i < count; i++)
		start(&call, &requests[i]);
	return WP_MPI_REAL(Startall)(count, requests);
}

/* Returns the key of a send that may wait. A small one is noted as done before the call. */
static uint64_t post_beside_receive(struct wp_mpi_call *call, MESSAGE)
{
	struct wp_mpi_request send = describe_send(call, PASS_MESSAGE);

	post_send(call, &send);
	if (send.bytes > EAGER_BYTES)
		return send.key;
	wp_mpi_note(call, WP_CHANNEL_MPI_SENT, send.key);
	return 0;
}

WP_MPI_WRAPPER(Sendrecv, const void *out, int count, MPI_Datatype type, int peer, int tag, void *in,
               int in_count, MPI_Datatype in_type, int from, int in_tag, MPI_Comm comm,
               MPI_Status *status)
{
	WP_MPI_BEGIN_CALL();
	status = OR_OWN(status);
	uint64_t key = post_beside_receive(&call, PASS_MESSAGE);
	wp_mpi_enter(&call);
	int result = WP_MPI_REAL(Sendrecv)(out, count, type, peer, tag, in, in_count, in_type, from,
	                                   in_tag, comm, status);
	wp_mpi_note(&call, WP_CHANNEL_MPI_SENT, key);
	return finish_receive(&call, result, comm, status);
}

WP_MPI_WRAPPER(Sendrecv_replace, void *data, int count, MPI_Datatype type, int peer, int tag,
               int from, int in_tag, MPI_Comm comm, MPI_Status *status)
{
	WP_MPI_BEGIN_CALL();
	status = OR_OWN(status);
	uint64_t key = post_beside_receive(&call, PASS_MESSAGE);
	wp_mpi_enter(&call);
	int result =
		WP_MPI_REAL(Sendrecv_replace)(data, count, type, peer, tag, from, in_tag, comm, status);
	wp_mpi_note(&call, WP_CHANNEL_MPI_SENT, key);
	return finish_receive(&call, result, comm, status);
}

/* A probe waits for the same send as the receive that follows it. */
WP_MPI_WRAPPER(Probe, int peer, int tag, MPI_Comm comm, MPI_Status *status)
{
	WP_MPI_BEGIN_CALL();
	const struct wp_mpi_group *group = wp_mpi_group_of(&call, comm);

	status = OR_OWN(status);
	wp_mpi_enter(&call);
	int result = WP_MPI_REAL(Probe)(peer, tag, comm, status);
	if (result == MPI_SUCCESS && group)
		wp_mpi_note(&call, WP_CHANNEL_MPI_RECEIVED,
		            wp_mpi_probe_key(group, status->MPI_SOURCE, status->MPI_TAG));
	else
		wp_mpi_note_unknown(&call);
	return result;
}

WP_MPI_WRAPPER(Iprobe, int peer, int tag, MPI_Comm comm, int *flag, MPI_Status *status)
{
	WP_MPI_BEGIN_CALL();
	return WP_MPI_REAL(Iprobe)(peer, tag, comm, flag, status);
}

/* A matching probe takes the message out of its stream, and so counts as its receive. */
WP_MPI_WRAPPER(Mprobe, int peer, int tag, MPI_Comm comm, MPI_Message *message, MPI_Status *status)
{
	WP_MPI_BEGIN_CALL();
	status = OR_OWN(status);
	wp_mpi_enter(&call);
	return finish_receive(&call, WP_MPI_REAL(Mprobe)(peer, tag, comm, message, status), comm,
	                      status);
}

WP_MPI_WRAPPER(Improbe, int peer, int tag, MPI_Comm comm, int *flag, MPI_Message *message,
               MPI_Status *status)
{
	WP_MPI_BEGIN_CALL();
	status = OR_OWN(status);
	int result = WP_MPI_REAL(Improbe)(peer, tag, comm, flag, message, status);
	return result == MPI_SUCCESS && *flag ? finish_receive(&call, result, comm, status) : result;
}

WP_MPI_WRAPPER(Mrecv, void *data, int count, MPI_Datatype type, MPI_Message *message,
               MPI_Status *status)
{
	WP_MPI_BEGIN_CALL();
	wp_mpi_enter(&call);
	return WP_MPI_REAL(Mrecv)(data, count, type, message, status);
}
