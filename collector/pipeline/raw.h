/* Raw events: what a source knows, before ids are given out and stacks are unwound.
 *
 * A source names a thread by a `task` key: any number but 0 that no two live threads share, such
 * as the tid. A thread must be introduced by a FORK or a FOUND; events of others are dropped.
 * Pids and tids are those that the recording user sees.
 */
#pragma once

#include "recording/event.h"
#include "symbols/elf/capture.h"

/* Besides these, a raw event may have any enum wp_event_type, and then its fields are those of
 * struct wp_event, with task keys for threads. These types differ:
 *
 *   START   `detail`: enum wp_raw_start.
 *   END     Is not sent; see wp_translator_finish().
 *   FORK    `data`: the child's struct wp_raw_task.
 *   EXEC    `data`: struct wp_raw_exec. `other`: the key before the exec, if it changed.
 *   SAMPLE  `data`: NULL, or the struct wp_raw_carried that it carries. For an access to memory,
 *           `object.key` is its address, or 0.
 *   SYNC    For a reap, `object.key` is the child's `reap_key`.
 *   WAKE    With an object, it stands for the futex wake's SYNC too, and has its `value`.
 *   RENAME, AFFINITY, MARK, REGION_BEGIN, REGION_END   `data`: the text. */
enum wp_raw_type {
	/* `task` exists, and `data` is its struct wp_raw_task. Otherwise as WP_EV_STATE, but
	 * `detail` is WP_OFF_COUNT if the state is not known. */
	WP_RAW_FOUND = 128,
	/* Every thread has been FOUND since time `value`: those that were not have died unseen. */
	WP_RAW_SNAPSHOT,
	/* `data`: a struct wp_mapping. It may be of any process on the machine. */
	WP_RAW_MAPPING,
	/* Process `value` dropped its mappings for an exec. */
	WP_RAW_UNMAPPED,
	/* `data`: the name of `object`, which `task` uses. */
	WP_RAW_NAME,
	/* `data`: a struct wp_python_code. */
	WP_RAW_PYTHON_CODE,
	/* `data`: the struct wp_python_stack of `task`, for its event at time `value`. */
	WP_RAW_PYTHON_STACK,
	/* The source's own, which its filter takes: see wp_pipeline_intercept(). */
	WP_RAW_PRIVATE,
};

enum wp_raw_start {
	WP_RAW_START_NOW,
	WP_RAW_START_ON_RELEASE, /* when the held command next stirs */
};

struct wp_raw_task {
	uint32_t pid, tid;
	uint64_t reap_key; /* what its parent's wait call will name it by; 0 if unknown */
	bool is_command;   /* the run ends when all such processes have exited */
	char name[17];
	bool attached;       /* its process has long been running; a command is else held before exec */
	uint32_t parent_pid; /* for a task that was FOUND; 0 if unknown */
};

struct wp_raw_exec {
	const char *path;
	const char *arguments, *directory; /* as in struct wp_command, or NULL */
	uint32_t rank;                     /* likewise */
	uint32_t tid;
	const char *environment; /* as in struct wp_build_exec; it is never written */
	uint32_t uid;            /* likewise */
};

#define WP_RAW_CARRIED 2

/* Each count becomes a sample of its own counter, with the same time and stack. */
struct wp_raw_carried {
	uint32_t counters[WP_RAW_CARRIED]; /* 0 where there is no count */
	uint64_t counts[WP_RAW_CARRIED];
};

/* Any part may be absent. Addresses are innermost first. */
struct wp_raw_stack {
	struct wp_capture user;  /* absent if no register is known */
	uint64_t space;          /* the source's name for the address space, for its known stacks */
	uint64_t thread_pointer; /* of a thread that was found asleep, and whose memory may be read */
	const uint64_t *user_chain, *kernel_chain;
	uint32_t user_depth, kernel_depth;
};

struct wp_raw_object {
	uint64_t key; /* as in struct wp_object */
	uint32_t device;
	uint32_t capacity;
};

struct wp_raw_event {
	uint64_t time;
	uint64_t value;
	struct wp_raw_object object; /* if `has_object` */
	const void *data;
	/* Stacks are those of `other` for a WAKE or a FORK, and else of `task`. */
	const struct wp_raw_stack *stack;
	uint32_t known_stack; /* a user stack's id, from the source's table of known stacks */
	uint32_t task, other;
	/* For an event from inside the program: the pid that sent it. Then `task` is the tid that it
	 * claims, and the event is dropped unless that is one of its threads. */
	uint32_t claimed_by;
	uint32_t counter;
	uint16_t cpu, call;
	uint8_t type, detail, flags;
	uint8_t object_kind; /* enum wp_object_kind */
	bool has_object;
	bool stack_lost;
};
