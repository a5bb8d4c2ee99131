/* The live threads and processes, and the objects that they use, with their ids in the recording.
 * Nothing is kept of the dead but what a later reap needs. */
#pragma once

#include "collector/pipeline/raw.h"
#include "collector/pipeline/stacks.h"
#include "collector/pipeline/titles.h"

struct wp_live_process {
	uint32_t id, pid;
	uint32_t n_threads;
	bool is_command;
	bool mapped; /* its mappings are known, so its stacks can be unwound */
	GHashTable *futexes;
	GHashTable *contended, *uncached; /* sampled addresses, to their objects */
	struct wp_title_watch title;
};

struct wp_live_thread {
	uint32_t id, tid, key;
	uint32_t futex;    /* the object that it sleeps on, or 0 */
	uint64_t seen;     /* when it was created or last found */
	uint64_t reap_key; /* of a main thread */
	bool exiting;
	struct wp_live_process *process;
};

struct wp_tasks;

struct wp_tasks *wp_tasks_new(struct wp_writer *writer, struct wp_stacks *stacks);
void wp_tasks_free(struct wp_tasks *tasks);

/* NULL if there is none. */
struct wp_live_thread *wp_tasks_thread(struct wp_tasks *tasks, uint32_t key);
struct wp_live_thread *wp_tasks_thread_of(struct wp_tasks *tasks, uint32_t pid, uint32_t tid);
struct wp_live_process *wp_tasks_process(struct wp_tasks *tasks, uint32_t pid);
/* The caller frees the list. */
GList *wp_tasks_list(struct wp_tasks *tasks);

/* Defines a thread under a free `key`, and its process if that is new. `creator` may be NULL. */
struct wp_live_thread *wp_tasks_add(struct wp_tasks *tasks, uint32_t key,
                                    const struct wp_raw_task *task,
                                    const struct wp_live_thread *creator);
/* Moves a thread to a free `key`, or to 0 just before it is removed. */
void wp_tasks_rekey(struct wp_tasks *tasks, struct wp_live_thread *thread, uint32_t key);
/* Frees the thread, and its process with its last thread. */
void wp_tasks_remove(struct wp_tasks *tasks, struct wp_live_thread *thread);

void wp_tasks_note_exit(struct wp_tasks *tasks, struct wp_live_thread *thread);
/* The main thread of the child that a wait call returned; 0 if that only stopped, or is unknown. */
uint32_t wp_tasks_reap(struct wp_tasks *tasks, uint64_t reap_key);

/* Reads the mappings of every process anew. */
void wp_tasks_map_all(struct wp_tasks *tasks);
/* The object for the address of a sampled access, if it is worth one: its data was contended, or is
 * a global variable's and was in no cache. Otherwise 0, as also past a limit for each process. */
uint32_t wp_tasks_address(struct wp_tasks *tasks, struct wp_live_process *process, uint64_t address,
                          enum wp_memory_level level);

/* Forgets the mappings and the addresses of a process that execs. */
void wp_tasks_unmap(struct wp_tasks *tasks, struct wp_live_process *process);

/* The id of an object, which is defined at its first use. A futex goes by its address in
 * `process`. If `same_as` is not 0, it is the id that another process has for the same futex. */
uint32_t wp_tasks_object(struct wp_tasks *tasks, struct wp_live_process *process,
                         enum wp_object_kind kind, const struct wp_raw_object *object,
                         uint32_t same_as);

void wp_tasks_count(const struct wp_tasks *tasks, uint32_t *processes, uint32_t *threads);
