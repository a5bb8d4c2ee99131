/* A fact: what one perf record or one tracepoint says, with no memory of those before it.
 *
 * Live rings, perf.data and trace.dat are all decoded to facts. The pipeline puts them in order,
 * and the tracker (tracker.h) makes raw events of them.
 */
#pragma once

#include "collector/pipeline/pipeline.h"

#define WP_CALL_ARGUMENTS 6
#define WP_TASK_NAME_SIZE 17

/* "It" is the thread `tid`. A time of 0 describes what was there before the recording began. */
enum wp_fact_kind {
	WP_FACT_NONE,
	/* It is to be followed. `detail`: its enum wp_off_cpu, or WP_OFF_COUNT. `name`. */
	WP_FACT_PRESENT,
	/* `value`: the period. `counter`. `stack`. For an access to memory, `detail`: its enum
	 * wp_memory_level. `address`. `latency`. */
	WP_FACT_SAMPLE,
	/* `detail`: enum wp_off_cpu. If `traced`: `name`, and `other` took the CPU. */
	WP_FACT_SWITCH_OUT,
	WP_FACT_SWITCH_IN,
	/* `other` was woken while it had the CPU. `detail`: enum wp_wake_source. */
	WP_FACT_WAKE,
	/* It created `other`, of process `other_pid`. */
	WP_FACT_FORK,
	/* `name`. If `traced`: `exec`, with a path, and `other` was its tid before. */
	WP_FACT_EXEC,
	WP_FACT_EXIT,
	WP_FACT_RENAME,
	WP_FACT_MAPPING,
	/* It entered system call `call` with `arguments`. If not `traced`, it was only found there, and
	 * the call explains its next switch alone. `value`: the mode of the call's file, or 0. */
	WP_FACT_CALL,
	/* It left system call `call` with the result `value`. */
	WP_FACT_RETURN,
	/* `value` records were lost just before. A reader of files adds `since`. Not for the tracker.
	 */
	WP_FACT_LOST,
};

struct wp_fact {
	uint64_t time, since;
	uint64_t value, address;
	uint64_t arguments[WP_CALL_ARGUMENTS];
	const struct wp_raw_stack *stack; /* or NULL */
	const struct wp_mapping *mapping;
	const struct wp_raw_exec *exec; /* or NULL */
	/* As the recording user sees them, and 0 where that is not known. */
	uint32_t pid, tid;
	/* A tracepoint numbers threads as the outermost PID namespace does: here, and in `other`. */
	uint32_t kernel_tid;
	uint32_t other, other_pid;
	uint32_t counter;
	uint32_t call;
	uint16_t cpu, latency;
	uint8_t kind; /* enum wp_fact_kind */
	uint8_t detail;
	bool traced;          /* from a tracepoint */
	bool in_kernel;       /* SAMPLE */
	bool uninterruptible; /* SWITCH_OUT */
	bool late;            /* WAKE: from sched_wakeup, which may run on the sleeper's own CPU */
	bool new_thread;      /* traced FORK: known to be of the same process */
	bool is_command;      /* PRESENT: as in struct wp_raw_task */
	bool stack_lost;
	char name[WP_TASK_NAME_SIZE], other_name[WP_TASK_NAME_SIZE];
};

/* Adds a WP_RAW_PRIVATE event whose `data` is a copy of `fact` and of all that it points to. */
void wp_fact_send(const struct wp_fact *fact, struct wp_pipeline *pipeline);

/* Reports `count` lost things of `kind`. For the scheduler's, that is a gap from `from` to `to`. */
void wp_fact_send_loss(struct wp_pipeline *pipeline, enum wp_loss kind, uint64_t count,
                       uint64_t from, uint64_t to);

/* Learns a PID namespace's numbers from the samples of tracepoints, which carry both for the thread
 * on the CPU. All zeros knows of no namespace. */
struct wp_tid_map {
	GHashTable *tids; /* by the kernel's */
};

/* Fills in `tid`, and renumbers `other`. Either becomes 0 if that thread is not known. */
void wp_tid_map_apply(struct wp_tid_map *map, struct wp_fact *fact);
void wp_tid_map_clear(struct wp_tid_map *map);
