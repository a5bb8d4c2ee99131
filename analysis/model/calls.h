/* The tree of all call stacks, with inlined frames spelt out and functions merged by name.
 *
 * A node is one function at one line under its caller; a stack is named by its innermost node.
 * Node 0 is the root, and stands for "no stack". A parent's id is lower than its child's.
 * Strings belong to the run, and are the program's bytes: escape them before showing them.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Whose code a function is, by analysis/load/calls/runtimes.conf. */
enum wp_code {
	WP_CODE_PROGRAM,
	WP_CODE_SYSTEM,  /* the kernel, libc, the vDSO, a language's standard library */
	WP_CODE_OPENMP,  /* inside an OpenMP runtime */
	WP_CODE_MPI,     /* inside an MPI library or its transports */
	WP_CODE_RUNTIME, /* inside another runtime that spins */
	WP_CODE_MARKER,  /* no code: "[no stack]", "[cut]", "[unknown]", "[region NAME]" */
};

/* What a function does for its runtime, by the same table. */
enum wp_duty {
	WP_DUTY_NONE,
	WP_DUTY_ACQUIRE,     /* takes a lock whose waiters each sleep on a futex of their own */
	WP_DUTY_RELEASE,     /* hands such a lock on */
	WP_DUTY_OTHER_WAIT,  /* sleeps in the same way, but for no lock */
	WP_DUTY_GC_PAUSE,    /* collects garbage while the program stands still */
	WP_DUTY_GC_WORKER,   /* works for such a pause on another thread */
	WP_DUTY_GC_REQUEST,  /* waits for the collection that its thread needs */
	WP_DUTY_EVENT_LOOP,  /* waits on behalf of all the tasks of an asynchronous runtime */
	WP_DUTY_INTERPRETER, /* runs the methods that have not been compiled, and so have no names */
};

/* A group of that table. Each text but the name may be NULL. */
struct wp_runtime {
	const char *name;
	const char *gc_advice;          /* how to spend less time in pauses */
	const char *jit_advice;         /* how to get names for generated code */
	const char *interpreter_advice; /* how to have methods compiled sooner */
	const char *threads_variable;   /* the environment variable that sizes a library's own pool */
	bool lists_acquire;             /* it has functions of WP_DUTY_ACQUIRE */
};

/* One for each (module path, name), however many addresses and processes it had. */
struct wp_call_function {
	const char *name;
	const char *module; /* the file's base name; "" for a marker */
	const char *module_path;
	const char *file;   /* where it is declared, or "" */
	const char *region; /* the NAME of a region's marker; else NULL */
	/* The group that gives it its duty, or else says whose code it is; or NULL. */
	const struct wp_runtime *runtime;
	uint32_t line;
	uint8_t code; /* enum wp_code */
	uint8_t pool; /* a number for the runtime whose pool of threads it is part of, or 0 */
	uint8_t duty; /* enum wp_duty */
	bool unnamed; /* `name` is MODULE+0xSTART */
};

enum wp_node_flag {
	WP_NODE_INLINED = 1 << 0,
	WP_NODE_CUT = 1 << 1,    /* the stack does not reach the thread's entry */
	WP_NODE_WORKER = 1 << 2, /* under an OpenMP runtime's own thread, with no region found */
};

/* The access to memory that a sample waited for, as far as the code at its address shows. It is a
 * hint at a cause: see symbols/disasm/access.h. */
enum wp_access {
	WP_ACCESS_NONE, /* none but to the stack, or not known: kernel or JIT code, an old recording */
	WP_ACCESS_ATOMIC, /* an atomic read-modify-write */
	WP_ACCESS_STORE,  /* a store that is not part of a stream */
	WP_ACCESS_LOAD,   /* a load that is not: of one place, through a pointer or an index */
	WP_ACCESS_STREAM, /* a load or store whose address advances with each round of a loop */
	WP_ACCESS_COUNT
};

struct wp_node {
	uint32_t parent;
	uint32_t function;
	const char *file; /* of the line being run in `function`, or "" */
	uint32_t line;
	/* The innermost node of program code, from this one outwards: where to point a user. The node
	 * itself if there is none. */
	uint32_t owner;
	/* The node of program code that opened the OpenMP parallel region that this one is inside, or
	 * 0. Workers' stacks hang under the same node as their master's. */
	uint32_t region;
	/* The node of the runtime's or libc's entry point that `owner` called (GOMP_barrier,
	 * MPI_Allreduce, pthread_mutex_lock), if this node is inside such a call, or 0. */
	uint32_t entry;
	uint16_t depth; /* 0 for the root */
	uint16_t flags; /* enum wp_node_flag */
	/* enum wp_access. Only a leaf has one, and samples of one line that differ in it are siblings.
	 */
	uint8_t access;
};

/* What it means for a thread to be at a node. */
struct wp_stack_class {
	uint32_t body;   /* the outermost program node that the OpenMP runtime called, or 0 */
	uint8_t runtime; /* enum wp_code: the runtime entered since program code last ran, or PROGRAM */
	uint8_t reason;  /* enum wp_reason: what a wait here is for, if the names tell */
	bool in_spin_loop : 1; /* the sampled instruction: see symbols/disasm/spin.h */
	bool spinning : 1;     /* on a CPU here is spinning */
	bool yielding : 1;     /* under a function that only spins */
	bool callees_spin : 1; /* that one is not the system's, so program code under it spins too */
	bool working : 1;      /* under a function that never does */
};

struct wp_calls {
	struct wp_call_function *functions; /* function 0 is "[no stack]", that of the root */
	struct wp_node *nodes;
	uint32_t n_functions, n_nodes;
};

static inline const struct wp_call_function *wp_calls_function(const struct wp_calls *calls,
                                                               uint32_t node)
{
	return &calls->functions[calls->nodes[node].function];
}

/* If a node is one of MPI's own calls, its name without the P of the profiling interface; else
 * NULL. */
const char *wp_mpi_call_name(const struct wp_calls *calls, uint32_t node);

/* The name of the marker for the time in the OpenMP hooks themselves. */
#define WP_HOOKS_MARKER "[wallprof hooks]"
