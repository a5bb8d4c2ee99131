#include "lib/openmp/tasks.h"

#include <stdlib.h>

#define VARIABLE_BITS 14

/* The chains that end in the last tasks to use a variable of a `depend` clause. Two variables that
 * share an entry lose each other's, which can only shorten the span. */
static struct variable {
	_Atomic uint64_t key, written_ns, used_ns;
} variables[1 << VARIABLE_BITS];

static void raise_to(_Atomic uint64_t *value, uint64_t least)
{
	uint64_t seen = atomic_load_explicit(value, memory_order_relaxed);

	while (seen < least && !atomic_compare_exchange_weak(value, &seen, least))
		continue;
}

static struct wp_omp_task *new_task(uint64_t id, uint64_t phase, struct wp_omp_site *site,
                                    struct wp_omp_site *region, struct wp_omp_task *parent)
{
	struct wp_omp_task *task = wp_omp_allocate(sizeof(*task));

	task->id = id;
	task->phase = phase;
	task->site = site;
	task->region = region;
	task->parent = parent;
	task->running = task->undeferred = task->is_final = false;
	task->n_depends = 0;
	atomic_init(&task->children_chain_ns, 0);
	atomic_init(&task->references, 1);
	if (parent)
		atomic_fetch_add_explicit(&parent->references, 1, memory_order_relaxed);
	return task;
}

static void release(struct wp_omp_task *task)
{
	if (task && (atomic_load_explicit(&task->references, memory_order_acquire) == 1 ||
	             atomic_fetch_sub(&task->references, 1) == 1))
		free(task);
}

static bool is_reported(const struct wp_omp_frame *frame)
{
	return frame->team || frame->is_explicit;
}

struct wp_omp_task *wp_omp_task_create(struct wp_omp_thread *thread, struct wp_omp_site *site,
                                       struct wp_omp_task_clauses clauses)
{
	struct wp_omp_frame *frame = thread->frame;

	if (!is_reported(frame))
		return NULL;
	wp_omp_thread_tick(thread);
	if (!frame->task)
		frame->task = new_task(thread->next_task++,
		                       (uint64_t)frame->member.region << 32 | frame->member.phase,
		                       frame->region, frame->region, NULL);

	struct wp_omp_task *parent = frame->task;
	struct wp_omp_task *task =
		new_task(thread->next_task++, parent->phase, site, parent->region, parent);

	task->chain_ns = frame->chain_ns;
	task->undeferred = !clauses.is_loop && (clauses.if_is_false || parent->is_final);
	task->is_final = clauses.is_final || parent->is_final;
	wp_omp_thread_step(thread,
	                   clauses.is_loop    ? WP_OMP_CREATE_MANY
	                   : task->undeferred ? WP_OMP_CREATE_UNDEFERRED
	                                      : WP_OMP_CREATE,
	                   task->id, WP_OMP_OVERHEAD, site);
	return task;
}

void wp_omp_task_depend(struct wp_omp_thread *thread, struct wp_omp_task *task, const void *address,
                        bool writes)
{
	uint64_t clause = (uintptr_t)address << 1 | writes;

	if (!is_reported(thread->frame))
		return;
	/* Clauses order only the children of one task. */
	if (task && task->n_depends < WP_OMP_MAX_DEPENDS)
		task->depends[task->n_depends++] = clause + (task->parent->id * 0x9e3779b97f4a7c15U << 1);
	wp_omp_thread_step(thread, WP_OMP_DEPEND, clause, thread->stream.activity, thread->stream.site);
}

struct wp_omp_task *wp_omp_task_copy(const struct wp_omp_task *pattern)
{
	struct wp_omp_task *task =
		new_task(pattern->id, pattern->phase, pattern->site, pattern->region, pattern->parent);

	task->chain_ns = pattern->chain_ns;
	task->is_final = pattern->is_final;
	return task;
}

void wp_omp_task_discard(struct wp_omp_task *task)
{
	release(task->parent);
	release(task);
}

static struct variable *variable_of(uint64_t clause)
{
	return &variables[(clause >> 1) * 0x9e3779b97f4a7c15U >> (64 - VARIABLE_BITS)];
}

static uint64_t chain_before(const struct wp_omp_task *task)
{
	uint64_t chain = task->chain_ns;

	for (unsigned i = 0; i < task->n_depends; i++) {
		const struct variable *variable = variable_of(task->depends[i]);
		uint64_t before = task->depends[i] & 1 ? variable->used_ns : variable->written_ns;

		if (variable->key == task->depends[i] >> 1 && before > chain)
			chain = before;
	}
	return chain;
}

static void pass_chain_on(const struct wp_omp_task *task, uint64_t chain)
{
	for (unsigned i = 0; i < task->n_depends; i++) {
		struct variable *variable = variable_of(task->depends[i]);

		if (variable->key != task->depends[i] >> 1) {
			variable->written_ns = variable->used_ns = 0;
			variable->key = task->depends[i] >> 1;
		}
		raise_to(&variable->used_ns, chain);
		if (task->depends[i] & 1)
			raise_to(&variable->written_ns, chain);
	}
	raise_to(&task->parent->children_chain_ns, chain);
}

void wp_omp_task_begin(struct wp_omp_thread *thread, struct wp_omp_task *task)
{
	wp_omp_thread_tick(thread);

	struct wp_omp_frame *frame = wp_omp_thread_push(thread);
	frame->is_explicit = task->running = true;
	frame->task = task;
	frame->work_site = task->site;
	frame->library = task->site->library ?: frame->library;
	frame->chain_ns = chain_before(task);
	wp_omp_thread_work(thread, WP_OMP_TASK_BEGIN, task->id);
}

static void note_span(struct wp_omp_thread *thread, const struct wp_omp_task *task, uint64_t chain)
{
	if (!thread->stream.folding)
		return;
	if (thread->span_phase != task->phase + 1) {
		thread->span_phase = task->phase + 1;
		thread->span_ns = 0;
	}
	if (chain > thread->span_ns) {
		wp_omp_stream_add(&thread->stream, task->region, WP_OMP_SPAN, 0, chain - thread->span_ns);
		thread->span_ns = chain;
	}
}

void wp_omp_task_end(struct wp_omp_thread *thread, bool complete)
{
	struct wp_omp_frame *frame = thread->frame, *below = frame->below;
	struct wp_omp_task *task = frame->task;

	wp_omp_thread_tick(thread);
	thread->frame = below;
	wp_omp_thread_step(thread, complete ? WP_OMP_TASK_END : WP_OMP_TASK_PAUSE, 0, below->activity,
	                   below->site);
	task->running = false;
	task->chain_ns = frame->chain_ns;
	if (!complete)
		return;
	wp_omp_stream_add(&thread->stream, task->site, WP_OMP_CALLS, 1, 0);
	note_span(thread, task, frame->chain_ns);
	pass_chain_on(task, frame->chain_ns);
	if (task->undeferred && below->task == task->parent)
		below->chain_ns = frame->chain_ns;
	wp_omp_task_discard(task);
}

void wp_omp_task_wait(struct wp_omp_thread *thread, enum wp_omp_step step, struct wp_omp_site *site)
{
	if (!is_reported(thread->frame))
		return;
	wp_omp_thread_tick(thread);
	if (step == WP_OMP_GROUP_BEGIN) {
		wp_omp_thread_work(thread, step, 0);
		return;
	}
	wp_omp_thread_step(thread, step, 0, WP_OMP_WAIT, site);
	if (site->kind == WP_OMP_TASKWAIT)
		wp_omp_stream_add(&thread->stream, site, WP_OMP_CALLS, 1, 0);
}

void wp_omp_task_resume(struct wp_omp_thread *thread)
{
	struct wp_omp_frame *frame = thread->frame;

	if (!is_reported(frame))
		return;
	wp_omp_thread_tick(thread);
	if (thread->stream.activity == WP_OMP_WAIT && frame->task &&
	    frame->task->children_chain_ns > frame->chain_ns)
		frame->chain_ns = frame->task->children_chain_ns;
	wp_omp_thread_work(thread, WP_OMP_SWITCH, 0);
}

void wp_omp_task_leave_phase(struct wp_omp_frame *frame)
{
	release(frame->task);
	frame->task = NULL;
}
