/* The generator's programs that are one process. The main thread sets up, starts the others, runs
 * the shape's loop with them until there are enough events, and joins them. */
#include "tests/support/workload.h"

#include <limits.h>

#define MAIN "_start;libc.so.6!__libc_start_main;main@app$.c:"
#define THREAD "libc.so.6!__clone3;libc.so.6!start_thread;"
#define SYSTEM_CALL_NS 700
#define THREADS_PER_LOCK 8

/* The stacks of one kind of thread. */
struct role {
	struct wp_stack_set serial, parallel, wait, idle, wake;
};

/* A mutex, a semaphore or a barrier. */
struct futex {
	uint32_t object;
	uint32_t value;
	GQueue sleepers;
};

struct program {
	struct wp_workload *workload;
	struct role main, worker;
	struct wp_stack_set setup, join;
	struct futex *futexes;
	struct wp_actor **threads; /* NULL once it has exited */
	uint32_t n_threads, n_futexes;
	uint32_t arrived; /* at the barrier */
	uint32_t awaited; /* the thread that the main one is joining */
	uint64_t phase_ns;
	bool stopping;
};

static struct wp_stack_set stack_set(struct program *program, const char *callers,
                                     const char *leaves)
{
	g_auto(GStrv) parts = g_strsplit(leaves, "|", -1);
	guint count = g_strv_length(parts);
	uint32_t *stacks = wp_workload_alloc(program->workload, count, sizeof(*stacks));

	for (guint i = 0; i < count; i++) {
		g_autofree char *text = g_strconcat(callers, parts[i], NULL);

		stacks[i] = wp_workload_stack(program->workload, text);
	}
	return (struct wp_stack_set){stacks, count};
}

static const struct role *role_of(const struct wp_actor *actor)
{
	const struct program *program = actor->context;

	return actor->index ? &program->worker : &program->main;
}

static bool enough_events(const struct program *program)
{
	return wp_machine_events(program->workload->machine) >= program->workload->options->events;
}

static void work(struct wp_actor *actor, uint64_t usual_ns, struct wp_stack_set doing,
                 unsigned next)
{
	const struct program *program = actor->context;

	actor->stage = next;
	wp_actor_work(actor, wp_workload_vary(program->workload, usual_ns), doing);
}

static void sleep_on(struct wp_actor *actor, struct futex *futex, uint64_t expected)
{
	g_queue_push_tail(&futex->sleepers, actor);
	actor->doing = role_of(actor)->wait;
	wp_actor_block(actor, WP_OFF_FUTEX, futex->object, actor->doing.stacks[0], expected);
}

static void wake_up(struct wp_actor *actor, struct futex *futex, uint32_t most)
{
	if (!futex->sleepers.length)
		return;
	wp_actor_emit(actor, (struct wp_event){.type = WP_EV_SYNC,
	                                       .detail = WP_SYNC_FUTEX_WAKE,
	                                       .ref = futex->object,
	                                       .value = most});
	for (; most && futex->sleepers.length; most--)
		wp_actor_wake(actor, g_queue_pop_head(&futex->sleepers), role_of(actor)->wake.stacks[0], 0);
}

static uint32_t define_futex(struct program *program, uint64_t key, const char *name)
{
	struct wp_object object = {.key = key, .kind = WP_OBJECT_FUTEX, .process = 1};

	object.name = wp_workload_string(program->workload, name);
	return wp_writer_object(program->workload->writer, &object);
}

static void finish(struct wp_actor *actor)
{
	struct program *program = actor->context;

	if (actor->index) {
		program->threads[actor->index] = NULL;
		wp_actor_exit(actor, program->awaited == actor->index ? program->threads[0] : NULL);
		return;
	}
	actor->step = finish;
	do
		program->awaited++;
	while (program->awaited < program->n_threads && !program->threads[program->awaited]);
	if (program->awaited == program->n_threads) {
		wp_actor_exit(actor, NULL);
		return;
	}
	uint32_t tid = program->threads[program->awaited]->tid;
	uint32_t object = define_futex(program, UINT64_C(0x7f0000000990) + ((uint64_t)tid << 23), "");
	actor->doing = program->join;
	wp_actor_block(actor, WP_OFF_FUTEX, object, program->join.stacks[0], tid);
}

/* Waits at the barrier, in the way of the shape. The last thread to come decides whether to stop.
 */
static void barrier(struct wp_actor *actor, struct wp_stack_set spin, unsigned next)
{
	struct program *program = actor->context;
	struct futex *barrier = &program->futexes[0];
	bool spinning = program->workload->options->shape == WP_SHAPE_OPENMP;

	actor->stage = next;
	if (++program->arrived < program->n_threads) {
		if (spinning)
			wp_actor_work(actor, WP_FOR_EVER, spin);
		else
			sleep_on(actor, barrier, barrier->value);
		return;
	}
	program->arrived = 0;
	program->stopping = enough_events(program);
	barrier->value += program->n_threads;
	wake_up(actor, barrier, INT_MAX);
	for (uint32_t i = 0; spinning && i < program->n_threads; i++) {
		if (i != actor->index)
			wp_actor_release(program->threads[i]);
	}
	work(actor, spinning ? 100 : SYSTEM_CALL_NS, spin, next);
}

static void step_phases(struct wp_actor *actor)
{
	enum {
		SERIAL,
		GATHER,
		PARALLEL,
		COMPLETE
	};
	const struct program *program = actor->context;
	const struct role *role = role_of(actor);

	if (actor->stage == SERIAL && program->stopping)
		finish(actor);
	else if (actor->stage == SERIAL && !actor->index)
		work(actor, program->phase_ns, role->serial, GATHER);
	else if (actor->stage == SERIAL || actor->stage == GATHER)
		barrier(actor, role->idle, PARALLEL);
	else if (actor->stage == PARALLEL)
		work(actor, program->phase_ns, role->parallel, COMPLETE);
	else
		barrier(actor, role->wait, SERIAL);
}

static void step_locks(struct wp_actor *actor)
{
	enum {
		OUTSIDE,
		LOCK,
		UNLOCK
	};
	const struct program *program = actor->context;
	struct futex *mutex = &program->futexes[actor->item];

	if (actor->stage == OUTSIDE && enough_events(program)) {
		finish(actor);
	} else if (actor->stage == OUTSIDE) {
		actor->item = wp_machine_random(actor->machine, program->n_futexes);
		work(actor, 3 * program->phase_ns, role_of(actor)->parallel, LOCK);
	} else if (actor->stage == LOCK && mutex->value) {
		sleep_on(actor, mutex, 2);
	} else if (actor->stage == LOCK) {
		mutex->value = 1;
		work(actor, program->phase_ns, role_of(actor)->serial, UNLOCK);
	} else {
		mutex->value = 0;
		wake_up(actor, mutex, 1);
		work(actor, SYSTEM_CALL_NS, role_of(actor)->wake, OUTSIDE);
	}
}

static void step_handoffs(struct wp_actor *actor)
{
	enum {
		WAIT,
		POST,
		POSTED
	};
	const struct program *program = actor->context;
	uint32_t partner = MIN(actor->index ^ 1, program->n_threads - 1);
	struct futex *own = &program->futexes[actor->index];

	if (actor->stage == POST) {
		program->futexes[partner].value++;
		wake_up(actor, &program->futexes[partner], 1);
		/* A thread's last post leaves its partner a turn, after which that one stops too. */
		actor->item = enough_events(program);
		work(actor, SYSTEM_CALL_NS, role_of(actor)->wake, POSTED);
	} else if (actor->item) {
		finish(actor);
	} else if (own->value) {
		own->value--;
		work(actor, program->phase_ns, role_of(actor)->parallel, POST);
	} else {
		sleep_on(actor, own, 0);
	}
}

static const struct shape {
	wp_step *step;
	uint64_t phase_ns;
	const char *object, *wait, *wake;
} shapes[WP_SHAPE_COUNT] = {
	[WP_SHAPE_BARRIERS] = {step_phases, 500000, "barrier$", "libc.so.6!pthread_barrier_wait",
                           "libc.so.6!pthread_barrier_wait"},
	[WP_SHAPE_LOCKS] = {step_locks, 50000, "table_locks$",
                        "libc.so.6!pthread_mutex_lock;libc.so.6!__lll_lock_wait",
                        "libc.so.6!pthread_mutex_unlock;libc.so.6!__lll_lock_wake"},
	[WP_SHAPE_HANDOFFS] = {step_handoffs, 1000, "turns$", "libc.so.6!sem_wait",
                           "libc.so.6!sem_post"},
	[WP_SHAPE_OPENMP] = {step_phases, 10000000, "", NULL, NULL},
};

static void step_start(struct wp_actor *actor)
{
	struct program *program = actor->context;
	struct wp_workload *workload = program->workload;
	wp_step *step = shapes[workload->options->shape].step;
	uint32_t index = actor->stage;

	if (!index) {
		wp_workload_exec(workload, actor, "/usr/bin/app --input data$.bin");
		work(actor, 2 * WP_MACHINE_PERIOD, program->setup, 1);
	} else if (index < program->n_threads) {
		uint32_t name = wp_workload_string(workload, "worker$");

		program->threads[index] = wp_machine_spawn(actor->machine, actor, false, name, step);
		program->threads[index]->context = program;
		program->threads[index]->index = index;
		work(actor, 20000, program->setup, index + 1);
	} else {
		actor->step = step;
		work(actor, 0, program->setup, 0);
	}
}

#define SERIAL_LEAVES                                                                          \
	"update$@app$.c:31|update$@app$.c:33;hash$@hash.h:9{inlined}|update$@app$.c:36;libc.so.6!" \
	"memcpy"
#define PARALLEL_LEAVES \
	"solve$@app$.c:14|solve$@app$.c:15;dot$@vector.h:7{inlined}|solve$@app$.c:18;libm.so.6!exp"

static struct role pthread_role(struct program *program, const struct shape *shape,
                                const char *root)
{
	g_autofree char *body = g_strconcat(root, "body@app$.c:52;", NULL);
	g_autofree char *sync = g_strconcat(root, "body@app$.c:55;", NULL);
	struct role role = {.serial = stack_set(program, body, SERIAL_LEAVES)};

	role.parallel = stack_set(program, body, PARALLEL_LEAVES);
	role.idle = role.wait = stack_set(program, sync, shape->wait);
	role.wake = stack_set(program, sync, shape->wake);
	return role;
}

/* As in a distribution's libgomp, only the entry points have names. */
static struct role openmp_role(struct program *program, const char *root)
{
	g_autofree char *body = g_strconcat(root, "main._omp_fn.0@app$.c:52;", NULL);
	struct role role = {.serial = stack_set(program, MAIN "48;", SERIAL_LEAVES)};

	role.parallel = stack_set(program, body, PARALLEL_LEAVES);
	role.wait = stack_set(program, root, "libgomp.so.1!0x1f6e0{pause}");
	role.idle = stack_set(program, root, "libgomp.so.1!0x1f520{pause}");
	return role;
}

static void define_program(struct program *program, enum wp_shape kind)
{
	const struct shape *shape = &shapes[kind];

	program->setup = stack_set(program, MAIN "41;", "setup$@app$.c:22");
	program->join = stack_set(program, MAIN "60;", "libc.so.6!pthread_join");
	if (kind == WP_SHAPE_OPENMP) {
		program->main =
			openmp_role(program, MAIN "50{callee=GOMP_parallel};libgomp.so.1!GOMP_parallel;");
		program->worker = openmp_role(program, THREAD "libgomp.so.1!0x1cb90;");
	} else {
		program->main = pthread_role(program, shape, MAIN "50;");
		program->worker = pthread_role(program, shape, THREAD);
	}

	program->n_futexes = kind == WP_SHAPE_HANDOFFS ? program->n_threads
	                     : kind == WP_SHAPE_LOCKS  ? (program->n_threads - 1) / THREADS_PER_LOCK + 1
	                                               : 1;
	program->futexes =
		wp_workload_alloc(program->workload, program->n_futexes, sizeof(struct futex));
	for (uint32_t i = 0; i < program->n_futexes && kind != WP_SHAPE_OPENMP; i++) {
		g_autofree char *name =
			i ? g_strdup_printf("%s+%u", shape->object, 64 * i) : g_strdup(shape->object);

		program->futexes[i].object = define_futex(program, 0x601000 + 64 * i, name);
		program->futexes[i].value = kind == WP_SHAPE_HANDOFFS && i % 2 == 0;
	}
}

void wp_workload_threads(struct wp_workload *workload)
{
	const struct wp_generator_options *options = workload->options;
	struct program program = {
		.workload = workload,
		.n_threads = options->threads,
		.threads = wp_workload_alloc(workload, options->threads, sizeof(struct wp_actor *)),
		.phase_ns = options->phase_ns ? options->phase_ns : shapes[options->shape].phase_ns,
	};

	program.threads[0] = wp_machine_spawn(workload->machine, NULL, true,
	                                      wp_workload_string(workload, "app$"), step_start);
	program.threads[0]->context = &program;
	define_program(&program, options->shape);
	wp_machine_run(workload->machine);
}
