/* What the hooks know of one thread: its stream, and the tasks that it is in the middle of.
 *
 * The libgomp wrappers and the OMPT callbacks both drive this state, through regions.h, loops.h,
 * tasks.h and locks.h. A thread that no collector listens to has none, and then every wrapper only
 * passes its call on. */
#pragma once

#include "lib/openmp/stream.h"

#define WP_OMP_MAX_HELD 16

/* What the members of a region share. The master writes it. */
struct wp_omp_team {
	struct wp_omp_site *site;
	struct wp_omp_member member; /* but for its `phase`, `index` and `size` */
	uint64_t start;
	bool hidden; /* forked by a thread that was in a region, and not yet known to have workers */
	/* For even and odd phases. The master fills one in before it arrives at the barrier that starts
	 * that phase, and the members read it after they leave. */
	struct wp_omp_plan {
		uint32_t fold;  /* numbers the master's folds, from 1; 0 if the phase is not folded */
		uint32_t grant; /* steps that each member may send in it */
	} plans[2];
} __attribute__((aligned(WP_OMP_CACHE_LINE)));

/* A loop counts its iterations from 0. `start` and `step` map them to the program's values. */
struct wp_omp_loop_state {
	struct wp_omp_site *site; /* NULL outside any */
	uint64_t start, step, chunk;
	unsigned shift;
	/* In a team of one: the size of the pieces that a larger chunk is cut in, or 0, and what is
	 * left of that chunk. */
	uint64_t piece, rest, rest_end;
	enum wp_omp_schedule schedule;
	int last; /* for LLVM: whether that chunk ends the loop */
};

/* A task that the thread has begun: the initial one, a member's part of a region, or an explicit
 * one. Frames never move. */
struct wp_omp_frame {
	struct wp_omp_frame *below, *above;
	struct wp_omp_site *work_site; /* what its work counts for; NULL in the initial task */
	const struct wp_omp_library *library;
	struct wp_omp_task *task; /* NULL until an implicit task creates one */
	uint64_t chain_ns;        /* see tasks.h */
	/* What it was doing when the frame above began. */
	enum wp_omp_measure activity;
	struct wp_omp_site *site;

	/* For a member. `team` is NULL in other frames, and in a nested team of one, whose constructs
	 * count as plain work of the frame below. */
	struct wp_omp_team *team;
	struct wp_omp_site *region;
	struct wp_omp_member member;
	struct wp_omp_site *phase_site; /* where the phase began */
	uint64_t phase_start;
	uint64_t doacross_phase; /* the start of the last phase that was reported to have such a loop */
	struct wp_omp_loop_state loop;
	bool is_explicit, is_hidden;

	/* For a master: the region that this task has opened, and what its wrapper needs to keep. */
	struct wp_omp_team child;
	void *launch;
};

struct wp_omp_thread {
	struct wp_omp_stream stream;
	struct wp_omp_frame *frame; /* the top one */
	struct wp_omp_frame initial;
	uint32_t team_fold; /* the `fold` of the last phase's plan */
	uint32_t n_folds;   /* as a master */
	uint64_t last_plan; /* as a master: when it last planned a phase */
	uint64_t next_task;
	uint64_t span_phase, span_ns; /* the longest chain of tasks that it has ended in a phase */
	struct wp_omp_held {
		uintptr_t lock;
		uint64_t since;
		struct wp_omp_site *site;
		unsigned depth;
	} held[WP_OMP_MAX_HELD];
	unsigned n_held;
	unsigned announced;    /* a bit for each enum wp_omp_runtime */
	unsigned named_size;   /* LLVM: the num_threads clause of the next region, or 0 */
	bool asks_max_threads; /* LLVM: of the module that has that clause */
	bool if_is_false;      /* LLVM: the next task has a false `if` clause */
	bool in_dispatch;      /* LLVM: a wrapper reports this loop, so OMPT need not */
	struct wp_omp_thread *next;
};

extern __thread struct wp_omp_thread *wp_omp_own;

struct wp_omp_thread *wp_omp_thread_create(void);

/* The calling thread's state, or NULL. */
static inline struct wp_omp_thread *wp_omp_self(void)
{
	return wp_omp_own ?: wp_omp_thread_create();
}

/* The linker's names for the ends of this library. */
extern const char __ehdr_start[] __attribute__((visibility("hidden")));
extern const char __etext[] __attribute__((visibility("hidden")));

/* The site with its `library`, for the calling thread, whose state is `thread` or NULL. */
static inline struct wp_omp_site *wp_omp_thread_site(const struct wp_omp_thread *thread,
                                                     const void *address,
                                                     enum wp_omp_construct_kind kind)
{
	const struct wp_omp_frame *frame = thread ? thread->frame : NULL;

	/* An outlined function that ends in a tail call seems to call from the hooks, which ran it. */
	if ((const char *)address >= __ehdr_start && (const char *)address < __etext && frame &&
	    frame->work_site)
		address = frame->work_site->address;
	return wp_omp_site_calling(address, kind, frame ? frame->library : NULL);
}

/* Reads the clock. Every report begins with this. Returns the time since the last. */
static inline __attribute__((always_inline)) uint64_t
wp_omp_thread_tick(struct wp_omp_thread *thread)
{
	uint64_t elapsed = wp_omp_stream_tick(&thread->stream);

	if (thread->stream.activity == WP_OMP_WORK)
		thread->frame->chain_ns += elapsed;
	return elapsed;
}

/* A step within a phase, which may begin a fold. */
static inline void wp_omp_thread_step(struct wp_omp_thread *thread, enum wp_omp_step step,
                                      uint64_t value, enum wp_omp_measure activity,
                                      struct wp_omp_site *site)
{
	wp_omp_stream_step(&thread->stream, step, value, activity, site, true);
}

/* A step after which the present task goes on with its own code. */
static inline void wp_omp_thread_work(struct wp_omp_thread *thread, enum wp_omp_step step,
                                      uint64_t value)
{
	struct wp_omp_site *site = thread->frame->work_site;

	wp_omp_thread_step(thread, step, value, site ? WP_OMP_WORK : WP_OMP_OUTSIDE, site);
}

/* The new top frame has nothing but its links and its library. */
struct wp_omp_frame *wp_omp_thread_push(struct wp_omp_thread *thread);

/* Tells the collector, once, that this thread uses `runtime`. */
void wp_omp_thread_announce(struct wp_omp_thread *thread, enum wp_omp_runtime runtime);
