/* Wrappers of MPI-IO. A collective call waits until the last rank has arrived, and the rest of it
 * is I/O. MPI_File_open is among the collectives, since it takes a communicator. */
#include "lib/mpi/collectives.h"

static void arrive_at_file(struct wp_mpi_call *call, MPI_File file)
{
	MPI_Group members;

	if (call->thread && file != MPI_FILE_NULL && PMPI_File_get_group(file, &members) == MPI_SUCCESS)
		wp_mpi_arrive(call, wp_mpi_group_take(members), WP_MPI_ALL);
}

#define FILE_CALL(name, together, size, arguments, ...)               \
	WP_MPI_WRAPPER(File_##name, MPI_File file, __VA_ARGS__)           \
	{                                                                 \
		WP_MPI_BEGIN_CALL();                                          \
		call.bytes = (size);                                          \
		if (together)                                                 \
			arrive_at_file(&call, file);                              \
		return WP_MPI_REAL(File_##name)(file, WP_MPI_LIST arguments); \
	}

/* `out_type` is that of a status or of a request. */
#define TRANSFER(name, together, data_type, out_type)                                     \
	FILE_CALL(name, together, wp_mpi_bytes(&call, count, type), (data, count, type, out), \
	          data_type data, int count, MPI_Datatype type, out_type out)
#define TRANSFER_AT(name, together, data_type, out_type)                                      \
	FILE_CALL(name, together, wp_mpi_bytes(&call, count, type), (at, data, count, type, out), \
	          MPI_Offset at, data_type data, int count, MPI_Datatype type, out_type out)
#define TRANSFERS(name, blocks, data_type, out_type)    \
	TRANSFER(name, false, data_type, out_type)          \
	TRANSFER(name##_shared, false, data_type, out_type) \
	TRANSFER(name##_all, blocks, data_type, out_type)   \
	TRANSFER_AT(name##_at, false, data_type, out_type)  \
	TRANSFER_AT(name##_at_all, blocks, data_type, out_type)

TRANSFERS(read, true, void *, MPI_Status *)
TRANSFERS(write, true, const void *, MPI_Status *)
TRANSFERS(iread, false, void *, MPI_Request *)
TRANSFERS(iwrite, false, const void *, MPI_Request *)
TRANSFER(read_ordered, true, void *, MPI_Status *)
TRANSFER(write_ordered, true, const void *, MPI_Status *)
FILE_CALL(set_view, true, 0, (at, element, layout, encoding, info), MPI_Offset at,
          MPI_Datatype element, MPI_Datatype layout, const char *encoding, MPI_Info info)

WP_MPI_WRAPPER(File_sync, MPI_File file)
{
	WP_MPI_BEGIN_CALL();
	arrive_at_file(&call, file);
	return WP_MPI_REAL(File_sync)(file);
}

WP_MPI_WRAPPER(File_close, MPI_File *file)
{
	WP_MPI_BEGIN_CALL();
	arrive_at_file(&call, *file);
	return WP_MPI_REAL(File_close)(file);
}
