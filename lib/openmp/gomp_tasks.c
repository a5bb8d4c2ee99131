/* Wraps libgomp's tasks.
 *
 * libgomp copies a task's data, and later calls its body with the copy. To learn when that is, the
 * hooks pass a body of their own, and data that has a header before the program's:
 *
 *     | words | body | task | ... | padding | the program's data |
 *
 * libgomp itself uses the first words of the data: it writes a taskloop's bounds and a detached
 * task's event there, and reads a taskloop's reductions. The header stands in for them. */
#include <alloca.h>
#include <stdlib.h>
#include <string.h>

#include "lib/openmp/gomp.h"
#include "lib/openmp/tasks.h"

#define FLAG_FINAL (1 << 1)
#define FLAG_DEPEND (1 << 3)
#define FLAG_NOGROUP (1 << 11)
#define FLAG_REDUCTION (1 << 12)
#define FLAG_DETACH (1 << 13)
#define DEPEND_IN 1 /* in an omp_depend_t */
#define MAX_STACK_BYTES 1024

typedef void copier(void *to, void *from);

struct header {
	uint64_t words[3];
	wp_gomp_body *body;
	struct wp_omp_task *task; /* for a taskloop, the pattern */
	uint32_t offset;          /* of the program's data */
	uint8_t written;          /* how many words libgomp writes */
	bool is_pattern;
	/* Only for data with a copy constructor, which is not behind this header yet. */
	copier *copy;
	void *original;
};

static void run_task(void *argument)
{
	const struct header *header = argument;
	char *data = (char *)argument + header->offset;
	struct wp_omp_thread *thread = wp_omp_self();
	struct wp_omp_task *task = header->is_pattern ? wp_omp_task_copy(header->task) : header->task;

	memcpy(data, header->words, header->written * sizeof(*header->words));
	if (thread)
		wp_omp_task_begin(thread, task);
	header->body(data);
	if (thread)
		wp_omp_task_end(thread, true);
	else
		wp_omp_task_discard(task);
}

static void copy_task(void *to, void *from)
{
	struct header *header = memcpy(to, from, sizeof(*header));

	/* A detached task's event is written before the copy is made, and a loop's bounds after. */
	if (!header->is_pattern) {
		memcpy(header->original, header->words, header->written * sizeof(*header->words));
		header->written = 0;
	}
	header->copy((char *)to + header->offset, header->original);
}

/* The first five arguments of GOMP_task() and GOMP_taskloop(). */
struct payload {
	wp_gomp_body *body;
	void *data;
	copier *copy;
	long size, alignment;
};

static size_t data_offset(const struct payload *payload)
{
	return (sizeof(struct header) + payload->alignment - 1) & -payload->alignment;
}

/* Enough for a header and the data, at any address. */
static size_t room_for(const struct payload *payload)
{
	return data_offset(payload) + (payload->copy ? 0 : payload->size) + payload->alignment +
	       _Alignof(struct header);
}

static struct payload wrap(const struct payload *payload, struct header header, void *room)
{
	long alignment = payload->alignment > (long)_Alignof(struct header)
	                     ? payload->alignment
	                     : (long)_Alignof(struct header);
	char *start = (char *)(((uintptr_t)room + alignment - 1) & -alignment);

	header.body = payload->body;
	header.offset = data_offset(payload);
	header.copy = payload->copy;
	header.original = payload->data;
	*(struct header *)start = header;
	if (!payload->copy && payload->size)
		memcpy(start + header.offset, payload->data, payload->size);
	return (struct payload){run_task, start, payload->copy ? copy_task : NULL,
	                        header.offset + payload->size, alignment};
}

#define TAKE_ROOM(size) ((size) <= MAX_STACK_BYTES ? alloca(size) : wp_omp_allocate(size))

static void free_room(void *room, size_t size)
{
	if (size > MAX_STACK_BYTES)
		free(room);
}

/* The list is {count, writers, addresses...}, with the writers first. Since GCC 9 it may be {0,
 * count, writers, mutually exclusive, readers, addresses..., omp_depend_t objects...}. */
static void report_depends(struct wp_omp_thread *thread, struct wp_omp_task *task, void **list)
{
	const uintptr_t *counts = (const uintptr_t *)list;
	bool extended = !counts[0];
	size_t count = counts[extended], writers = extended ? counts[2] + counts[3] : counts[1];
	size_t plain = extended ? writers + counts[4] : count;
	void **items = list + (extended ? 5 : 2);

	for (size_t i = 0; i < count; i++) {
		void **object = items[i];

		if (i < plain)
			wp_omp_task_depend(thread, task, items[i], i < writers);
		else
			wp_omp_task_depend(thread, task, object[0], (uintptr_t)object[1] != DEPEND_IN);
	}
}

/* Older compilers pass fewer arguments. `flags` tells libgomp which of the last three to read. */
WP_WRAPPER(void, GOMP_task, wp_gomp_body *body, void *data, copier *copy, long size, long alignment,
           bool deferrable, unsigned flags, void **depends, int priority, void *event)
{
	struct wp_gomp_call call = wp_gomp_call(body, WP_OMP_TASK);
	struct wp_omp_task_clauses clauses = {.if_is_false = !deferrable,
	                                      .is_final = flags & FLAG_FINAL};
	struct wp_omp_task *task =
		call.thread ? wp_omp_task_create(call.thread, call.site, clauses) : NULL;
	struct payload payload = {body, data, copy, size, alignment};
	size_t room_size = task ? room_for(&payload) : 0;
	void *room = TAKE_ROOM(room_size);

	if (task) {
		if (flags & FLAG_DEPEND)
			report_depends(call.thread, task, depends);
		payload =
			wrap(&payload, (struct header){.task = task, .written = (flags & FLAG_DETACH) && data},
		         room);
	}
	WP_OMP_REAL(call.library, GOMP_task)
	(payload.body, payload.data, payload.copy, payload.size, payload.alignment, deferrable, flags,
	 depends, priority, event);
	free_room(room, room_size);
	if (task)
		wp_omp_task_resume(call.thread);
}

/* Both variants take three 64-bit bounds. Tasks that outlive the call, with `nogroup`, still need
 * their pattern, which is then never freed. */
static void run_taskloop(enum wp_omp_entry entry, struct payload payload, unsigned flags,
                         unsigned long count, int priority, const uint64_t range[3])
{
	struct wp_gomp_call call = wp_gomp_call(payload.body, WP_OMP_TASKLOOP);
	struct wp_omp_task_clauses clauses = {.is_loop = true, .is_final = flags & FLAG_FINAL};
	bool grouped = !(flags & FLAG_NOGROUP);

	if (call.thread && grouped)
		wp_omp_task_wait(call.thread, WP_OMP_GROUP_BEGIN, call.site);
	struct wp_omp_task *task =
		call.thread ? wp_omp_task_create(call.thread, call.site, clauses) : NULL;
	size_t room_size = task ? room_for(&payload) : 0;
	void *room = TAKE_ROOM(room_size);

	if (task) {
		struct header header = {.task = task, .written = 2, .is_pattern = true};

		if (flags & FLAG_REDUCTION)
			header.words[2] = ((const uint64_t *)payload.data)[2];
		payload = wrap(&payload, header, room);
		if (grouped)
			wp_omp_task_wait(call.thread, WP_OMP_WAIT_GROUP, call.site);
	}
	((void (*)(wp_gomp_body *, void *, copier *, long, long, unsigned, unsigned long, int, uint64_t,
	           uint64_t, uint64_t))call.library->entries[entry])(
		payload.body, payload.data, payload.copy, payload.size, payload.alignment, flags, count,
		priority, range[0], range[1], range[2]);
	free_room(room, room_size);
	if (task && grouped)
		wp_omp_task_discard(task);
	if (task)
		wp_omp_task_resume(call.thread);
}

#define TASKLOOP(name)                                                                           \
	WP_WRAPPER(void, name, wp_gomp_body *body, void *data, copier *copy, long size,              \
	           long alignment, unsigned flags, unsigned long count, int priority, uint64_t from, \
	           uint64_t to, uint64_t step)                                                       \
	{                                                                                            \
		run_taskloop(WP_OMP_ENTRY_##name, (struct payload){body, data, copy, size, alignment},   \
		             flags, count, priority, (const uint64_t[]){from, to, step});                \
	}

TASKLOOP(GOMP_taskloop)
TASKLOOP(GOMP_taskloop_ull)

static struct wp_gomp_call begin_wait(const void *caller, enum wp_omp_step step)
{
	struct wp_gomp_call call = wp_gomp_call(caller, WP_OMP_TASKWAIT);

	if (call.thread)
		wp_omp_task_wait(call.thread, step, call.site);
	return call;
}

static void end_wait(const struct wp_gomp_call *call)
{
	if (call->thread)
		wp_omp_task_resume(call->thread);
}

WP_WRAPPER(void, GOMP_taskwait, void)
{
	struct wp_gomp_call call = begin_wait(WP_OMP_CALLER, WP_OMP_WAIT_CHILDREN);

	WP_OMP_REAL(call.library, GOMP_taskwait)();
	end_wait(&call);
}

WP_WRAPPER(void, GOMP_taskwait_depend, void **depends)
{
	struct wp_gomp_call call = begin_wait(WP_OMP_CALLER, WP_OMP_WAIT_DEPEND);

	if (call.thread)
		report_depends(call.thread, NULL, depends);
	WP_OMP_REAL(call.library, GOMP_taskwait_depend)(depends);
	end_wait(&call);
}

WP_WRAPPER(void, GOMP_taskgroup_start, void)
{
	WP_OMP_REAL(begin_wait(WP_OMP_CALLER, WP_OMP_GROUP_BEGIN).library, GOMP_taskgroup_start)();
}

WP_WRAPPER(void, GOMP_taskgroup_end, void)
{
	struct wp_gomp_call call = begin_wait(WP_OMP_CALLER, WP_OMP_WAIT_GROUP);

	WP_OMP_REAL(call.library, GOMP_taskgroup_end)();
	end_wait(&call);
}
