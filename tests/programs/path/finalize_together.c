/* Linked into a program of two ranks, this avoids a deadlock in MPICH 4.0's MPI_Finalize over UCX.
 *
 * There each rank sends its peer a flush, makes progress until that is answered, and then blocks in
 * the launcher's barrier. A rank that is still in its last MPI call when the flush comes answers
 * it, and its own flush then goes to a peer that no longer listens. So the first flush of each rank
 * waits here, without making progress, until both have got this far. */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define RANKS 2

void *ucp_disconnect_nb(void *endpoint);

void *ucp_disconnect_nb(void *endpoint)
{
	static int arrivals = -1; /* a file with a byte from each rank */
	struct stat status;

	if (arrivals < 0) {
		arrivals = open("finalizing", O_WRONLY | O_CREAT | O_APPEND, 0600);
		if (write(arrivals, "", 1) != 1)
			abort();
		while (fstat(arrivals, &status) == 0 && status.st_size % RANKS)
			usleep(100);
	}
	return ((typeof(ucp_disconnect_nb) *)dlsym(RTLD_NEXT, "ucp_disconnect_nb"))(endpoint);
}
