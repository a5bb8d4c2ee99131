/* Wraps libgomp's regions, barriers and `single`. */
#include <stdlib.h>

#include "lib/openmp/gomp.h"
#include "lib/openmp/regions.h"

static void enter(struct wp_omp_thread *thread, const struct wp_gomp_launch *launch)
{
	wp_omp_member_begin(thread, launch->team, WP_OMP_REAL(launch->library, omp_get_thread_num)(),
	                    WP_OMP_REAL(launch->library, omp_get_num_threads)());
	if (launch->loop_site)
		wp_omp_loop_begin(thread, launch->loop_site, &launch->loop, true);
}

static void run_member(void *argument)
{
	const struct wp_gomp_launch *launch = argument;
	struct wp_omp_thread *thread = wp_omp_self();

	/* The master has just written both. Its team is mostly where it was, so fetch them together. */
	if (thread && thread->frame->above)
		__builtin_prefetch(thread->frame->above->team);
	if (thread)
		enter(thread, launch);
	launch->body(launch->data);
	if (thread)
		wp_omp_member_end(thread);
}

void wp_gomp_fork(const struct wp_gomp_call *call, struct wp_gomp_launch *launch,
                  wp_gomp_body **body, void **data, unsigned named_size)
{
	if (!call->thread)
		return;
	bool fixed = wp_omp_team_is_fixed(named_size, call->site->asks_max_threads,
	                                  WP_OMP_REAL(call->library, omp_get_max_threads)(),
	                                  call->library->default_team);

	launch->body = *body;
	launch->data = *data;
	launch->library = call->library;
	launch->team = wp_omp_fork(call->thread, WP_OMP_GNU, call->site, fixed);
	*body = run_member;
	*data = launch;
}

void wp_gomp_join(const struct wp_gomp_call *call)
{
	if (call->thread)
		wp_omp_join(call->thread);
}

WP_WRAPPER(void, GOMP_parallel, wp_gomp_body *body, void *data, unsigned size, unsigned flags)
{
	struct wp_gomp_call call = wp_gomp_call(body, WP_OMP_PARALLEL);
	struct wp_gomp_launch launch = {0};

	wp_gomp_fork(&call, &launch, &body, &data, size);
	WP_OMP_REAL(call.library, GOMP_parallel)(body, data, size, flags);
	wp_gomp_join(&call);
}

WP_WRAPPER(unsigned, GOMP_parallel_reductions, wp_gomp_body *body, void *data, unsigned size,
           unsigned flags)
{
	struct wp_gomp_call call = wp_gomp_call(body, WP_OMP_PARALLEL);
	struct wp_gomp_launch launch = {.reductions = *(void **)data};

	wp_gomp_fork(&call, &launch, &body, &data, size);
	size = WP_OMP_REAL(call.library, GOMP_parallel_reductions)(body, data, size, flags);
	wp_gomp_join(&call);
	return size;
}

void wp_gomp_fork_open(const struct wp_gomp_call *call, const struct wp_gomp_launch *launch,
                       wp_gomp_body **body, void **data, unsigned named_size)
{
	if (!call->thread)
		return;
	struct wp_gomp_launch *kept = call->thread->frame->launch =
		wp_omp_allocate_lines(sizeof(*kept));

	*kept = *launch;
	wp_gomp_fork(call, kept, body, data, named_size);
}

void wp_gomp_enter_open(const struct wp_gomp_call *call)
{
	if (call->thread)
		enter(call->thread, call->thread->frame->launch);
}

WP_WRAPPER(void, GOMP_parallel_start, wp_gomp_body *body, void *data, unsigned size)
{
	struct wp_gomp_call call = wp_gomp_call(body, WP_OMP_PARALLEL);

	wp_gomp_fork_open(&call, &(struct wp_gomp_launch){0}, &body, &data, size);
	WP_OMP_REAL(call.library, GOMP_parallel_start)(body, data, size);
	wp_gomp_enter_open(&call);
}

WP_WRAPPER(void, GOMP_parallel_end, void)
{
	struct wp_gomp_call call = wp_gomp_call(WP_OMP_CALLER, WP_OMP_NOTHING);

	if (call.thread)
		wp_omp_member_end(call.thread);
	WP_OMP_REAL(call.library, GOMP_parallel_end)();
	wp_gomp_join(&call);
	if (call.thread)
		free(call.thread->frame->launch);
}

static struct wp_gomp_call arrive(const void *caller)
{
	struct wp_gomp_call call = wp_gomp_call(caller, WP_OMP_BARRIER);

	if (call.thread)
		wp_omp_barrier_arrive(call.thread, call.site);
	return call;
}

static void leave(const struct wp_gomp_call *call)
{
	if (call->thread)
		wp_omp_barrier_leave(call->thread);
}

#define BARRIER(name, cancellable_name)                                 \
	WP_WRAPPER(void, name, void)                                        \
	{                                                                   \
		struct wp_gomp_call call = arrive(WP_OMP_CALLER);               \
                                                                        \
		WP_OMP_REAL(call.library, name)();                              \
		leave(&call);                                                   \
	}                                                                   \
	WP_WRAPPER(bool, cancellable_name, void)                            \
	{                                                                   \
		struct wp_gomp_call call = arrive(WP_OMP_CALLER);               \
		bool cancelled = WP_OMP_REAL(call.library, cancellable_name)(); \
                                                                        \
		leave(&call);                                                   \
		return cancelled;                                               \
	}

BARRIER(GOMP_barrier, GOMP_barrier_cancel)
BARRIER(GOMP_loop_end, GOMP_loop_end_cancel)
BARRIER(GOMP_sections_end, GOMP_sections_end_cancel)

/* GCC's code does not say where the block ends. */
WP_WRAPPER(bool, GOMP_single_start, void)
{
	struct wp_gomp_call call = wp_gomp_call(WP_OMP_CALLER, WP_OMP_SINGLE);
	bool chosen = WP_OMP_REAL(call.library, GOMP_single_start)();

	if (call.thread && chosen)
		wp_omp_single_begin(call.thread, call.site);
	else if (call.thread)
		wp_omp_block_end(call.thread);
	return chosen;
}

/* With `copyprivate`, the others wait in this call until the chosen thread ends the block. */
WP_WRAPPER(void *, GOMP_single_copy_start, void)
{
	struct wp_gomp_call call = wp_gomp_call(WP_OMP_CALLER, WP_OMP_SINGLE);
	struct wp_omp_thread *member = call.thread && call.thread->frame->team ? call.thread : NULL;

	if (member) {
		wp_omp_block_end(member);
		wp_omp_thread_tick(member);
		wp_omp_thread_step(member, WP_OMP_SWITCH, 0, WP_OMP_WAIT, call.site);
	}
	void *copied = WP_OMP_REAL(call.library, GOMP_single_copy_start)();
	if (member && !copied) {
		wp_omp_single_begin(member, call.site);
	} else if (member) {
		wp_omp_thread_tick(member);
		wp_omp_thread_work(member, WP_OMP_SWITCH, 0);
	}
	return copied;
}
