/* What the OpenMP hooks report: the meaning of a WP_EV_OPENMP event.
 *
 * A parallel region is a series of *phases*, each from the fork or a barrier to the next barrier or
 * the join. Within a phase a thread takes steps: it starts a chunk, creates a task, asks for a
 * lock. Each step is one event, which says what happened (`detail` and `value`), what the thread
 * does from now on (the low byte of `call`), and for which construct (the high byte of `call`, and
 * `stack`, whose one frame is the construct's place in the code).
 *
 * Programs take millions of steps a second, so a thread whose steps come too fast *folds* them: it
 * sends FOLD, adds up its time by construct, and sends those sums and UNFOLD some 50 ms later. The
 * master decides for the whole team whether a phase is folded. In a phase that is not, a member may
 * still fold the rest of its own part.
 *
 *     exact:   FORK PHASE ... ARRIVE PHASE ... ARRIVE JOIN
 *     folded:  FOLD SUM SUM ... UNFOLD
 *
 * The hooks include this file too, so it depends on nothing. Its numbers are part of the format.
 */
#pragma once

#include <stdint.h>

enum wp_omp_step {
	/* No step: this process has hooks in the runtime `value` (enum wp_omp_runtime). */
	WP_OMP_RUNTIME = 0,
	/* The master opens a region. */
	WP_OMP_FORK = 1,
	/* The master has left the region, which took `value` ns. */
	WP_OMP_JOIN = 2,
	/* A member starts a phase. `value`: see wp_omp_pack_member(). */
	WP_OMP_PHASE = 3,
	/* A member ends its own part of the phase, at a barrier or at the region's end. It may still
	 * run tasks. */
	WP_OMP_ARRIVE = 4,
	/* A loop or `sections` begins. `value`: see wp_omp_pack_loop(). */
	WP_OMP_LOOP = 5,
	/* A chunk begins. `value`: its first iteration << 32 | how many it has. */
	WP_OMP_CHUNK = 6,
	/* Only the activity changes: a chunk, a block or a wait has ended. */
	WP_OMP_SWITCH = 7,
	/* The present task creates the one whose id is `value`. */
	WP_OMP_CREATE = 8,
	/* The same for a taskloop: any number of tasks will begin with this one id. */
	WP_OMP_CREATE_MANY = 9,
	/* A `depend` clause of the task being created, or of the WAIT_DEPEND before it. `value`: the
	 * address << 1, plus 1 if it writes. */
	WP_OMP_DEPEND = 10,
	/* The task whose id is `value` begins or goes on, on top of the present one. */
	WP_OMP_TASK_BEGIN = 11,
	/* It ends, or it pauses and may go on in another thread. */
	WP_OMP_TASK_END = 12,
	WP_OMP_TASK_PAUSE = 13,
	/* The present task waits for its children, for some of them, or for its innermost taskgroup. */
	WP_OMP_WAIT_CHILDREN = 14,
	WP_OMP_WAIT_DEPEND = 15,
	WP_OMP_WAIT_GROUP = 16,
	WP_OMP_GROUP_BEGIN = 17,
	/* The thread asks for, gets and releases the lock at address `value`. */
	WP_OMP_ACQUIRE = 18,
	WP_OMP_ACQUIRED = 19,
	WP_OMP_RELEASE = 20,
	/* A fold begins. `value`: as for PHASE, of the phase that it begins in. */
	WP_OMP_FOLD = 21,
	/* The fold ended `value` ns ago. */
	WP_OMP_UNFOLD = 22,
	/* No step: the low byte of `call` is an enum wp_omp_measure, and `value` is a count <<
	 * WP_OMP_SUM_BITS | ns, which both add to the present fold. */
	WP_OMP_SUM = 23,
	/* No step: the next SUM of WP_OMP_HELD is of the one lock at address `value`. Without this it
	 * is of several. */
	WP_OMP_SUM_LOCK = 24,
	/* This member runs a `single` block. */
	WP_OMP_SINGLE_BEGIN = 25,
	/* The present phase has iterations that wait for each other, which the hooks do not follow. */
	WP_OMP_DOACROSS = 26,
	/* As CREATE, but the present task goes on only when the new one has ended: that has a false
	 * `if` clause, or lies inside a `final` task. */
	WP_OMP_CREATE_UNDEFERRED = 27,
	WP_OMP_STEP_COUNT
};

#define WP_OMP_SUM_BITS 40

enum wp_omp_runtime {
	WP_OMP_GNU = 0,  /* libgomp: one queue of tasks for the team */
	WP_OMP_OMPT = 1, /* LLVM's or Intel's: a deque for each thread */
};

/* The first five are activities: a thread is always at exactly one of them. */
enum wp_omp_measure {
	WP_OMP_OUTSIDE = 0,   /* in no region; never summed */
	WP_OMP_WORK = 1,      /* the program's code. Counts a loop's chunks */
	WP_OMP_OVERHEAD = 2,  /* the runtime forks, hands out a chunk or creates a task */
	WP_OMP_WAIT = 3,      /* at a barrier, or for tasks */
	WP_OMP_LOCK_WAIT = 4, /* for a lock, a critical section or its turn in `ordered` */
	WP_OMP_HELD = 5,      /* a lock was held, during other activities */
	WP_OMP_CALLS = 6,     /* counts calls, once for the team. For a region, also their length */
	WP_OMP_SPAN = 7,      /* of a region: the longest chain of tasks that this thread ended */
	WP_OMP_PIECES = 8,    /* counts how many threads each call of a loop could have kept busy */
	WP_OMP_MEASURE_COUNT
};

#define WP_OMP_ACTIVITY_COUNT (WP_OMP_LOCK_WAIT + 1)

enum wp_omp_construct_kind {
	WP_OMP_NOTHING = 0,
	WP_OMP_PARALLEL = 1,
	WP_OMP_BARRIER = 2,
	WP_OMP_FOR = 3,
	WP_OMP_SECTIONS = 4,
	WP_OMP_SINGLE = 5, /* also `master` and `masked` */
	WP_OMP_TASK = 6,
	WP_OMP_TASKLOOP = 7,
	WP_OMP_TASKWAIT = 8, /* also the end of a taskgroup */
	WP_OMP_CRITICAL = 9, /* also an `atomic` that takes the runtime's lock */
	WP_OMP_LOCK = 10,
	WP_OMP_ORDERED = 11,
	WP_OMP_CONSTRUCT_KIND_COUNT
};

/* More bits of enum wp_frame_flag, for the place of a `single` in GCC's code. It has at most one of
 * them: see symbols/disasm/single.h. */
enum wp_omp_frame_flag {
	WP_FRAME_SHORT_BLOCK = 1 << 9,
	WP_FRAME_OPEN_BLOCK = 1 << 10,
};

/* The flag for the nth of those kinds of block, from 1; 0 for none. */
static inline uint32_t wp_frame_block_flag(unsigned kind)
{
	return kind ? WP_FRAME_SHORT_BLOCK << (kind - 1) : 0;
}

enum wp_omp_schedule {
	WP_OMP_STATIC = 0,
	WP_OMP_DYNAMIC = 1,
	WP_OMP_GUIDED = 2,
};

/* One thread's place in a phase. `region` and `phase` wrap around. */
struct wp_omp_member {
	uint32_t region; /* numbers the regions of a process */
	uint32_t phase;  /* how many barriers the team has passed in it */
	uint32_t index, size;
	uint8_t fixed;  /* the program chose the team's size */
	uint8_t nested; /* the region is inside another */
};

#define WP_OMP_MAX_TEAM 4095

static inline uint64_t wp_omp_pack_member(struct wp_omp_member member)
{
	return (uint64_t)(member.region & 0xffffff) << 40 | (uint64_t)(member.phase & 0x3fff) << 26 |
	       (member.index & WP_OMP_MAX_TEAM) << 14 | (member.size & WP_OMP_MAX_TEAM) << 2 |
	       member.nested << 1 | member.fixed;
}

static inline struct wp_omp_member wp_omp_unpack_member(uint64_t value)
{
	return (struct wp_omp_member){.region = value >> 40,
	                              .phase = value >> 26 & 0x3fff,
	                              .index = value >> 14 & WP_OMP_MAX_TEAM,
	                              .size = value >> 2 & WP_OMP_MAX_TEAM,
	                              .nested = value >> 1 & 1,
	                              .fixed = value & 1};
}

/* A loop of 2^32 iterations or more counts them in units of a power of two, so that they fit. */
struct wp_omp_loop {
	uint32_t iterations;
	uint32_t chunk; /* below 2^30; 0 for a static schedule's one block for each thread */
	enum wp_omp_schedule schedule;
};

static inline uint64_t wp_omp_pack_loop(struct wp_omp_loop loop)
{
	return (uint64_t)loop.iterations << 32 | loop.chunk << 2 | loop.schedule;
}

static inline struct wp_omp_loop wp_omp_unpack_loop(uint64_t value)
{
	return (struct wp_omp_loop){value >> 32, (uint32_t)value >> 2, value & 3};
}
