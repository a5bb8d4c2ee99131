/* Wraps the calls of LLVM's and Intel's runtimes that OMPT says too little about: before LLVM 15 it
 * has no event for a chunk, it never tells a num_threads clause from the default, and in a team of
 * one it calls every task undeferred. */
#include "lib/openmp/gomp.h"

/* Of the runtime's enum sched_type. Its ordered and nomerge kinds repeat these, 32 and 128 on. */
enum {
	FIRST_KIND = 32,
	STATIC_CHUNKED = 33,
	DYNAMIC_CHUNKED = 35,
	GUIDED_CHUNKED = 36,
	RUNTIME = 37,
	AUTO = 38,
	KIND_MASK = 31,
};

/* Of omp_sched_t. */
enum {
	SET_STATIC = 1,
	SET_DYNAMIC = 2,
	SET_MASK = 0xff,
};

WP_WRAPPER(void, __kmpc_push_num_threads, void *location, int32_t id, int32_t size)
{
	struct wp_gomp_call call = wp_gomp_call(WP_OMP_CALLER, WP_OMP_NOTHING);

	if (wp_omp_own) {
		wp_omp_own->named_size = size;
		wp_omp_own->asks_max_threads = call.site->asks_max_threads;
	}
	WP_OMP_REAL(call.library, __kmpc_push_num_threads)(location, id, size);
}

/* It ends in a tail call, so that OMPT sees the program's return address. */
WP_WRAPPER(void, __kmpc_omp_task_begin_if0, void *location, int32_t id, void *task)
{
	const struct wp_omp_library *library = wp_gomp_call(WP_OMP_CALLER, WP_OMP_NOTHING).library;

	if (wp_omp_own)
		wp_omp_own->if_is_false = true;
	WP_OMP_REAL(library, __kmpc_omp_task_begin_if0)(location, id, task);
}

static void read_schedule(const struct wp_omp_library *library, int32_t type,
                          struct wp_omp_loop_bounds *bounds)
{
	int kind = FIRST_KIND + (type & KIND_MASK);

	if (kind == RUNTIME) {
		unsigned set;
		int chunk;

		WP_OMP_REAL(library, omp_get_schedule)(&set, &chunk);
		set &= SET_MASK;
		bounds->chunk = chunk > 0 ? chunk : 0;
		bounds->schedule = set == SET_STATIC    ? WP_OMP_STATIC
		                   : set == SET_DYNAMIC ? WP_OMP_DYNAMIC
		                                        : WP_OMP_GUIDED;
	} else if (kind == DYNAMIC_CHUNKED || kind == GUIDED_CHUNKED || kind == AUTO) {
		bounds->schedule = kind == DYNAMIC_CHUNKED ? WP_OMP_DYNAMIC : WP_OMP_GUIDED;
	} else if (kind != STATIC_CHUNKED) {
		bounds->chunk = 0;
	}
}

/* `last` is the value of the last iteration. */
static const struct wp_omp_library *begin(const void *caller, int32_t type, bool empty,
                                          uint64_t first, uint64_t last, int64_t step,
                                          int64_t chunk)
{
	struct wp_gomp_call call = wp_gomp_call(caller, WP_OMP_FOR);
	uint64_t count = wp_omp_iterations(step > 0, empty, first, last + (step > 0 ? 1 : -1), step);
	struct wp_omp_loop_bounds bounds = {first, step, count, chunk > 0 ? chunk : 0, WP_OMP_STATIC};

	if (wp_omp_own) {
		read_schedule(call.library, type, &bounds);
		wp_omp_loop_begin(wp_omp_own, call.site, &bounds, true);
		wp_omp_own->in_dispatch = true;
	}
	return call.library;
}

/* Only the last piece of a chunk that the hooks cut may say that it ends the loop. */
static void set_last(const struct wp_omp_loop_state *loop, int32_t *last)
{
	if (last)
		*last = loop->last && loop->rest == loop->rest_end;
}

// NOLINTBEGIN(bugprone-macro-parentheses): types cannot stand in parentheses.
#define DISPATCH(suffix, type, step_type)                                                         \
	WP_WRAPPER(void, __kmpc_dispatch_init_##suffix, void *location, int32_t id, int32_t schedule, \
	           type from, type to, step_type step, step_type chunk)                               \
	{                                                                                             \
		const struct wp_omp_library *library = begin(                                             \
			WP_OMP_CALLER, schedule, step > 0 ? to < from : to > from, from, to, step, chunk);    \
                                                                                                  \
		WP_OMP_REAL(library, __kmpc_dispatch_init_##suffix)                                       \
		(location, id, schedule, from, to, step, chunk);                                          \
		if (wp_omp_own)                                                                           \
			wp_omp_own->in_dispatch = false;                                                      \
	}                                                                                             \
	WP_WRAPPER(int, __kmpc_dispatch_next_##suffix, void *location, int32_t id, int32_t *last,     \
	           type *from, type *to, step_type *step)                                             \
	{                                                                                             \
		const struct wp_omp_library *library =                                                    \
			wp_gomp_call(WP_OMP_CALLER, WP_OMP_NOTHING).library;                                  \
		__auto_type next = WP_OMP_REAL(library, __kmpc_dispatch_next_##suffix);                   \
		struct wp_omp_thread *thread = wp_omp_own;                                                \
		uint64_t first, end;                                                                      \
                                                                                                  \
		if (!thread || !thread->frame->loop.site)                                                 \
			return next(location, id, last, from, to, step);                                      \
		struct wp_omp_loop_state *loop = &thread->frame->loop;                                    \
		if (!wp_omp_loop_next(thread, &first, &end)) {                                            \
			int got = next(location, id, last, from, to, step);                                   \
                                                                                                  \
			first = got ? (uint64_t)*from : 0;                                                    \
			end = got ? (uint64_t)*to + loop->step : 0;                                           \
			loop->last = got && last && *last;                                                    \
			wp_omp_loop_got(thread, got, first, &end);                                            \
			if (!got || loop->rest == loop->rest_end)                                             \
				return got;                                                                       \
		}                                                                                         \
		*from = (type)first;                                                                      \
		*to = (type)(end - loop->step);                                                           \
		if (step)                                                                                 \
			*step = (step_type)loop->step;                                                        \
		set_last(loop, last);                                                                     \
		return 1;                                                                                 \
	}
// NOLINTEND(bugprone-macro-parentheses)

DISPATCH(4, int32_t, int32_t)
DISPATCH(4u, uint32_t, int32_t)
DISPATCH(8, int64_t, int64_t)
DISPATCH(8u, uint64_t, int64_t)
