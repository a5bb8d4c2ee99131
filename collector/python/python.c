#include "collector/python/python.h"

#include "collector/python/interleave.h"
#include "collector/python/programs.h"
#include "collector/python/sleeper.h"
#include "symbols/unwind/python.h"

/* The first interpreter starts up before the kernel side knows its program. Missing frames are not
 * worth a note for that long, nor in fewer stacks or a smaller share of them than below. */
#define START_UP_NS 200000000
#define LEAST_NOTED_STACKS 20
#define LEAST_NOTED_PERCENT 2

/* A native stack that passes through the interpreter. */
struct native {
	uint32_t root;
	uint32_t n_parts;
	bool in_loop;
	struct wp_native_part parts[];
};

/* Frames that wait for their event. */
struct pending {
	uint64_t time;
	struct wp_python_stack stack; /* with the frames behind it */
};

struct wp_python {
	struct wp_writer *writer;
	struct wp_python_registry *registry; /* NULL if the source reads no frames */
	struct wp_python_frames *frames;
	GHashTable *natives;              /* by id */
	GHashTable *pending;              /* by task */
	uint32_t cut;                     /* the root of a stack with too many frames; 0 until needed */
	char *unknown_version;            /* a sentence about the first interpreter that has one */
	uint64_t in_loop, without_frames; /* counts of stacks */
	uint64_t first_time;              /* of those */
};

struct wp_python *wp_python_new(struct wp_writer *writer, const struct wp_user *user)
{
	struct wp_python *python = g_new0(struct wp_python, 1);

	python->writer = writer;
	python->frames = wp_python_frames_new(writer, user);
	python->natives = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	python->pending = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	return python;
}

static char *explain_missing_frames(const struct wp_python *python)
{
	if (!python->registry)
		return g_strdup(
			"Python's own functions are not shown, only the interpreter's: reading them needs the "
			"bpf backend (as root, on a kernel where it can copy stacks). Without it, Python 3.12 "
			"and later name them if they are run with -X perf.");
	if (python->unknown_version)
		return g_strdup(python->unknown_version);
	return g_strdup_printf(
		"%.0f%% of Python's stacks show the interpreter in place of Python's functions, whose "
		"frames could not be read. That needs a release build of CPython on glibc, and room in the "
		"buffers.",
		100.0 * (double)python->without_frames / (double)python->in_loop);
}

void wp_python_finish(struct wp_python *python)
{
	if (python->without_frames < LEAST_NOTED_STACKS ||
	    python->without_frames * 100 < python->in_loop * LEAST_NOTED_PERCENT)
		return;

	g_autofree char *sentence = explain_missing_frames(python);

	wp_writer_property(python->writer, WP_PROP_NOTE "python", sentence);
}

void wp_python_free(struct wp_python *python)
{
	wp_python_registry_free(python->registry);
	wp_python_frames_free(python->frames);
	g_hash_table_unref(python->natives);
	g_hash_table_unref(python->pending);
	g_free(python->unknown_version);
	g_free(python);
}

void wp_python_share(struct wp_python *python, struct wp_python_programs *programs)
{
	python->registry = wp_python_registry_new(programs);
}

void wp_python_mapped(struct wp_python *python, uint32_t pid, struct wp_code_module *module)
{
	wp_python_recognise(module);
	if (module->python && python->registry)
		wp_python_register(python->registry, pid, module);
}

static void check_version(struct wp_python *python, const struct wp_code_module *interpreter)
{
	if (!python->unknown_version && !wp_python_version_is_known(interpreter->python))
		python->unknown_version = g_strdup_printf(
			"Python's own functions are not shown, only the interpreter's: wallprof reads the "
			"frames of CPython " WP_PYTHON_VERSIONS ", and %s is %s.",
			interpreter->path, interpreter->python->minor ? "newer" : "older");
}

static bool is_in_loop(const struct wp_step *step)
{
	return wp_python_in_loop(step->module, step->address);
}

/* Under -X perf, generated code stands between each call of the main loop and its caller. */
static bool is_of_interpreter(const struct wp_step *steps, size_t index)
{
	return steps[index].module->python ||
	       (steps[index].module->kind == WP_ORIGIN_JIT && index && is_in_loop(&steps[index - 1]));
}

void wp_python_unwound(struct wp_python *python, uint32_t id, uint32_t root,
                       const struct wp_step *steps, size_t count)
{
	size_t first = 0;

	while (first < count && !steps[first].module->python)
		first++;
	if (first == count || g_hash_table_contains(python->natives, GUINT_TO_POINTER(id)))
		return;
	check_version(python, steps[first].module);

	struct native *native = g_malloc0(sizeof(*native) + count * sizeof(native->parts[0]));

	native->root = root;
	for (size_t i = count; i-- > 0;) {
		/* An executable's entry point stays, even if the executable is the interpreter. */
		bool hidden = is_of_interpreter(steps, i) && (root || i + 1 < count);

		if (!hidden || !native->n_parts || native->parts[native->n_parts - 1].frame)
			native->parts[native->n_parts++].frame = hidden ? 0 : steps[i].site->tag;
		if (hidden && is_in_loop(&steps[i])) {
			native->parts[native->n_parts - 1].loops++;
			native->in_loop = true;
		}
	}
	native = g_realloc(native, sizeof(*native) + native->n_parts * sizeof(native->parts[0]));
	g_hash_table_insert(python->natives, GUINT_TO_POINTER(id), native);
}

void wp_python_take_code(struct wp_python *python, const struct wp_python_code *code)
{
	wp_python_frames_learn(python->frames, code);
}

void wp_python_take_stack(struct wp_python *python, uint32_t task, uint64_t time,
                          const struct wp_python_stack *stack)
{
	size_t size = stack->depth * sizeof(struct wp_python_frame);
	struct pending *pending = g_malloc(sizeof(*pending) + size);

	*pending = (struct pending){time, *stack};
	memcpy(pending + 1, stack + 1, size);
	g_hash_table_insert(python->pending, GUINT_TO_POINTER(task), pending);
}

static uint32_t cut_stack(struct wp_python *python)
{
	if (!python->cut)
		python->cut = wp_writer_stack(
			python->writer, 0,
			wp_writer_frame(python->writer, &(struct wp_frame){.flags = WP_FRAME_CUT}));
	return python->cut;
}

static uint32_t combine(struct wp_python *python, const struct native *native,
                        const struct wp_python_stack *stack, bool at_gil)
{
	const struct wp_python_frame *frames = (const void *)(stack + 1);
	uint32_t *taken = g_newa(uint32_t, native->n_parts);
	uint32_t id = stack->whole ? native->root : cut_stack(python);
	size_t first = 0, left = stack->depth;

	wp_python_interleave(native->parts, native->n_parts, frames, stack->depth,
	                     stack->whole && !native->root, taken);
	while (!stack->whole && !taken[first])
		first++;
	for (size_t i = first; i < native->n_parts; i++) {
		if (native->parts[i].frame)
			id = wp_writer_stack(python->writer, id, native->parts[i].frame);
		for (uint32_t n = 0; n < taken[i]; n++) {
			uint32_t frame = wp_python_frames_find(python->frames, &frames[--left]);

			id = frame ? wp_writer_stack(python->writer, id, frame) : id;
		}
		if (at_gil && taken[i] && !left)
			id = wp_writer_stack(python->writer, id, wp_python_frames_gil(python->frames));
	}
	return id;
}

static struct wp_python_stack *read_sleeper(struct wp_python *python,
                                            const struct wp_python_event *event)
{
	const struct wp_python_layout *layout = event->thread_pointer && python->registry
	                                            ? wp_python_registered(python->registry, event->pid)
	                                            : NULL;

	return layout
	           ? wp_python_read_sleeper(layout, event->tid, event->thread_pointer, python->frames)
	           : NULL;
}

uint32_t wp_python_stack(struct wp_python *python, const struct wp_python_event *event,
                         uint32_t native_id)
{
	const struct native *native = g_hash_table_lookup(python->natives, GUINT_TO_POINTER(native_id));

	if (!native || !native->in_loop)
		return native_id;

	g_autofree struct pending *pending = NULL;
	g_autofree struct wp_python_stack *read = read_sleeper(python, event);

	g_hash_table_steal_extended(python->pending, GUINT_TO_POINTER(event->task), NULL,
	                            (void **)&pending);

	const struct wp_python_stack *stack =
		pending && pending->time == event->time ? &pending->stack : read;

	if (!python->in_loop++)
		python->first_time = event->time;
	if (stack && event->time - python->first_time < START_UP_NS)
		python->without_frames = 0;
	python->without_frames += !stack;
	if (!stack)
		return native_id;
	return combine(python, native, stack,
	               event->futex && event->futex - stack->gil < WP_PYTHON_GIL_SIZE);
}

/* _PyRuntime holds the main interpreter's GIL, and nothing else that a thread sleeps on: Python's
 * other locks have their semaphores on the heap or on the waiter's stack. */
bool wp_python_is_gil(const struct wp_code_module *module, uint64_t address)
{
	return module->python && address - module->python->runtime < module->python->runtime_size;
}
