/* Wrappers of collectives, blocking or not. Where data goes from a root to the others, only the
 * root can hold anyone up. A call's size is that of this rank's own part of the data. */
#include "lib/mpi/collectives.h"

#include "lib/mpi/requests.h"

static bool gives(const struct wp_mpi_group *group, int giver)
{
	return group && (giver == WP_MPI_ALL || giver == group->own_rank);
}

void wp_mpi_arrive(struct wp_mpi_call *call, struct wp_mpi_group *group, int giver)
{
	wp_mpi_enter(call);
	if (group)
		wp_mpi_note(call, gives(group, giver) ? WP_CHANNEL_MPI_ARRIVE : WP_CHANNEL_MPI_AWAIT,
		            wp_mpi_collective_key(group));
	else
		wp_mpi_note_unknown(call);
}

static struct wp_mpi_request post(struct wp_mpi_call *call, struct wp_mpi_group *group, int giver)
{
	uint64_t key = wp_mpi_collective_key(group);

	if (gives(group, giver))
		wp_mpi_note(call, WP_CHANNEL_MPI_ARRIVE, key);
	return (struct wp_mpi_request){.operation = WP_MPI_OP_COLLECTIVE, .group = group, .key = key};
}

/* MPI may give one shared handle for all collectives that completed at once. */
static int track(struct wp_mpi_call *call, struct wp_mpi_request posted, int result,
                 const MPI_Request *handle)
{
	int done = 0;

	if (result != MPI_SUCCESS || !call->thread)
		return result;
	posted.handle = *handle;
	PMPI_Request_get_status(*handle, &done, MPI_STATUS_IGNORE);
	if (!done)
		wp_mpi_remember(call, posted);
	return result;
}

static int64_t sum(const struct wp_mpi_group *group, const int *counts)
{
	int64_t total = 0;

	for (int i = 0; i < group->size; i++)
		total += counts[i];
	return total;
}

static uint64_t sum_typed(const struct wp_mpi_call *call, const struct wp_mpi_group *group,
                          const int *counts, const MPI_Datatype *types)
{
	uint64_t total = 0;

	for (int i = 0; i < group->size; i++)
		total += wp_mpi_bytes(call, counts[i], types[i]);
	return total;
}

#define BYTES(count, type) wp_mpi_bytes(&call, count, type)
/* The counts and types beside a buffer of MPI_IN_PLACE may be anything. */
#define OUT_OR(bytes, in_place_bytes) (out == MPI_IN_PLACE ? (in_place_bytes) : (bytes))

#define BLOCKING(name, giver, size, arguments, ...)                \
	WP_MPI_WRAPPER(name, __VA_ARGS__)                              \
	{                                                              \
		WP_MPI_BEGIN_CALL();                                       \
		struct wp_mpi_group *group = wp_mpi_group_of(&call, comm); \
		call.bytes = group ? (size) : 0;                           \
		wp_mpi_arrive(&call, group, giver);                        \
		return WP_MPI_REAL(name) arguments;                        \
	}

#define COLLECTIVE(name, nonblocking, giver, size, arguments, ...)                            \
	BLOCKING(name, giver, size, arguments, __VA_ARGS__)                                       \
	WP_MPI_WRAPPER(nonblocking, __VA_ARGS__, MPI_Request *request)                            \
	{                                                                                         \
		WP_MPI_BEGIN_CALL();                                                                  \
		struct wp_mpi_group *group = wp_mpi_group_of(&call, comm);                            \
		struct wp_mpi_request posted = post(&call, group, giver);                             \
		call.bytes = group ? (size) : 0;                                                      \
		return track(&call, posted, WP_MPI_REAL(nonblocking)(WP_MPI_LIST arguments, request), \
		             request);                                                                \
	}

#define REDUCTION(name, nonblocking)                                                   \
	COLLECTIVE(name, nonblocking, WP_MPI_ALL, BYTES(count, type),                      \
	           (out, in, count, type, op, comm), const void *out, void *in, int count, \
	           MPI_Datatype type, MPI_Op op, MPI_Comm comm)

/* A neighbourhood collective needs only some ranks, so its waits are left to the samples. */
#define COUNTED(name, arguments, ...)       \
	WP_MPI_WRAPPER(name, __VA_ARGS__)       \
	{                                       \
		WP_MPI_BEGIN_CALL();                \
		return WP_MPI_REAL(name) arguments; \
	}

#define OUT const void *out, int out_count, MPI_Datatype out_type
#define IN void *in, int in_count, MPI_Datatype in_type
#define OUT_V const void *out, const int out_counts[], const int out_at[], MPI_Datatype out_type
#define IN_V void *in, const int in_counts[], const int in_at[], MPI_Datatype in_type
#define PASS_OUT out, out_count, out_type
#define PASS_IN in, in_count, in_type
#define PASS_OUT_V out, out_counts, out_at, out_type
#define PASS_IN_V in, in_counts, in_at, in_type
#define OUT_BYTES BYTES(out_count, out_type)
#define IN_BYTES BYTES(in_count, in_type)
#define OWN_IN_BYTES BYTES(in_counts[group->own_rank], in_type)

REDUCTION(Allreduce, Iallreduce)
REDUCTION(Reduce_scatter_block, Ireduce_scatter_block)
REDUCTION(Scan, Iscan)
REDUCTION(Exscan, Iexscan)
COLLECTIVE(Barrier, Ibarrier, WP_MPI_ALL, 0, (comm), MPI_Comm comm)
COLLECTIVE(Bcast, Ibcast, root, IN_BYTES, (PASS_IN, root, comm), IN, int root, MPI_Comm comm)
COLLECTIVE(Reduce, Ireduce, WP_MPI_ALL, BYTES(count, type), (out, in, count, type, op, root, comm),
           const void *out, void *in, int count, MPI_Datatype type, MPI_Op op, int root,
           MPI_Comm comm)
COLLECTIVE(Reduce_scatter, Ireduce_scatter, WP_MPI_ALL, BYTES(sum(group, counts), type),
           (out, in, counts, type, op, comm), const void *out, void *in, const int counts[],
           MPI_Datatype type, MPI_Op op, MPI_Comm comm)
COLLECTIVE(Gather, Igather, WP_MPI_ALL, OUT_OR(OUT_BYTES, IN_BYTES),
           (PASS_OUT, PASS_IN, root, comm), OUT, IN, int root, MPI_Comm comm)
COLLECTIVE(Gatherv, Igatherv, WP_MPI_ALL, OUT_OR(OUT_BYTES, OWN_IN_BYTES),
           (PASS_OUT, PASS_IN_V, root, comm), OUT, IN_V, int root, MPI_Comm comm)
COLLECTIVE(Scatter, Iscatter, root, in == MPI_IN_PLACE ? OUT_BYTES : IN_BYTES,
           (PASS_OUT, PASS_IN, root, comm), OUT, IN, int root, MPI_Comm comm)
COLLECTIVE(Scatterv, Iscatterv, root,
           in == MPI_IN_PLACE ? BYTES(out_counts[group->own_rank], out_type) : IN_BYTES,
           (PASS_OUT_V, PASS_IN, root, comm), OUT_V, IN, int root, MPI_Comm comm)
COLLECTIVE(Allgather, Iallgather, WP_MPI_ALL, IN_BYTES, (PASS_OUT, PASS_IN, comm), OUT, IN,
           MPI_Comm comm)
COLLECTIVE(Allgatherv, Iallgatherv, WP_MPI_ALL, OWN_IN_BYTES, (PASS_OUT, PASS_IN_V, comm), OUT,
           IN_V, MPI_Comm comm)
COLLECTIVE(Alltoall, Ialltoall, WP_MPI_ALL, BYTES((int64_t)in_count * group->size, in_type),
           (PASS_OUT, PASS_IN, comm), OUT, IN, MPI_Comm comm)
COLLECTIVE(Alltoallv, Ialltoallv, WP_MPI_ALL,
           OUT_OR(BYTES(sum(group, out_counts), out_type), BYTES(sum(group, in_counts), in_type)),
           (PASS_OUT_V, PASS_IN_V, comm), OUT_V, IN_V, MPI_Comm comm)
COLLECTIVE(Alltoallw, Ialltoallw, WP_MPI_ALL,
           OUT_OR(sum_typed(&call, group, out_counts, out_types),
                  sum_typed(&call, group, in_counts, in_types)),
           (out, out_counts, out_at, out_types, in, in_counts, in_at, in_types, comm),
           const void *out, const int out_counts[], const int out_at[],
           const MPI_Datatype out_types[], void *in, const int in_counts[], const int in_at[],
           const MPI_Datatype in_types[], MPI_Comm comm)
BLOCKING(Comm_dup, WP_MPI_ALL, 0, (comm, copy), MPI_Comm comm, MPI_Comm *copy)
BLOCKING(Comm_split, WP_MPI_ALL, 0, (comm, colour, key, part), MPI_Comm comm, int colour, int key,
         MPI_Comm *part)
BLOCKING(File_open, WP_MPI_ALL, 0, (comm, name, mode, info, file), MPI_Comm comm, const char *name,
         int mode, MPI_Info info, MPI_File *file)
COUNTED(Neighbor_allgather, (PASS_OUT, PASS_IN, comm), OUT, IN, MPI_Comm comm)
COUNTED(Neighbor_alltoall, (PASS_OUT, PASS_IN, comm), OUT, IN, MPI_Comm comm)
COUNTED(Neighbor_alltoallv, (PASS_OUT_V, PASS_IN_V, comm), OUT_V, IN_V, MPI_Comm comm)

WP_MPI_WRAPPER(Win_fence, int assertions, MPI_Win window)
{
	WP_MPI_BEGIN_CALL();
	MPI_Group members;

	if (call.thread && PMPI_Win_get_group(window, &members) == MPI_SUCCESS)
		wp_mpi_arrive(&call, wp_mpi_group_take(members), WP_MPI_ALL);
	return WP_MPI_REAL(Win_fence)(assertions, window);
}
