/* The definitions that events refer to.
 *
 * Each kind has dense ids from 1, never reused. Entry 0 of every table exists and is all zeros
 * (string 0 is ""), so an id from a reader needs no check. A definition that was in a damaged
 * chunk reads as zeros too. Strings hold whatever bytes the program had, but no NUL.
 * The numbers of every enum here are part of the file format.
 */
#pragma once

#include <stdint.h>

enum wp_module_kind {
	WP_MODULE_ELF = 0,
	WP_MODULE_KERNEL = 1,
	WP_MODULE_VDSO = 2,
	WP_MODULE_JIT = 3,   /* anonymous executable memory of one process */
	WP_MODULE_OTHER = 4, /* also what a kind that only a later version knows reads as */
};

struct wp_module {
	uint32_t path;     /* string */
	uint32_t build_id; /* string, in hex */
	uint32_t kind;     /* enum wp_module_kind */
};

enum wp_function_flag {
	WP_FUNCTION_UNNAMED = 1 << 0, /* no symbol: `name` is MODULE+0xSTART */
};

struct wp_function {
	uint64_t start; /* ELF virtual address; 0 for a function known only as inlined */
	uint32_t size;
	uint32_t name; /* string, demangled, without hashes */
	uint32_t module;
	uint32_t file; /* string: where it is declared */
	uint32_t line;
	uint32_t flags; /* enum wp_function_flag */
};

/* A place in the source. `inlined_into` leads outwards, through lower ids, to the real function. */
struct wp_location {
	uint32_t function;
	uint32_t file; /* string */
	uint32_t line;
	uint32_t inlined_into; /* location */
};

enum wp_frame_flag {
	WP_FRAME_CALL = 1 << 0,      /* `address` is a return address less one, not a sampled one */
	WP_FRAME_CUT = 1 << 1,       /* no code: the root of a stack that did not reach its entry */
	WP_FRAME_PAUSE = 1 << 2,     /* at or just after a pause instruction, or in its short loop */
	WP_FRAME_POLL_LOOP = 1 << 3, /* in a short loop that only tests memory that it never changes */
	WP_FRAME_FILE_OFFSET = 1 << 4, /* the file could not be read, so `address` is an offset in it */
	/* At most one of these: the access to memory that a sample here waited for. */
	WP_FRAME_ATOMIC = 1 << 5, /* an atomic read-modify-write */
	WP_FRAME_STORE = 1 << 6,  /* a store that is not part of a stream */
	WP_FRAME_LOAD = 1 << 7,   /* a load that is not */
	WP_FRAME_STREAM = 1 << 8, /* a load or store whose address advances with each round of a loop */
};

/* The flag for the nth of those four kinds of access, from 1; 0 for none. */
static inline uint32_t wp_frame_access_flag(unsigned kind)
{
	return kind ? WP_FRAME_ATOMIC << (kind - 1) : 0;
}

/* An address in a module. Its name may follow later in the file, or never. */
struct wp_frame {
	uint64_t address; /* ELF virtual address */
	uint32_t module;
	uint32_t flags;    /* enum wp_frame_flag */
	uint32_t location; /* the innermost */
	uint32_t callee;   /* string: the symbol that this call goes to through the PLT or GOT */
};

/* A node of the tree of stacks; a stack is named by its innermost node. `parent` is a lower id.
 * The stack is complete unless its outermost frame has WP_FRAME_CUT, or is 0 (lost to damage). */
struct wp_stack {
	uint32_t parent;
	uint32_t frame;
};

struct wp_process {
	uint32_t pid;    /* as the user who recorded sees it */
	uint32_t parent; /* process, a lower id */
	uint32_t host;   /* string; 0 for the recording's own */
	uint32_t rank;   /* MPI rank plus one, where the launcher's environment tells it */
};

struct wp_thread_def {
	uint32_t process;
	uint32_t tid;  /* the first that it had */
	uint32_t name; /* string: the first that it had */
};

/* What an exec started. */
struct wp_command {
	uint32_t path;      /* string */
	uint32_t arguments; /* string: argv, joined by WP_ARGUMENT_SEPARATOR; 0 if declined */
	uint32_t directory; /* string */
	uint32_t rank;      /* as for a process, which takes it on */
};

#define WP_ARGUMENT_SEPARATOR '\x1f'

enum wp_object_kind {
	WP_OBJECT_FUTEX = 0, /* `key`: its address in `process` */
	WP_OBJECT_PIPE = 1,  /* `key`: its inode */
	WP_OBJECT_SOCKET = 2,
	WP_OBJECT_FILE = 3,
	WP_OBJECT_MAPPING = 4,
	WP_OBJECT_OTHER = 5, /* also what a kind that only a later version knows reads as */
};

/* Something that threads wait on. One id stands for one object, in whichever process. */
struct wp_object {
	uint64_t key;
	uint32_t kind;     /* enum wp_object_kind */
	uint32_t process;  /* the first seen to use it */
	uint32_t name;     /* string: a global symbol (with +offset inside one), or a path */
	uint32_t capacity; /* bytes that a pipe holds */
};

enum wp_counter_flag {
	WP_COUNTER_CLOCK = 1 << 0,   /* its samples stand for running time */
	WP_COUNTER_ALIGNED = 1 << 1, /* all CPUs take its samples at the same instants */
	WP_COUNTER_MISSING = 1 << 2, /* asked for, but the machine lacks it */
	WP_COUNTER_ASKED = 1 << 3,   /* the user named it, beside the clock */
};

/* On a hybrid CPU, an event has one counter of the same name for each kind of core. */
struct wp_counter {
	uint32_t name; /* string: perf's name of the event */
	uint32_t frequency_hz;
	uint32_t flags; /* enum wp_counter_flag */
};

/* Keys of the properties: text that describes the whole run. A later value replaces an earlier. */
#define WP_PROP_BACKEND "backend" /* bpf, perf, ptrace, import or synthetic */
#define WP_PROP_VERSION "version" /* of the wallprof that recorded */
#define WP_PROP_COMMAND "command" /* argv, joined as in struct wp_command */
#define WP_PROP_HOST "host"
#define WP_PROP_KERNEL "kernel"
#define WP_PROP_ARCH "arch"
#define WP_PROP_CPU_MODEL "cpu_model"
#define WP_PROP_CLOCK "clock"       /* the clock's name */
#define WP_PROP_STARTED "started"   /* ISO 8601 */
#define WP_PROP_CPUS "cpus"         /* list of the CPUs that the command could use at its start */
#define WP_PROP_ONLINE "online"     /* list of the machine's CPUs */
#define WP_PROP_TOPOLOGY "topology" /* CPU:CORE:PACKAGE:NODE for each, joined by spaces */
#define WP_PROP_RANKS "ranks"       /* how many the MPI job has, on all hosts */
#define WP_PROP_LACKS "lacks"       /* of "switches wakeups exit-wakes wait-stacks samples syncs" */
#define WP_PROP_NOTE "note."        /* a prefix: each value is a sentence to show as a caveat */
#define WP_PROP_MERGE_NOTE WP_PROP_NOTE "merge." /* then a number, from 0 */

struct wp_property {
	uint32_t key;   /* string */
	uint32_t value; /* string */
};

/* Counts include entry 0. The reader owns the arrays, and may move them while it reads. */
struct wp_tables {
	const char **strings;
	struct wp_module *modules;
	struct wp_function *functions;
	struct wp_location *locations;
	struct wp_frame *frames;
	struct wp_stack *stacks;
	struct wp_process *processes;
	struct wp_thread_def *threads;
	struct wp_command *commands;
	struct wp_object *objects;
	struct wp_counter *counters;
	struct wp_property *properties;
	uint32_t n_strings, n_modules, n_functions, n_locations, n_frames, n_stacks, n_processes,
		n_threads, n_commands, n_objects, n_counters, n_properties;
};

/* Returns the property's value, which `tables` owns, or NULL. */
const char *wp_tables_property(const struct wp_tables *tables, const char *key);
