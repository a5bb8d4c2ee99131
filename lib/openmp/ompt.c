/* The OMPT tool, for LLVM's and Intel's runtimes. A runtime takes only one tool, so this one stands
 * aside for any other. */
#include "lib/openmp/ompt.h"

#include <dlfcn.h>
#include <stdlib.h>

#include "lib/openmp/locks.h"
#include "lib/openmp/loops.h"
#include "lib/openmp/regions.h"
#include "lib/openmp/tasks.h"

static int (*get_processors)(void);

static struct wp_omp_site *site_of(const void *return_address, enum wp_omp_construct_kind kind)
{
	return wp_omp_site_at(return_address ? (const char *)return_address - 1 : NULL, kind);
}

/* `size` is the num_threads clause, or else what omp_get_max_threads() gives. */
static void on_parallel_begin(ompt_data_t *task __attribute__((unused)),
                              const void *frame __attribute__((unused)), ompt_data_t *parallel,
                              unsigned size, int flags, const void *caller)
{
	static _Atomic unsigned default_team;
	struct wp_omp_thread *thread = wp_omp_self();

	parallel->ptr = NULL;
	if (!thread || flags & ompt_parallel_league)
		return;
	if (!default_team)
		default_team = wp_omp_default_team(get_processors());
	bool fixed =
		wp_omp_team_is_fixed(thread->named_size, thread->asks_max_threads, size, default_team);

	thread->named_size = 0;
	parallel->ptr = wp_omp_fork(thread, WP_OMP_OMPT, site_of(caller, WP_OMP_PARALLEL), fixed);
}

static void on_parallel_end(ompt_data_t *parallel __attribute__((unused)),
                            ompt_data_t *task __attribute__((unused)), int flags,
                            const void *caller __attribute__((unused)))
{
	if (wp_omp_own && !(flags & ompt_parallel_league))
		wp_omp_join(wp_omp_own);
}

/* A worker hears of the end of its part only when it is given the next. */
static void on_implicit_task(int endpoint, ompt_data_t *parallel,
                             ompt_data_t *task __attribute__((unused)), unsigned size,
                             unsigned index, int flags)
{
	struct wp_omp_thread *thread = flags & ompt_task_implicit ? wp_omp_self() : NULL;

	if (thread && endpoint != ompt_scope_begin)
		wp_omp_member_end(thread);
	else if (thread && parallel && parallel->ptr)
		wp_omp_member_begin(thread, parallel->ptr, index, size);
}

/* Before OpenMP 5.1 the barrier that ends a region has no kind of its own. Its address is the
 * region's in the master, and NULL in the workers. */
static struct wp_omp_site *barrier_site(const struct wp_omp_frame *frame, int kind,
                                        const void *caller)
{
	bool last = kind == ompt_sync_region_barrier_implicit_parallel ||
	            (kind <= ompt_sync_region_barrier_implicit &&
	             (!caller || (const char *)caller - 1 == frame->region->address));

	return last ? frame->region : site_of(caller, WP_OMP_BARRIER);
}

static void on_wait(int kind, int endpoint, ompt_data_t *parallel __attribute__((unused)),
                    ompt_data_t *task __attribute__((unused)), const void *caller)
{
	struct wp_omp_thread *thread = wp_omp_own;
	bool for_tasks = kind == ompt_sync_region_taskwait || kind == ompt_sync_region_taskgroup;

	if (!thread || kind == ompt_sync_region_reduction || kind == ompt_sync_region_barrier_teams)
		return;
	if (for_tasks && endpoint == ompt_scope_begin)
		wp_omp_task_wait(
			thread, kind == ompt_sync_region_taskwait ? WP_OMP_WAIT_CHILDREN : WP_OMP_WAIT_GROUP,
			site_of(caller, WP_OMP_TASKWAIT));
	else if (for_tasks)
		wp_omp_task_resume(thread);
	else if (endpoint != ompt_scope_begin)
		wp_omp_barrier_leave(thread);
	else if (thread->frame->team)
		wp_omp_barrier_arrive(thread, barrier_site(thread->frame, kind, caller));
}

static void on_sync_region(int kind, int endpoint, ompt_data_t *parallel __attribute__((unused)),
                           ompt_data_t *task __attribute__((unused)),
                           const void *caller __attribute__((unused)))
{
	if (kind == ompt_sync_region_taskgroup && endpoint == ompt_scope_begin && wp_omp_own)
		wp_omp_task_wait(wp_omp_own, WP_OMP_GROUP_BEGIN, NULL);
}

static void on_masked(int endpoint, ompt_data_t *parallel __attribute__((unused)),
                      ompt_data_t *task __attribute__((unused)), const void *caller)
{
	if (wp_omp_own && endpoint == ompt_scope_begin)
		wp_omp_single_begin(wp_omp_own, site_of(caller, WP_OMP_SINGLE));
	else if (wp_omp_own)
		wp_omp_block_end(wp_omp_own);
}

static void on_work(int kind, int endpoint, ompt_data_t *parallel, ompt_data_t *task,
                    uint64_t count, const void *caller)
{
	struct wp_omp_thread *thread = wp_omp_own;
	bool is_loop = kind == ompt_work_loop || kind == ompt_work_sections ||
	               (kind >= ompt_work_loop_static && kind <= ompt_work_loop_other);

	if (kind == ompt_work_single_executor)
		on_masked(endpoint, parallel, task, caller);
	if (!is_loop || !thread || thread->in_dispatch || thread->frame->loop.site)
		return;
	if (endpoint == ompt_scope_begin)
		wp_omp_loop_begin(
			thread, site_of(caller, kind == ompt_work_sections ? WP_OMP_SECTIONS : WP_OMP_FOR),
			&(struct wp_omp_loop_bounds){.step = 1, .iterations = count}, false);
	else
		wp_omp_block_end(thread);
}

/* OMPT does not say when a creation ends, so its cost counts as the creator's work. A wait with a
 * `depend` clause is reported as a task that never runs. */
static void on_task_create(ompt_data_t *creator __attribute__((unused)),
                           const void *frame __attribute__((unused)), ompt_data_t *task, int flags,
                           int has_depends, const void *caller)
{
	struct wp_omp_thread *thread = wp_omp_own;

	task->ptr = NULL;
	if (!thread)
		return;
	struct wp_omp_task_clauses clauses = {.if_is_false = thread->if_is_false,
	                                      .is_final = flags & ompt_task_final};

	thread->if_is_false = false;
	if (flags & ompt_task_taskwait)
		wp_omp_task_wait(thread, WP_OMP_WAIT_DEPEND, site_of(caller, WP_OMP_TASKWAIT));
	else if (flags & ompt_task_explicit)
		task->ptr = wp_omp_task_create(thread, site_of(caller, WP_OMP_TASK), clauses);
	if (task->ptr && !has_depends)
		wp_omp_thread_work(thread, WP_OMP_SWITCH, 0);
}

static void on_dependences(ompt_data_t *task, const ompt_dependence_t *depends, int count)
{
	struct wp_omp_thread *thread = wp_omp_own;

	if (!thread)
		return;
	if (count && (depends->dependence_type == ompt_dependence_type_source ||
	              depends->dependence_type == ompt_dependence_type_sink)) {
		wp_omp_loop_doacross(thread);
		return;
	}
	for (int i = 0; i < count; i++)
		wp_omp_task_depend(thread, task->ptr, depends[i].variable.ptr,
		                   depends[i].dependence_type != ompt_dependence_type_in);
	if (task->ptr)
		wp_omp_task_resume(thread);
}

/* Clang runs an untied task in parts, and each part but the last switches back to a task that is
 * still running. */
static void on_task_schedule(ompt_data_t *prior, int status, ompt_data_t *next)
{
	struct wp_omp_thread *thread = wp_omp_own;
	struct wp_omp_task *entered = next ? next->ptr : NULL;
	bool switches = status == ompt_task_switch || status == ompt_task_yield;

	if (!thread || status == ompt_task_late_fulfill || (status == ompt_task_early_fulfill && !next))
		return;
	if (status == ompt_taskwait_complete) {
		wp_omp_task_resume(thread);
	} else if (switches && entered && !entered->running) {
		wp_omp_task_begin(thread, entered);
	} else if (prior && thread->frame->is_explicit && thread->frame->task == prior->ptr) {
		wp_omp_task_end(thread, !switches);
		prior->ptr = switches ? prior->ptr : NULL;
	}
}

static bool is_test(int kind)
{
	return kind == ompt_mutex_test_lock || kind == ompt_mutex_test_nest_lock;
}

static void request_lock(int kind, uint64_t lock, const void *caller)
{
	enum wp_omp_construct_kind construct = kind == ompt_mutex_ordered    ? WP_OMP_ORDERED
	                                       : kind >= ompt_mutex_critical ? WP_OMP_CRITICAL
	                                                                     : WP_OMP_LOCK;

	wp_omp_lock_acquire(wp_omp_own, site_of(caller, construct), lock);
}

static void on_mutex_acquire(int kind, unsigned hint __attribute__((unused)),
                             unsigned implementation __attribute__((unused)), uint64_t lock,
                             const void *caller)
{
	if (wp_omp_own && !is_test(kind) && !wp_omp_lock_is_held(wp_omp_own, lock))
		request_lock(kind, lock, caller);
}

static void on_mutex_acquired(int kind, uint64_t lock, const void *caller)
{
	if (wp_omp_own && is_test(kind))
		request_lock(kind, lock, caller);
	if (wp_omp_own)
		wp_omp_lock_acquired(wp_omp_own, lock, true);
}

static void on_mutex_released(int kind __attribute__((unused)), uint64_t lock,
                              const void *caller __attribute__((unused)))
{
	if (wp_omp_own)
		wp_omp_lock_release(wp_omp_own, lock);
}

static int initialize(ompt_function_lookup_t lookup, int device __attribute__((unused)),
                      ompt_data_t *tool __attribute__((unused)))
{
	void (*set)(int, void *) = (void (*)(int, void *))lookup("ompt_set_callback");

	get_processors = (int (*)(void))lookup("ompt_get_num_procs");
	if (!set || !get_processors)
		return 0;
	set(ompt_callback_parallel_begin, on_parallel_begin);
	set(ompt_callback_parallel_end, on_parallel_end);
	set(ompt_callback_implicit_task, on_implicit_task);
	set(ompt_callback_sync_region_wait, on_wait);
	set(ompt_callback_sync_region, on_sync_region);
	set(ompt_callback_masked, on_masked);
	set(ompt_callback_work, on_work);
	set(ompt_callback_task_create, on_task_create);
	set(ompt_callback_dependences, on_dependences);
	set(ompt_callback_task_schedule, on_task_schedule);
	set(ompt_callback_mutex_acquire, on_mutex_acquire);
	set(ompt_callback_mutex_acquired, on_mutex_acquired);
	set(ompt_callback_mutex_released, on_mutex_released);
	return 1;
}

static void finalize(ompt_data_t *tool __attribute__((unused)))
{
}

WP_EXPORT ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime);

/* Under ThreadSanitizer the runtime loads Archer if it finds no other tool, and without Archer the
 * program would report races that it does not have. */
ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime)
{
	static ompt_start_tool_result_t tool = {.initialize = initialize, .finalize = finalize};
	__typeof__(ompt_start_tool) *next = dlsym(RTLD_NEXT, "ompt_start_tool");
	ompt_start_tool_result_t *other = next ? next(version, runtime) : NULL;
	const char *libraries = getenv("OMP_TOOL_LIBRARIES");
	bool declined = (libraries && *libraries) || dlsym(RTLD_DEFAULT, "__tsan_init");

	dlerror();
	return other || declined || !wp_omp_self() ? other : &tool;
}
