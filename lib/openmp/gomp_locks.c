/* Wraps libgomp's critical sections, `ordered` and locks. A release is reported before it happens,
 * so that it never seems to follow the next owner's acquisition. */
#include "lib/openmp/gomp.h"
#include "lib/openmp/locks.h"

/* Stand-ins for the addresses of locks inside the runtime. */
enum {
	UNNAMED_CRITICAL = 1,
	ATOMIC = 2,
};

static struct wp_gomp_call acquire(const void *caller, enum wp_omp_construct_kind kind,
                                   uintptr_t lock)
{
	struct wp_gomp_call call = wp_gomp_call(caller, kind);

	if (call.thread)
		wp_omp_lock_acquire(call.thread, call.site, lock);
	return call;
}

static const struct wp_omp_library *release(const void *caller, uintptr_t lock)
{
	struct wp_gomp_call call = wp_gomp_call(caller, WP_OMP_NOTHING);

	if (call.thread)
		wp_omp_lock_release(call.thread, lock);
	return call.library;
}

static uintptr_t ordered_lock(void)
{
	return wp_omp_own ? (uintptr_t)wp_omp_own->frame->team : 0;
}

/* A call that is not reported is a tail call, so that OMPT sees the program's return address. */
#define PAIR(start, end, kind, lock, parameters, arguments)                         \
	WP_WRAPPER(void, start, parameters)                                             \
	{                                                                               \
		struct wp_gomp_call call = acquire(WP_OMP_CALLER, kind, (uintptr_t)(lock)); \
                                                                                    \
		if (!call.thread)                                                           \
			return WP_OMP_REAL(call.library, start)(arguments);                     \
		WP_OMP_REAL(call.library, start)(arguments);                                \
		wp_omp_lock_acquired(call.thread, (uintptr_t)(lock), true);                 \
	}                                                                               \
	WP_WRAPPER(void, end, parameters)                                               \
	{                                                                               \
		WP_OMP_REAL(release(WP_OMP_CALLER, (uintptr_t)(lock)), end)(arguments);     \
	}

/* Fortran's lock variables are passed by address too. */
#define LOCK(name)                                                                       \
	PAIR(omp_set_##name, omp_unset_##name, WP_OMP_LOCK, lock, void *lock, lock)          \
	WP_WRAPPER(int, omp_test_##name, void *lock)                                         \
	{                                                                                    \
		struct wp_gomp_call call = acquire(WP_OMP_CALLER, WP_OMP_LOCK, (uintptr_t)lock); \
                                                                                         \
		if (!call.thread)                                                                \
			return WP_OMP_REAL(call.library, omp_test_##name)(lock);                     \
		int depth = WP_OMP_REAL(call.library, omp_test_##name)(lock);                    \
		wp_omp_lock_acquired(call.thread, (uintptr_t)lock, depth);                       \
		return depth;                                                                    \
	}

PAIR(GOMP_critical_start, GOMP_critical_end, WP_OMP_CRITICAL, UNNAMED_CRITICAL, void, )
PAIR(GOMP_critical_name_start, GOMP_critical_name_end, WP_OMP_CRITICAL, name, void **name, name)
PAIR(GOMP_atomic_start, GOMP_atomic_end, WP_OMP_CRITICAL, ATOMIC, void, )
PAIR(GOMP_ordered_start, GOMP_ordered_end, WP_OMP_ORDERED, ordered_lock(), void, )
LOCK(lock)
LOCK(lock_)
LOCK(nest_lock)
LOCK(nest_lock_)
