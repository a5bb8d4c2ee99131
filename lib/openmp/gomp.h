/* What the wrappers of libgomp share. libgomp has no interface for tools, so the hooks define the
 * functions that GCC's code calls, and pass each call on. Their signatures are libgomp's ABI.
 *
 * LLVM's runtime has these functions too, and reports them through OMPT. There the wrappers add
 * only the chunks of loops. */
#pragma once

#include "lib/openmp/loops.h"

/* Declares, exports and begins to define a wrapper. */
#define WP_WRAPPER(type, name, ...)   \
	WP_EXPORT type name(__VA_ARGS__); \
	type name(__VA_ARGS__)

typedef void wp_gomp_body(void *data);

/* A call from the program. `thread` is NULL if it is not to be reported. */
struct wp_gomp_call {
	struct wp_omp_thread *thread;
	struct wp_omp_site *site;
	const struct wp_omp_library *library;
};

static inline struct wp_gomp_call wp_gomp_call(const void *address, enum wp_omp_construct_kind kind)
{
	struct wp_omp_thread *thread = wp_omp_self();
	struct wp_omp_site *site = wp_omp_thread_site(thread, address, kind);

	return (struct wp_gomp_call){site->library->has_ompt ? NULL : thread, site, site->library};
}

/* What each member of a new team is given in place of the program's data. */
struct wp_gomp_launch {
	void *reductions; /* libgomp reads them from the first word of the data */
	wp_gomp_body *body;
	void *data;
	const struct wp_omp_library *library;
	struct wp_omp_team *team;
	struct wp_omp_site *loop_site; /* for a combined construct, with its `loop` */
	struct wp_omp_loop_bounds loop;
} __attribute__((aligned(WP_OMP_CACHE_LINE)));

/* Reports the fork, and replaces `*body` and `*data` with what to give libgomp. `launch` has its
 * loop filled in, and must last until wp_gomp_join(). Both do nothing for a call not reported. */
void wp_gomp_fork(const struct wp_gomp_call *call, struct wp_gomp_launch *launch,
                  wp_gomp_body **body, void **data, unsigned named_size);
void wp_gomp_join(const struct wp_gomp_call *call);

/* For GCC before 4.9, whose code starts the team, runs the master's part itself, and ends the team
 * with GOMP_parallel_end(). The first replaces wp_gomp_fork(), and the second follows the start. */
void wp_gomp_fork_open(const struct wp_gomp_call *call, const struct wp_gomp_launch *launch,
                       wp_gomp_body **body, void **data, unsigned named_size);
void wp_gomp_enter_open(const struct wp_gomp_call *call);
