/* Wrappers of start-up and shut-down, which measure this host's clock against that of rank 0.
 *
 * One rank of each host asks rank 0 for the time, several times. The answer of the quickest round
 * trip is taken to date from its middle, and the host's other ranks are told the offset. Every rank
 * takes part, recorded or not, so the library must be preloaded into all of them. */
#include "lib/mpi/keys.h"

#define ROUND_TRIPS 16

/* `leaders` is null on all but the first rank of each host. */
static MPI_Comm host = MPI_COMM_NULL, leaders = MPI_COMM_NULL;

static void tell_time(int peer)
{
	for (int i = 0; i < ROUND_TRIPS; i++) {
		PMPI_Recv(NULL, 0, MPI_BYTE, peer, 0, leaders, MPI_STATUS_IGNORE);
		uint64_t now = wp_channel_now();
		PMPI_Send(&now, 1, MPI_UINT64_T, peer, 0, leaders);
	}
}

/* What to add to this host's clock, modulo 2^64. */
static uint64_t ask_time(void)
{
	uint64_t quickest = UINT64_MAX, offset = 0;

	for (int i = 0; i < ROUND_TRIPS; i++) {
		uint64_t asked = wp_channel_now(), answer;

		PMPI_Send(NULL, 0, MPI_BYTE, 0, 0, leaders);
		PMPI_Recv(&answer, 1, MPI_UINT64_T, 0, 0, leaders, MPI_STATUS_IGNORE);
		uint64_t trip = wp_channel_now() - asked;
		if (trip < quickest) {
			quickest = trip;
			offset = answer - (asked + trip / 2);
		}
	}
	return offset;
}

static void compare_clocks(void)
{
	uint64_t offset = 0;
	int rank, size;

	if (leaders != MPI_COMM_NULL) {
		PMPI_Comm_rank(leaders, &rank);
		PMPI_Comm_size(leaders, &size);
		if (rank > 0)
			offset = ask_time();
		for (int peer = 1; rank == 0 && peer < size; peer++)
			tell_time(peer);
	}
	PMPI_Bcast(&offset, 1, MPI_UINT64_T, 0, host);
	if (wp_channel_is_open()) {
		uint64_t now = wp_channel_now();

		wp_channel_put(WP_CHANNEL_MPI_CLOCK, now, now + offset, NULL);
	}
}

static int begin(int result)
{
	int rank, rank_on_host, ranks_on_host;

	if (result != MPI_SUCCESS || host != MPI_COMM_NULL)
		return result;
	wp_mpi_keys_begin();
	PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
	PMPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &host);
	PMPI_Comm_rank(host, &rank_on_host);
	PMPI_Comm_size(host, &ranks_on_host);
	wp_mpi_share_host(ranks_on_host);
	PMPI_Comm_split(MPI_COMM_WORLD, rank_on_host ? MPI_UNDEFINED : 0, rank, &leaders);
	compare_clocks();
	return result;
}

WP_MPI_WRAPPER(Init, int *argc, char ***argv)
{
	WP_MPI_BEGIN_CALL();
	return begin(WP_MPI_REAL(Init)(argc, argv));
}

WP_MPI_WRAPPER(Init_thread, int *argc, char ***argv, int required, int *provided)
{
	WP_MPI_BEGIN_CALL();
	return begin(WP_MPI_REAL(Init_thread)(argc, argv, required, provided));
}

/* MPI_Finalize is a collective in effect, and the wait for the last rank belongs on record. */
static void await_everyone(const void *site)
{
	struct wp_mpi_call call = wp_mpi_call_begin("MPI_Finalize", site);

	wp_mpi_enter(&call);
	wp_mpi_note(&call, WP_CHANNEL_MPI_ARRIVE,
	            wp_mpi_collective_key(wp_mpi_group_of(&call, MPI_COMM_WORLD)));
	PMPI_Barrier(MPI_COMM_WORLD);
	wp_mpi_call_end(&call);
}

WP_MPI_WRAPPER(Finalize, void)
{
	if (host != MPI_COMM_NULL) {
		await_everyone(__builtin_return_address(0));
		wp_mpi_calls_finish();
		compare_clocks();
		PMPI_Comm_free(&host);
		if (leaders != MPI_COMM_NULL)
			PMPI_Comm_free(&leaders);
	}
	return WP_MPI_REAL(Finalize)();
}
