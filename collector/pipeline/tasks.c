#include "collector/pipeline/tasks.h"

/* A table that reaches this size starts afresh, which keeps memory flat under a server that opens
 * sockets without end. An object that is still in use then gets a second id. */
#define MAX_REMEMBERED 200000
/* Of each kind in a process. Nearly every sample of a sweep through an array has a new one. */
#define MAX_ADDRESSES 20000
#define FOUND_KEYS 4096

struct object {
	uint64_t key;
	uint32_t device;
	uint32_t id;
};

struct wp_tasks {
	struct wp_writer *writer;
	struct wp_stacks *stacks;
	GHashTable *threads;   /* by key */
	GHashTable *processes; /* by pid */
	GHashTable *files;     /* struct object */
	GHashTable *children;  /* struct object: the reap key, and the main thread */
	uint32_t n_processes, n_threads;
	uint32_t found[FOUND_KEYS]; /* by a tid's remainder: the key of the last such thread found */
};

static guint hash_object(const void *pointer)
{
	const struct object *object = pointer;

	return (guint)(object->key ^ object->key >> 32) + object->device;
}

static gboolean equal_objects(const void *a, const void *b)
{
	const struct object *first = a, *second = b;

	return first->key == second->key && first->device == second->device;
}

static GHashTable *new_objects(void)
{
	return g_hash_table_new_full(hash_object, equal_objects, g_free, NULL);
}

static void remember(GHashTable *objects, struct object object)
{
	if (g_hash_table_size(objects) >= MAX_REMEMBERED)
		g_hash_table_remove_all(objects);
	g_hash_table_add(objects, g_memdup2(&object, sizeof(object)));
}

struct wp_tasks *wp_tasks_new(struct wp_writer *writer, struct wp_stacks *stacks)
{
	struct wp_tasks *tasks = g_new0(struct wp_tasks, 1);

	tasks->writer = writer;
	tasks->stacks = stacks;
	tasks->threads = g_hash_table_new(NULL, NULL);
	tasks->processes = g_hash_table_new(NULL, NULL);
	tasks->files = new_objects();
	tasks->children = new_objects();
	return tasks;
}

static bool free_thread(struct wp_live_thread *thread)
{
	struct wp_live_process *process = thread->process;

	g_free(thread);
	if (--process->n_threads)
		return false;
	g_hash_table_unref(process->futexes);
	g_hash_table_unref(process->contended);
	g_hash_table_unref(process->uncached);
	g_free(process);
	return true;
}

void wp_tasks_free(struct wp_tasks *tasks)
{
	if (!tasks)
		return;

	g_autoptr(GList) threads = wp_tasks_list(tasks);
	for (GList *link = threads; link; link = link->next)
		free_thread(link->data);
	g_hash_table_unref(tasks->threads);
	g_hash_table_unref(tasks->processes);
	g_hash_table_unref(tasks->files);
	g_hash_table_unref(tasks->children);
	g_free(tasks);
}

struct wp_live_thread *wp_tasks_thread(struct wp_tasks *tasks, uint32_t key)
{
	return key ? g_hash_table_lookup(tasks->threads, GUINT_TO_POINTER(key)) : NULL;
}

static gboolean is_thread(G_GNUC_UNUSED void *key, void *value, void *wanted)
{
	const struct wp_live_thread *thread = value;
	const struct wp_raw_task *task = wanted;

	return thread && thread->tid == task->tid && thread->process->pid == task->pid;
}

/* Keys are tids, unless the collector is in a PID namespace. */
struct wp_live_thread *wp_tasks_thread_of(struct wp_tasks *tasks, uint32_t pid, uint32_t tid)
{
	struct wp_raw_task wanted = {.pid = pid, .tid = tid};
	struct wp_live_thread *thread = wp_tasks_thread(tasks, tid);

	if (!is_thread(NULL, thread, &wanted))
		thread = wp_tasks_thread(tasks, tasks->found[tid % FOUND_KEYS]);
	if (!is_thread(NULL, thread, &wanted))
		thread = wp_tasks_process(tasks, pid)
		             ? g_hash_table_find(tasks->threads, is_thread, &wanted)
		             : NULL;
	if (thread)
		tasks->found[tid % FOUND_KEYS] = thread->key;
	return thread;
}

struct wp_live_process *wp_tasks_process(struct wp_tasks *tasks, uint32_t pid)
{
	return g_hash_table_lookup(tasks->processes, GUINT_TO_POINTER(pid));
}

GList *wp_tasks_list(struct wp_tasks *tasks)
{
	return g_hash_table_get_values(tasks->threads);
}

static void map_process(struct wp_tasks *tasks, struct wp_live_process *process)
{
	/* It fails for a process that has gone since, whose stacks then show as cut. */
	wp_stacks_map_process(tasks->stacks, process->pid, NULL);
	process->mapped = true;
}

void wp_tasks_map_all(struct wp_tasks *tasks)
{
	g_autoptr(GList) processes = g_hash_table_get_values(tasks->processes);

	for (GList *link = processes; link; link = link->next)
		map_process(tasks, link->data);
}

void wp_tasks_unmap(struct wp_tasks *tasks, struct wp_live_process *process)
{
	wp_stacks_exec(tasks->stacks, process->pid);
	g_hash_table_remove_all(process->futexes);
	g_hash_table_remove_all(process->contended);
	g_hash_table_remove_all(process->uncached);
	process->mapped = true;
}

static struct wp_live_process *add_process(struct wp_tasks *tasks, const struct wp_raw_task *task,
                                           const struct wp_live_process *creator)
{
	const struct wp_live_process *parent = creator ?: wp_tasks_process(tasks, task->parent_pid);
	struct wp_live_process *process = g_new(struct wp_live_process, 1);
	struct wp_process definition = {.pid = task->pid, .parent = parent ? parent->id : 0};

	*process = (struct wp_live_process){
		.id = wp_writer_process(tasks->writer, &definition),
		.pid = task->pid,
		.is_command = task->is_command,
		.mapped = creator && creator->mapped,
		.futexes = new_objects(),
		.contended = g_hash_table_new(NULL, NULL),
		.uncached = g_hash_table_new(NULL, NULL),
	};
	if (!g_hash_table_replace(tasks->processes, GUINT_TO_POINTER(task->pid), process))
		wp_stacks_exit(tasks->stacks, task->pid); /* the pid's last owner was not seen to go */
	if (creator)
		wp_stacks_fork(tasks->stacks, creator->pid, task->pid);
	else if (!task->is_command || task->attached)
		map_process(tasks, process);
	tasks->n_processes++;
	return process;
}

struct wp_live_thread *wp_tasks_add(struct wp_tasks *tasks, uint32_t key,
                                    const struct wp_raw_task *task,
                                    const struct wp_live_thread *creator)
{
	struct wp_live_process *process = wp_tasks_process(tasks, task->pid);

	if (!process || (creator && task->tid == task->pid))
		process = add_process(tasks, task, creator ? creator->process : NULL);

	struct wp_thread_def definition = {
		.process = process->id,
		.tid = task->tid,
		.name = wp_writer_string(tasks->writer, task->name),
	};
	struct wp_live_thread *thread = g_new(struct wp_live_thread, 1);

	*thread = (struct wp_live_thread){
		.id = wp_writer_thread(tasks->writer, &definition),
		.tid = task->tid,
		.key = key,
		.process = process,
	};
	if (!process->n_threads++)
		thread->reap_key = task->reap_key;
	g_hash_table_insert(tasks->threads, GUINT_TO_POINTER(key), thread);
	tasks->n_threads++;
	return thread;
}

void wp_tasks_rekey(struct wp_tasks *tasks, struct wp_live_thread *thread, uint32_t key)
{
	g_hash_table_remove(tasks->threads, GUINT_TO_POINTER(thread->key));
	g_hash_table_insert(tasks->threads, GUINT_TO_POINTER(key), thread);
	thread->key = key;
}

void wp_tasks_remove(struct wp_tasks *tasks, struct wp_live_thread *thread)
{
	uint32_t pid = thread->process->pid;
	bool owns_pid = wp_tasks_process(tasks, pid) == thread->process;

	g_hash_table_remove(tasks->threads, GUINT_TO_POINTER(thread->key));
	if (free_thread(thread) && owns_pid) {
		g_hash_table_remove(tasks->processes, GUINT_TO_POINTER(pid));
		wp_stacks_exit(tasks->stacks, pid);
	}
}

void wp_tasks_note_exit(struct wp_tasks *tasks, struct wp_live_thread *thread)
{
	if (thread->reap_key && !thread->exiting)
		remember(tasks->children, (struct object){.key = thread->reap_key, .id = thread->id});
	thread->exiting = true;
}

uint32_t wp_tasks_reap(struct wp_tasks *tasks, uint64_t reap_key)
{
	const struct object *child =
		g_hash_table_lookup(tasks->children, &(struct object){.key = reap_key});
	uint32_t id = child ? child->id : 0;

	if (child)
		g_hash_table_remove(tasks->children, child);
	return id;
}

uint32_t wp_tasks_object(struct wp_tasks *tasks, struct wp_live_process *process,
                         enum wp_object_kind kind, const struct wp_raw_object *object,
                         uint32_t same_as)
{
	GHashTable *objects = kind == WP_OBJECT_FUTEX ? process->futexes : tasks->files;
	struct object wanted = {.key = object->key, .device = object->device, .id = same_as};
	struct object *found = g_hash_table_lookup(objects, &wanted);

	if (found) {
		/* Two processes that wake each other both settle on the lower id. */
		if (same_as && same_as < found->id)
			found->id = same_as;
		return found->id;
	}
	if (!wanted.id) {
		struct wp_object definition = {
			.key = object->key,
			.kind = kind,
			.process = process->id,
			.capacity = object->capacity,
		};

		wanted.id = wp_writer_object(tasks->writer, &definition);
		if (kind == WP_OBJECT_FUTEX)
			wp_stacks_name_object(tasks->stacks, process->pid, object->key, wanted.id);
	}
	remember(objects, wanted);
	return wanted.id;
}

uint32_t wp_tasks_address(struct wp_tasks *tasks, struct wp_live_process *process, uint64_t address,
                          enum wp_memory_level level)
{
	bool is_contended = level == WP_MEMORY_PEER,
		 is_uncached = level == WP_MEMORY_RAM || level == WP_MEMORY_REMOTE;
	GHashTable *known = is_contended ? process->contended : process->uncached;

	if (!is_contended &&
	    !(is_uncached && wp_stacks_is_global(tasks->stacks, process->pid, address)))
		return 0;

	uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(known, GSIZE_TO_POINTER(address)));

	if (id || g_hash_table_size(known) >= MAX_ADDRESSES)
		return id;
	id = wp_writer_object(tasks->writer,
	                      &(struct wp_object){address, WP_OBJECT_OTHER, .process = process->id});
	wp_stacks_name_object(tasks->stacks, process->pid, address, id);
	g_hash_table_insert(known, GSIZE_TO_POINTER(address), GUINT_TO_POINTER(id));
	return id;
}

void wp_tasks_count(const struct wp_tasks *tasks, uint32_t *processes, uint32_t *threads)
{
	*processes = tasks->n_processes;
	*threads = tasks->n_threads;
}
