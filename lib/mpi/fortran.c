/* Entry points for Fortran, which only tell the C wrappers where the program made the call.
 *
 * MPI's Fortran bindings convert their arguments and call the C function, so the C wrappers see
 * every call, but with a return address inside the binding. Each function here notes its own return
 * address, and passes the call on to the binding. A Fortran argument is a pointer or a string's
 * length, so one prototype serves all: on x86-64 and arm64 the caller owns the stack's arguments,
 * and passing on more than it gave does no harm. */
#include "lib/mpi/calls.h"

/* MPI_Sendrecv has the most. */
#define PARAMETERS                                                                            \
	void *a, void *b, void *c, void *d, void *e, void *f, void *g, void *h, void *i, void *j, \
		void *k, void *l, void *m
#define ARGUMENTS a, b, c, d, e, f, g, h, i, j, k, l, m

typedef void binding(PARAMETERS);

/* A binding that was loaded with RTLD_LOCAL, as by Python, is found only through its caller. */
static void *find_binding(const char *name, const void *site)
{
	void *found = dlsym(RTLD_NEXT, name);
	Dl_info caller;

	if (!found && dladdr(site, &caller))
		found = dlsym(dlopen(caller.dli_fname, RTLD_LAZY | RTLD_NOLOAD), name);
	return found;
}

#define ENTRY_POINT(symbol)                                            \
	binding symbol;                                                    \
	void symbol(PARAMETERS)                                            \
	{                                                                  \
		static void *_Atomic real;                                     \
		if (!real)                                                     \
			real = find_binding(#symbol, __builtin_return_address(0)); \
		wp_mpi_override_site(__builtin_return_address(0));             \
		((binding *)real)(ARGUMENTS);                                  \
		wp_mpi_override_site(NULL);                                    \
	}

/* For mpif.h and the mpi module, and the two spellings of the mpi_f08 module. */
#define CALL(name) \
	ENTRY_POINT(mpi_##name##_) ENTRY_POINT(mpi_##name##_f08_) ENTRY_POINT(mpi_##name##_f08ts_)
#define PAIR(name) CALL(name) CALL(i##name)
#define SEND(name) PAIR(name) CALL(name##_init)
#define TRANSFERS(name) \
	CALL(name)          \
	CALL(name##_shared) CALL(name##_all) CALL(name##_at) CALL(name##_at_all)
#define COMPLETIONS(name) CALL(name) CALL(name##all) CALL(name##any) CALL(name##some)

// clang-format off
SEND(send) SEND(ssend) SEND(bsend) SEND(rsend) SEND(recv) CALL(sendrecv) CALL(sendrecv_replace)
PAIR(probe) PAIR(mprobe) CALL(mrecv) CALL(start) CALL(startall)
COMPLETIONS(wait) COMPLETIONS(test) CALL(request_free)
PAIR(allreduce) PAIR(reduce) PAIR(reduce_scatter) PAIR(reduce_scatter_block) PAIR(scan) PAIR(exscan)
PAIR(barrier) PAIR(bcast) PAIR(gather) PAIR(gatherv) PAIR(scatter) PAIR(scatterv)
PAIR(allgather) PAIR(allgatherv) PAIR(alltoall) PAIR(alltoallv) PAIR(alltoallw)
CALL(neighbor_allgather) CALL(neighbor_alltoall) CALL(neighbor_alltoallv)
CALL(comm_dup) CALL(comm_split) CALL(win_fence) CALL(init) CALL(init_thread) CALL(finalize)
CALL(file_open) CALL(file_close) CALL(file_sync) CALL(file_set_view)
TRANSFERS(file_read) TRANSFERS(file_write) TRANSFERS(file_iread) TRANSFERS(file_iwrite)
CALL(file_read_ordered) CALL(file_write_ordered)
	// clang-format on
