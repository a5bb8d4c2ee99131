/* Wraps libgomp's worksharing loops and `sections`. GCC compiles a plain static loop inline, so
 * none of these sees it. Each loop has a variant for `long` and one for `unsigned long long`. */
#include "lib/openmp/gomp.h"

typedef unsigned long long ull;

/* The numbers of omp_sched_t, which GOMP_loop_start() takes too, with 0 for `runtime`. */
enum {
	KIND_RUNTIME = 0,
	KIND_DYNAMIC = 2,
	KIND_GUIDED = 3,
	KIND_AUTO = 4, /* for GOMP_loop_start(): a nonmonotonic `runtime` */
	KIND_MASK = 0xff,
};

struct schedule {
	enum wp_omp_schedule kind;
	uint64_t chunk;
};

static struct schedule schedule_of(unsigned kind, uint64_t chunk)
{
	kind &= KIND_MASK;
	return (struct schedule){kind == KIND_DYNAMIC  ? WP_OMP_DYNAMIC
	                         : kind == KIND_GUIDED ? WP_OMP_GUIDED
	                                               : WP_OMP_STATIC,
	                         kind == KIND_AUTO ? 0 : chunk};
}

static struct schedule runtime_schedule(const struct wp_gomp_call *call)
{
	unsigned kind;
	int chunk;

	WP_OMP_REAL(call->library, omp_get_schedule)(&kind, &chunk);
	return schedule_of(kind, chunk > 0 ? chunk : 0);
}

static struct schedule given_schedule(const struct wp_gomp_call *call, long kind, uint64_t chunk)
{
	return (kind & KIND_MASK) == KIND_RUNTIME || (kind & KIND_MASK) == KIND_AUTO
	           ? runtime_schedule(call)
	           : schedule_of(kind, chunk);
}

static struct wp_omp_loop_bounds signed_loop(long start, long end, long step,
                                             struct schedule schedule)
{
	uint64_t count =
		wp_omp_iterations(step > 0, step > 0 ? start >= end : start <= end, start, end, step);

	return (struct wp_omp_loop_bounds){start, step, count, schedule.chunk, schedule.kind};
}

static struct wp_omp_loop_bounds unsigned_loop(bool up, ull start, ull end, ull step,
                                               struct schedule schedule)
{
	uint64_t count = wp_omp_iterations(up, up ? start >= end : start <= end, start, end, step);

	return (struct wp_omp_loop_bounds){start, step, count, schedule.chunk, schedule.kind};
}

static struct wp_omp_loop_bounds sections(unsigned count)
{
	return (struct wp_omp_loop_bounds){1, 1, count, 1, WP_OMP_DYNAMIC};
}

/* OMPT does not tell of chunks, so loops are reported in LLVM's runtime too. */
static struct wp_gomp_call loop_call(const void *caller, enum wp_omp_construct_kind kind)
{
	struct wp_gomp_call call = wp_gomp_call(caller, kind);

	call.thread = wp_omp_own;
	return call;
}

static void begin(const struct wp_gomp_call *call, struct wp_omp_loop_bounds bounds)
{
	if (!call->thread)
		return;
	wp_omp_loop_begin(call->thread, call->site, &bounds, true);
	call->thread->in_dispatch = true;
}

/* `first` and `end` point to 64 bits of either type. */
static bool took(const struct wp_gomp_call *call, bool got, void *first, void *end)
{
	if (call->thread) {
		call->thread->in_dispatch = false;
		wp_omp_loop_got(call->thread, got, got ? *(uint64_t *)first : 0, end);
	}
	return got;
}

static bool has_rest(const struct wp_gomp_call *call, void *first, void *end)
{
	return call->thread && wp_omp_loop_next(call->thread, first, end);
}

// NOLINTBEGIN(bugprone-macro-parentheses): types cannot stand in parentheses.
#define NEXT(name, type)                                                             \
	WP_WRAPPER(bool, name, type *first, type *end)                                   \
	{                                                                                \
		struct wp_gomp_call call = loop_call(WP_OMP_CALLER, WP_OMP_NOTHING);         \
                                                                                     \
		return has_rest(&call, first, end) ||                                        \
		       took(&call, WP_OMP_REAL(call.library, name)(first, end), first, end); \
	}
// NOLINTEND(bugprone-macro-parentheses)

/* The body of a loop's first call, whose arguments before `first` are the rest. */
#define START(name, bounds, ...)                                                      \
	{                                                                                 \
		struct wp_gomp_call call = loop_call(WP_OMP_CALLER, WP_OMP_FOR);              \
                                                                                      \
		begin(&call, bounds);                                                         \
		return took(&call, WP_OMP_REAL(call.library, name)(__VA_ARGS__), first, end); \
	}

#define CHUNKED(name, kind)                                                                        \
	WP_WRAPPER(bool, GOMP_loop_##name##_start, long from, long to, long step, long chunk,          \
	           long *first, long *end)                                                             \
	START(GOMP_loop_##name##_start, signed_loop(from, to, step, (struct schedule){kind, chunk}),   \
	      from, to, step, chunk, first, end)                                                       \
	WP_WRAPPER(bool, GOMP_loop_ull_##name##_start, bool up, ull from, ull to, ull step, ull chunk, \
	           ull *first, ull *end)                                                               \
	START(GOMP_loop_ull_##name##_start,                                                            \
	      unsigned_loop(up, from, to, step, (struct schedule){kind, chunk}), up, from, to, step,   \
	      chunk, first, end)                                                                       \
	NEXT(GOMP_loop_##name##_next, long)                                                            \
	NEXT(GOMP_loop_ull_##name##_next, ull)

#define AT_RUNTIME(name)                                                                         \
	WP_WRAPPER(bool, GOMP_loop_##name##_start, long from, long to, long step, long *first,       \
	           long *end)                                                                        \
	START(GOMP_loop_##name##_start, signed_loop(from, to, step, runtime_schedule(&call)), from,  \
	      to, step, first, end)                                                                  \
	WP_WRAPPER(bool, GOMP_loop_ull_##name##_start, bool up, ull from, ull to, ull step,          \
	           ull *first, ull *end)                                                             \
	START(GOMP_loop_ull_##name##_start,                                                          \
	      unsigned_loop(up, from, to, step, runtime_schedule(&call)), up, from, to, step, first, \
	      end)                                                                                   \
	NEXT(GOMP_loop_##name##_next, long)                                                          \
	NEXT(GOMP_loop_ull_##name##_next, ull)

/* With no `first`, this call only sets up the reductions of a static loop that is inline. */
#define GENERAL(name, bounds, ...)                                                        \
	{                                                                                     \
		struct wp_gomp_call call = loop_call(WP_OMP_CALLER, WP_OMP_FOR);                  \
		struct schedule schedule = given_schedule(&call, kind, chunk);                    \
                                                                                          \
		call.thread = first ? call.thread : NULL;                                         \
		begin(&call, bounds);                                                             \
		return took(&call,                                                                \
		            WP_OMP_REAL(call.library, name)(__VA_ARGS__, kind, chunk, first, end, \
		                                            reductions, memory),                  \
		            first, end);                                                          \
	}

#define WITH_REDUCTIONS(infix)                                                                    \
	WP_WRAPPER(bool, GOMP_loop##infix##start, long from, long to, long step, long kind,           \
	           long chunk, long *first, long *end, uintptr_t *reductions, void **memory)          \
	GENERAL(GOMP_loop##infix##start, signed_loop(from, to, step, schedule), from, to, step)       \
	WP_WRAPPER(bool, GOMP_loop_ull##infix##start, bool up, ull from, ull to, ull step, long kind, \
	           ull chunk, ull *first, ull *end, uintptr_t *reductions, void **memory)             \
	GENERAL(GOMP_loop_ull##infix##start, unsigned_loop(up, from, to, step, schedule), up, from,   \
	        to, step)

/* The body of a `parallel for` or `parallel sections`, whose arguments after `size` are the rest.
 */
#define COMBINED(name, kind, bounds, ...)                                                         \
	{                                                                                             \
		struct wp_gomp_call call = wp_gomp_call(body, WP_OMP_PARALLEL);                           \
		struct wp_gomp_launch launch = {.loop_site = wp_omp_site_at(body, kind), .loop = bounds}; \
                                                                                                  \
		wp_gomp_fork(&call, &launch, &body, &data, size);                                         \
		WP_OMP_REAL(call.library, name)(body, data, size, __VA_ARGS__);                           \
		wp_gomp_join(&call);                                                                      \
	}

#define COMBINED_OPEN(name, kind, bounds, ...)                                                    \
	{                                                                                             \
		struct wp_gomp_call call = wp_gomp_call(body, WP_OMP_PARALLEL);                           \
		struct wp_gomp_launch launch = {.loop_site = wp_omp_site_at(body, kind), .loop = bounds}; \
                                                                                                  \
		wp_gomp_fork_open(&call, &launch, &body, &data, size);                                    \
		WP_OMP_REAL(call.library, name)(body, data, size, __VA_ARGS__);                           \
		wp_gomp_enter_open(&call);                                                                \
	}

#define TEAM wp_gomp_body *body, void *data, unsigned size
#define RANGE long from, long to, long step

#define CHUNKED_LOOP(name, kind)                                                                 \
	CHUNKED(name, kind)                                                                          \
	WP_WRAPPER(void, GOMP_parallel_loop_##name, TEAM, RANGE, long chunk, unsigned flags)         \
	COMBINED(GOMP_parallel_loop_##name, WP_OMP_FOR,                                              \
	         signed_loop(from, to, step, (struct schedule){kind, chunk}), from, to, step, chunk, \
	         flags)
#define RUNTIME_LOOP(name, ...)                                              \
	AT_RUNTIME(name)                                                         \
	WP_WRAPPER(void, GOMP_parallel_loop_##name, TEAM, RANGE, unsigned flags) \
	COMBINED(GOMP_parallel_loop_##name, WP_OMP_FOR,                          \
	         signed_loop(from, to, step, runtime_schedule(&call)), from, to, step, flags)
#define OPEN_LOOP(name, kind)                                                                  \
	WP_WRAPPER(void, GOMP_parallel_loop_##name##_start, TEAM, RANGE, long chunk)               \
	COMBINED_OPEN(GOMP_parallel_loop_##name##_start, WP_OMP_FOR,                               \
	              signed_loop(from, to, step, (struct schedule){kind, chunk}), from, to, step, \
	              chunk)

/* clang-format off */
WP_GOMP_CHUNKED_LOOPS(CHUNKED_LOOP)
WP_GOMP_ORDERED_LOOPS(CHUNKED)
WP_GOMP_RUNTIME_LOOPS(RUNTIME_LOOP)
AT_RUNTIME(ordered_runtime)
WITH_REDUCTIONS(_)
WITH_REDUCTIONS(_ordered_)
OPEN_LOOP(static, WP_OMP_STATIC)
OPEN_LOOP(dynamic, WP_OMP_DYNAMIC)
OPEN_LOOP(guided, WP_OMP_GUIDED)

WP_WRAPPER(void, GOMP_parallel_loop_runtime_start, TEAM, RANGE)
COMBINED_OPEN(GOMP_parallel_loop_runtime_start, WP_OMP_FOR,
              signed_loop(from, to, step, runtime_schedule(&call)), from, to, step)

WP_WRAPPER(void, GOMP_parallel_sections, TEAM, unsigned count, unsigned flags)
COMBINED(GOMP_parallel_sections, WP_OMP_SECTIONS, sections(count), count, flags)

WP_WRAPPER(void, GOMP_parallel_sections_start, TEAM, unsigned count)
COMBINED_OPEN(GOMP_parallel_sections_start, WP_OMP_SECTIONS, sections(count), count)

/* Sections are numbered from 1, and 0 means that none is left. */
static unsigned took_section(const struct wp_gomp_call *call, unsigned section)
/* clang-format on */
{
	took(call, section, &(uint64_t){section}, &(uint64_t){section + 1});
	return section;
}

WP_WRAPPER(unsigned, GOMP_sections_start, unsigned count)
{
	struct wp_gomp_call call = loop_call(WP_OMP_CALLER, WP_OMP_SECTIONS);

	begin(&call, sections(count));
	return took_section(&call, WP_OMP_REAL(call.library, GOMP_sections_start)(count));
}

WP_WRAPPER(unsigned, GOMP_sections2_start, unsigned count, uintptr_t *reductions, void **memory)
{
	struct wp_gomp_call call = loop_call(WP_OMP_CALLER, WP_OMP_SECTIONS);

	begin(&call, sections(count));
	return took_section(&call,
	                    WP_OMP_REAL(call.library, GOMP_sections2_start)(count, reductions, memory));
}

WP_WRAPPER(unsigned, GOMP_sections_next, void)
{
	struct wp_gomp_call call = loop_call(WP_OMP_CALLER, WP_OMP_NOTHING);

	has_rest(&call, &(uint64_t){0}, &(uint64_t){0}); /* never: a section is not cut */
	return took_section(&call, WP_OMP_REAL(call.library, GOMP_sections_next)());
}

static const struct wp_omp_library *note_doacross(const void *caller)
{
	struct wp_gomp_call call = wp_gomp_call(caller, WP_OMP_NOTHING);

	if (call.thread)
		wp_omp_loop_doacross(call.thread);
	return call.library;
}

WP_WRAPPER(void, GOMP_doacross_post, long *counts)
{
	WP_OMP_REAL(note_doacross(WP_OMP_CALLER), GOMP_doacross_post)(counts);
}

WP_WRAPPER(void, GOMP_doacross_ull_post, ull *counts)
{
	WP_OMP_REAL(note_doacross(WP_OMP_CALLER), GOMP_doacross_ull_post)(counts);
}
