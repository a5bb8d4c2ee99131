/* Receives two messages from itself. Another thread posts the second just after MPI has completed
 * the first, and before the wrapper has returned. So it gets the same handle.
 * Build it as a library, so that this PMPI_Wait stands between the wrapper and MPI. */
#include <dlfcn.h>
#include <mpi.h>
#include <pthread.h>

static MPI_Request second = MPI_REQUEST_NULL;

static void *post_second(void *unused)
{
	MPI_Irecv(NULL, 0, MPI_BYTE, 0, 2, MPI_COMM_WORLD, &second);
	return unused;
}

int PMPI_Wait(MPI_Request *request, MPI_Status *status)
{
	__typeof__(&PMPI_Wait) real = (__typeof__(&PMPI_Wait))dlsym(RTLD_NEXT, "PMPI_Wait");
	int result = real(request, status);
	pthread_t thread;

	if (request != &second && pthread_create(&thread, NULL, post_second, NULL) == 0)
		pthread_join(thread, NULL);
	return result;
}

int main(int argc, char **argv)
{
	MPI_Request first;
	int level;

	MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
	MPI_Irecv(NULL, 0, MPI_BYTE, 0, 1, MPI_COMM_WORLD, &first);

	MPI_Request handle = first;

	MPI_Send(NULL, 0, MPI_BYTE, 0, 1, MPI_COMM_WORLD);
	MPI_Wait(&first, MPI_STATUS_IGNORE);

	int reused = second == handle;

	MPI_Send(NULL, 0, MPI_BYTE, 0, 2, MPI_COMM_WORLD);
	MPI_Wait(&second, MPI_STATUS_IGNORE);
	MPI_Finalize();
	return !reused;
}
