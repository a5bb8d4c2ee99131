/* What every wrapper does around the MPI call that it stands in for.
 *
 * A call is always counted, by call site. It is also traced, with notes of when it began and ended
 * and of what it sent or completed, unless its thread makes calls so fast that tracing would slow
 * the program and flood the collector. The collector is told when tracing stops and starts again.
 *
 * A wrapper has both names of its function, MPI_X and PMPI_X, because the Fortran bindings of
 * Open MPI call only the second. What MPI calls from inside a wrapped call passes straight through.
 */
#pragma once

#include <dlfcn.h>
#include <mpi.h>

#include "lib/channel.h"

#pragma GCC visibility push(hidden)

/* One call in progress. */
struct wp_mpi_call {
	struct wp_mpi_thread *thread; /* NULL if nothing is to be done: it is nested, or not recorded */
	const char *name;
	uintptr_t site; /* the return address */
	uint64_t bytes; /* that it moves, besides the messages that it sends */
	uint32_t notes; /* that it had to make, traced or not */
	bool traced;    /* notes about it reach the collector */
	bool entered;
};

struct wp_mpi_call wp_mpi_call_begin(const char *name, const void *site);
void wp_mpi_call_end(struct wp_mpi_call *call);

/* From here to its end, the call may wait for another rank. */
void wp_mpi_enter(struct wp_mpi_call *call);
/* Does nothing for a key of 0. */
void wp_mpi_note(struct wp_mpi_call *call, enum wp_channel_kind kind, uint64_t key);

/* Counts a message that the call sends to a rank of MPI_COMM_WORLD. */
void wp_mpi_count_message(const struct wp_mpi_call *call, int peer, uint64_t bytes);

/* Until it is set to NULL, this thread's calls count as made from `site`. */
void wp_mpi_override_site(const void *site);
/* Says how many ranks share this host's collector, before any other thread calls MPI. */
void wp_mpi_share_host(int ranks);
/* Sends what is left of every thread's counts, and ignores this thread's calls from now on. No
 * other thread may be in MPI. */
void wp_mpi_calls_finish(void);

/* The size of `count` elements. It is 0 for a call that is not counted. */
uint64_t wp_mpi_bytes(const struct wp_mpi_call *call, int64_t count, MPI_Datatype type);

#pragma GCC visibility pop

/* Opens the definition of the wrapper of MPI_`name`, which has these parameters. */
#define WP_MPI_WRAPPER(name, ...)                                                   \
	extern __typeof__(MPI_##name) PMPI_##name __attribute__((alias("MPI_" #name))); \
	int MPI_##name(__VA_ARGS__)

/* A wrapper's first statement. It declares `call`, which ends when the wrapper returns. */
#define WP_MPI_BEGIN_CALL()                                             \
	struct wp_mpi_call call __attribute__((cleanup(wp_mpi_call_end))) = \
		wp_mpi_call_begin(__func__, __builtin_return_address(0))

/* Takes the parentheses off a list of arguments. */
#define WP_MPI_LIST(...) __VA_ARGS__

/* The MPI library's own function. */
#define WP_MPI_REAL(name)                           \
	({                                              \
		static void *_Atomic real;                  \
		if (!real)                                  \
			real = dlsym(RTLD_NEXT, "PMPI_" #name); \
		(__typeof__(MPI_##name) *)real;             \
	})
