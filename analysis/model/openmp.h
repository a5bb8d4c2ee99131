/* What the OpenMP hooks observed: see recording/openmp.h for steps, phases and folds.
 *
 * A team's time is a series of *intervals*. An exact interval is one phase, with every step of
 * every member. A summed interval has only totals: it is a fold, which may hold thousands of
 * regions and the serial code between them, or one phase in which some member folded its steps.
 *
 * Entry 0 of every array is unused, so an index of 0 means "none". Times are the run's. The run
 * owns everything here.
 */
#pragma once

#include "analysis/model/run.h"
#include "base/array.h"
#include "recording/openmp.h"

/* One construct of the source, in however many processes. Times are summed over threads, so for a
 * region the last four add up to its length times its team's size. */
struct wp_omp_construct {
	enum wp_omp_construct_kind kind;
	const char *function; /* the one whose source has it, not the outlined one */
	const char *file;     /* "" without debug information */
	uint32_t line;
	uint32_t node;   /* its line, under the callers that its function was first sampled with */
	uint32_t region; /* the parallel construct that it was last seen in; itself for one */
	uint32_t team;   /* the largest that ran it */
	bool fixed;      /* a region whose team's size the program chose */
	bool chunked;    /* a loop whose chunks were seen */
	/* A `single` of GCC's whose block takes no time, or whose time takes in the code after it. */
	bool is_short, is_open;
	uint32_t object; /* of one that takes a lock: what that is called, unless it has a futex */
	struct wp_omp_loop loop; /* of a loop's last exact call */

	uint64_t calls;     /* once for the team; for a task, how many ran */
	uint64_t chunks;    /* of a loop */
	uint64_t length_ns; /* of all calls. A region's is wall time, and a lock's the time held */
	uint64_t task_ns;   /* of a region: the work of its phases that have tasks, and */
	uint64_t span_ns;   /* their longest chains of work that must run in order */
	uint64_t summed_ns; /* of `work_ns`: known only as sums */
	/* A region's include those of all that is inside it. */
	uint64_t work_ns;
	uint64_t imbalance_ns; /* waiting at a barrier or for tasks, with nothing to run */
	uint64_t overhead_ns;  /* the runtime forks, joins, hands out chunks and manages tasks */
	uint64_t lock_wait_ns;
};

/* One step of a thread. What it does then lasts until its `next`. */
struct wp_omp_point {
	uint64_t time;
	/* As recorded, but an index of `tasks` where that was a task's id and for WAIT_DEPEND, and of
	 * `groups` for WAIT_GROUP. */
	uint64_t value;
	uint32_t thread, next;
	uint32_t construct;
	uint32_t part; /* that it belongs to, or 0 */
	uint32_t task; /* that the thread is in from here on, or 0 */
	/* The point of another thread that this one could not have come before, or 0: the fork, the
	 * last arrival, a lock's release, or a task's creation or end. */
	uint32_t cause;
	uint8_t step;     /* enum wp_omp_step */
	uint8_t activity; /* enum wp_omp_measure */
	uint8_t kind;     /* enum wp_omp_construct_kind */
};

/* An explicit task, or a member's implicit task in one phase. */
struct wp_omp_task {
	uint32_t construct;
	uint32_t parent; /* 0 for an implicit one */
	uint32_t interval;
	uint32_t created, ended; /* points */
	uint32_t group;          /* the taskgroup that waits for it, or 0 */
	uint32_t depends;        /* the first of its list in `depends` */
	uint64_t chain_ns;       /* the longest chain of work up to its end */
	bool undeferred;         /* its parent waited for it */
};

/* A task that a `depend` clause waits for. */
struct wp_omp_depend {
	uint32_t task, next;
};

/* A thread's points in one interval: those from `first` to `last` whose `part` this is. */
struct wp_omp_part {
	uint32_t interval, next; /* the interval's next part */
	uint32_t thread, index;  /* in the team; the master's is 0 */
	uint32_t first, last;
};

/* What one member did for one construct, in a summed interval. */
struct wp_omp_sum {
	uint32_t index, construct;
	uint64_t lock; /* the one that was held, or 0 for several */
	uint64_t ns[WP_OMP_MEASURE_COUNT], count[WP_OMP_MEASURE_COUNT];
};

enum wp_omp_interval_kind {
	WP_OMP_EXACT,
	WP_OMP_SUMMED_PHASE,
	WP_OMP_FOLDED,
	WP_OMP_INCOMPLETE, /* steps are missing: sampling serves here */
};

struct wp_omp_interval {
	enum wp_omp_interval_kind kind;
	enum wp_omp_runtime runtime;
	uint64_t start, end; /* on the master: from the fork or a barrier to the join or the next */
	uint32_t master, size;
	uint32_t parts; /* the first */
	bool fixed;
	bool nested; /* its team is inside another */
	bool rigid;  /* it is nested, holds a nested team or a doacross loop, or lies in a gap */
	bool spins; /* its members also wait in the program's own code, where the hooks do not see it */

	/* For a phase. */
	uint32_t region, barrier; /* constructs; the last phase's barrier is the region */
	uint32_t fork;            /* the point, for a region's first phase; also a fold's first */
	uint32_t done;            /* the point at which the last member had nothing left to do */

	/* For a summed interval: `n_sums` of `sums`, and what one fork with its join and one barrier
	 * cost such a team, by the median of the exact phases. */
	uint32_t first_sum, n_sums;
	uint64_t fork_ns, barrier_ns;
};

WP_DEFINE_ARRAY(wp_omp_constructs, struct wp_omp_construct)
WP_DEFINE_ARRAY(wp_omp_points, struct wp_omp_point)
WP_DEFINE_ARRAY(wp_omp_tasks, struct wp_omp_task)
WP_DEFINE_ARRAY(wp_omp_depends, struct wp_omp_depend)
WP_DEFINE_ARRAY(wp_omp_parts, struct wp_omp_part)
WP_DEFINE_ARRAY(wp_omp_sums, struct wp_omp_sum)
WP_DEFINE_ARRAY(wp_omp_intervals, struct wp_omp_interval)

struct wp_openmp {
	struct wp_omp_constructs constructs;
	struct wp_omp_points points; /* in time order */
	struct wp_omp_tasks tasks;
	struct wp_omp_depends depends;
	struct wp_omp_parts parts;
	struct wp_omp_sums sums;
	struct wp_omp_intervals intervals;
	uint32_t n_groups;      /* counts the unused 0 */
	uint32_t *first_points; /* by thread */
	/* By thread, as pairs of a start and an end: when its steps tell all its waits for its team. */
	struct wp_times *exact;
	uint32_t n_threads;
	unsigned runtimes; /* a bit for each enum wp_omp_runtime */
	GStringChunk *names;
};

void wp_openmp_free(struct wp_openmp *openmp);

/* As in the source: "parallel", "for", "critical". */
const char *wp_omp_kind_name(enum wp_omp_construct_kind kind);
const char *wp_omp_schedule_name(enum wp_omp_schedule schedule);

/* The runtimes whose hooks reported: "libgomp", "ompt", "pmpi". NULL-ended; the caller frees the
 * array, but not the names. */
const char **wp_run_hooks(const struct wp_run *run);

/* Whether the hooks saw every wait of `thread` for its team, at `time`. */
bool wp_omp_is_exact(const struct wp_run *run, uint32_t thread, uint64_t time);

/* The time of the thread's first step after `time`, or UINT64_MAX. `*point` is where the search
 * begins: 0, or what the last call for that thread and an earlier time left there. */
uint64_t wp_omp_next_step(const struct wp_run *run, uint32_t thread, uint64_t time,
                          uint32_t *point);

/* When what `point` began ends: at its thread's next point, or else at the thread's end. */
static inline uint64_t wp_omp_point_end(const struct wp_run *run, const struct wp_omp_point *point)
{
	return point->next ? run->openmp->points.at[point->next].time
	                   : MAX(run->threads[point->thread].end, point->time);
}

/* Whether the time after `point` is in a fold, where `activity` says nothing. */
static inline bool wp_omp_point_is_folded(const struct wp_omp_point *point)
{
	return point->step == WP_OMP_FOLD || point->step == WP_OMP_SUM ||
	       point->step == WP_OMP_SUM_LOCK;
}

/* A loop in which `point` points at each of a part's points in turn. */
// NOLINTBEGIN(bugprone-macro-parentheses): `point` is declared here.
#define WP_OMP_EACH_POINT(point, openmp, part_id)                         \
	for (const struct wp_omp_point *point =                               \
	         (openmp)->points.at + (openmp)->parts.at[part_id].first;     \
	     point > (openmp)->points.at &&                                   \
	     point <= (openmp)->points.at + (openmp)->parts.at[part_id].last; \
	     point = (openmp)->points.at + point->next)                       \
		if (point->part == (part_id))
// NOLINTEND(bugprone-macro-parentheses)

/* Whether an interval's work becomes tasks, which a replay hands out anew. */
static inline bool wp_omp_is_replayed(const struct wp_omp_interval *interval)
{
	return interval->kind == WP_OMP_EXACT && !interval->rigid && !interval->spins;
}

/* A call of a region, a task, a chunk, a `single` block or a critical section on one thread. */
struct wp_omp_slice {
	uint64_t start, end;
	uint32_t construct; /* 0 for a fold */
	uint32_t depth;     /* how many slices are around it */
};

WP_DEFINE_ARRAY(wp_omp_slices, struct wp_omp_slice)

/* Adds a thread's slices, for a timeline: by their starts, with an outer one before those in it. */
void wp_omp_list_slices(const struct wp_run *run, uint32_t thread, struct wp_omp_slices *slices);

/* "parallel solve (solver.c:42)"; for construct 0, "short regions or tasks". The caller frees it.
 */
char *wp_omp_label(const struct wp_openmp *openmp, uint32_t construct);
