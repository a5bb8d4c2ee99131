/* Two ranks. In each kind of MPI call rank 0 waits for rank 1, which sleeps first. Then both make
 * more calls than the PMPI library traces, and it must still match the ones that follow. */
#include <mpi.h>
#include <sys/stat.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define STEP static __attribute__((noinline)) void

static int rank;
static double data[100];

/* Rank 1 starts its sleep only when rank 0 is about to call MPI, however busy the machine is. */
static void be_late(void)
{
	if (rank == 0) {
		mkdir("ready", 0700);
		return;
	}
	while (rmdir("ready") != 0)
		usleep(1000);
	usleep(60000);
}

STEP persistent(void)
{
	MPI_Request request;

	if (rank)
		MPI_Send_init(data, 100, MPI_DOUBLE, 0, 0, WORLD, &request);
	else
		MPI_Recv_init(data, 100, MPI_DOUBLE, 1, 0, WORLD, &request);
	for (int i = 0; i < 2; i++) {
		be_late();
		MPI_Start(&request);
		MPI_Wait(&request, MPI_STATUS_IGNORE);
	}
	MPI_Request_free(&request);
}

STEP nonblocking(void)
{
	MPI_Request request;

	be_late();
	MPI_Iallreduce(data, data + 50, 4, MPI_DOUBLE, MPI_SUM, WORLD, &request);
	MPI_Wait(&request, MPI_STATUS_IGNORE);
}

STEP probe(void)
{
	MPI_Status status;

	be_late();
	if (rank) {
		MPI_Send(data, 10, MPI_DOUBLE, 0, 7, WORLD);
	} else {
		MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
		MPI_Recv(data, 10, MPI_DOUBLE, status.MPI_SOURCE, status.MPI_TAG, WORLD, &status);
	}
}

STEP checkpoint(void)
{
	MPI_File file;

	MPI_File_open(WORLD, "checkpoint", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
	be_late();
	MPI_File_write_at_all(file, rank * sizeof(data), data, 100, MPI_DOUBLE, MPI_STATUS_IGNORE);
	MPI_File_close(&file);
}

/* The calls need no peer, so they are quick on a busy machine too. */
STEP flood(void)
{
	for (int i = 0; i < 200000; i++)
		MPI_Allreduce(data, data + 50, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_SELF);
	usleep(100000);
	MPI_Barrier(WORLD);
	be_late();
	MPI_Barrier(WORLD);
	__asm__ volatile("");
}

int main(int argc, char **argv)
{
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(WORLD, &rank);
	MPI_Barrier(WORLD);
	persistent();
	nonblocking();
	probe();
	checkpoint();
	flood();
	return MPI_Finalize();
}
