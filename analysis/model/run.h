/* A recording, understood: every thread's timeline and the dependencies between them.
 *
 * Times are nanoseconds from the start of the run, and lie in [0, wall]. Thread, process, object
 * and string ids are the recording's (see `tables`); stacks are nodes of `calls`. The run owns
 * everything that it points to, and nothing changes it after loading.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "analysis/model/calls.h"
#include "analysis/model/mpi.h"
#include "analysis/model/rules.h"
#include "base/array.h"
#include "recording/reader.h"

enum wp_state {
	WP_RUNNING,   /* on a CPU, doing useful work */
	WP_SPINNING,  /* on a CPU, waiting */
	WP_RUNNABLE,  /* waiting for a CPU */
	WP_THROTTLED, /* waiting for its cgroup's CPU quota */
	WP_BLOCKED,
	WP_UNKNOWN, /* events were lost, or recording was paused */
	WP_STATE_COUNT
};

/* What a thread waits for. Every spinning or blocked span has one. A runnable or throttled span has
 * one only if the thread lost its CPU while spinning, or would have slept had it had a CPU. */
enum wp_reason {
	WP_REASON_NONE,
	WP_REASON_LOCK,
	WP_REASON_CONDITION, /* a condition variable, a semaphore, or a futex of no known kind */
	WP_REASON_JOIN,
	WP_REASON_BARRIER, /* also a collective, and an OpenMP team's wait for its next region */
	WP_REASON_MESSAGE, /* point-to-point MPI */
	WP_REASON_TASK,    /* for OpenMP or other tasks to finish or appear */
	WP_REASON_FLAG,    /* a spin loop of the program's own */
	WP_REASON_PIPE,
	WP_REASON_SOCKET,
	WP_REASON_DISK,
	WP_REASON_PAGE_FAULT,
	WP_REASON_TIMER, /* a sleep, or any wait that its time limit ended */
	WP_REASON_CHILD,
	WP_REASON_SIGNAL,
	WP_REASON_STOPPED,
	WP_REASON_POLL,
	WP_REASON_TERMINAL,
	WP_REASON_OTHER,
	WP_REASON_COUNT
};

static inline bool wp_reason_is_storage(enum wp_reason reason)
{
	return reason == WP_REASON_DISK || reason == WP_REASON_PAGE_FAULT;
}

enum wp_span_flag {
	/* The edge in `waker` was deduced, not seen. With no `waker`: a thread of the program must have
	 * ended this wait, but nothing tells which. */
	WP_SPAN_INFERRED = 1 << 0,
	/* The team's phases are shorter than the sampling period here. The span stands for a share of
	 * the time around it: lengths are right on average, the order is not the real one. The team's
	 * statistical spans share the boundaries of a grid, one sampling period apart (a switch or a
	 * wake-up may split a span further), and each step between two acts as one phase
	 * followed by a barrier. They carry no edges. */
	WP_SPAN_STATISTICAL = 1 << 1,
	/* On a CPU: a sample fell in it. Without this flag the stack is borrowed from like spans. */
	WP_SPAN_SAMPLED = 1 << 2,
	/* Blocked: the time limit expired, and the thread went straight back to the same wait, which
	 * another thread ended at last. It is part of that wait, and keeps its reason. */
	WP_SPAN_RETRIED = 1 << 3,
	/* Runnable: it lost its CPU. Without this flag it has just been woken or created. */
	WP_SPAN_PREEMPTED = 1 << 4,
	/* Blocked on a pipe: to write. */
	WP_SPAN_WRITING = 1 << 5,
};

/* A stretch of one thread's life with one state and one stack. It ends where the next begins, and
 * may be empty. Time on a CPU is split among its samples, and at each wake-up or fork that the
 * thread makes. */
struct wp_span {
	uint64_t start : 50;
	uint64_t state : 3;  /* enum wp_state */
	uint64_t reason : 5; /* enum wp_reason */
	uint64_t flags : 6;  /* enum wp_span_flag */
	uint32_t stack : 27;
	uint32_t rule : 5; /* enum wp_rule: the one that inferred `waker`, or reinterpreted the wait */
	/* The edge, or 0: this thread went on at the span's end because thread `waker` had got that
	 * far, at that same instant. Only on spans with a reason. */
	uint32_t waker;
	union {
		struct { /* WP_BLOCKED */
			uint32_t object;
			uint32_t waker_stack; /* 0 where it was not taken */
		};
		struct {                    /* any other state */
			uint32_t cpu;           /* the one that it runs on, or last ran on */
			uint32_t sample_offset; /* with WP_SPAN_SAMPLED: from `start` to the sample */
		};
	};
};

/* A use of a futex, a pipe or a child, whether or not anyone waited: see WP_EV_SYNC. */
struct wp_sync_point {
	uint64_t time : 56;
	uint64_t kind : 8; /* enum wp_sync */
	uint32_t object;   /* for WP_SYNC_REAP, the child's main thread */
	uint32_t value;
	uint32_t stack;
};

/* A sample of an event other than the clock: it stands for `value` of them. */
struct wp_counted {
	uint64_t time, value;
	uint32_t counter, stack;
	uint32_t object; /* the mapping that a page fault touched, the address of an access, or 0 */
	uint32_t cpu : 13;
	uint32_t level : 3;    /* enum wp_memory_level, for an access to memory */
	uint32_t latency : 16; /* of that access, in cycles; or 0 */
};

/* See WP_EV_READING. */
struct wp_counter_time {
	uint64_t ns;
	uint32_t counter;
	uint32_t kind; /* enum wp_reading */
};

/* From `time` on, something is `id`. Lists of these are in time order. */
struct wp_change {
	uint64_t time;
	uint32_t id;
};

/* See WP_EV_MPI. */
struct wp_mpi_note {
	uint64_t time : 56;
	uint64_t kind : 8; /* enum wp_mpi */
	uint64_t key;
};

struct wp_thread {
	uint64_t start, end;
	/* `n_spans` spans tile [start, end]. One more follows them, whose `start` is `end`. A thread
	 * that did not live during the run, like thread 0, has none. */
	struct wp_span *spans;
	struct wp_sync_point *syncs;
	struct wp_counted *counts;
	struct wp_change *execs;      /* commands */
	struct wp_change *affinities; /* CPU lists; the first is inherited. None: `cpu_list` below */
	struct wp_mpi_note *mpi_notes;
	uint32_t n_spans, n_syncs, n_counts, n_execs, n_affinities, n_mpi_notes;
	const char *name; /* the last that it had */
	uint32_t pid, tid;
	uint32_t process;
	uint32_t creator; /* the edge: the thread that forked it at `start`, or 0 */
	uint32_t command; /* the one that its process last ran while it lived, perhaps inherited */
	uint32_t team;    /* or 0 */
	/* The edge, or 0: it stopped wherever it was because `killer` ended the process at
	 * `killed_at`, an instant in both lives. What it did before then held nobody up. */
	uint32_t killer;
	uint64_t killed_at;
	uint64_t exit_time; /* when it began to exit */
	bool exited;        /* else it outlived the run */
	bool killed;        /* the backend says that it did not choose to exit */
	/* Nothing in the program waits for its progress. It runs on its own timer, is a helper that its
	 * parent killed, or only sleeps for a polling loop. */
	bool periodic;
};

enum wp_team_kind {
	WP_TEAM_OPENMP,
	WP_TEAM_MPI,
	WP_TEAM_THREADS, /* threads or processes that spin on each other in the program's own code */
};

/* Threads that wait for each other by spinning, or inside one runtime. The master of an OpenMP team
 * inside an MPI rank is a member of both teams; its `team` is the OpenMP one. */
struct wp_team {
	uint32_t *members; /* threads; for OpenMP the master is first */
	uint32_t n_members;
	enum wp_team_kind kind;
	bool exact; /* the PMPI library told its waits and edges, but for `mpi.untraced` of the run */
	/* For statistical stretches: the member that the others most likely wait for, from each time
	 * on. */
	struct wp_change *stragglers;
	uint32_t n_stragglers;
};

/* A time of which nothing is known, because events were lost or recording was paused. */
struct wp_gap {
	uint64_t start, end;
};

/* See WP_EV_CLOCK. `time` is on the recording's clock, and may lie outside the run. */
struct wp_clock_reading {
	uint64_t time, value;
	enum wp_clock clock;
};

struct wp_quality {
	uint64_t events, samples;
	uint64_t skipped_events; /* of kinds that only a later version knows */
	uint64_t lost[WP_LOSS_COUNT];
	uint64_t stacks, complete_stacks; /* one for each sample or wait */
	uint64_t unknown_ns;              /* wall time inside gaps, paused or lost */
	uint64_t paused_ns;
	uint64_t unread_ns; /* see wp_reader_select() */
	uint64_t observed_edges, inferred_edges, unresolved_spins;
	uint32_t version, damaged_chunks;
	uint64_t file_bytes;
	bool truncated;
	bool end_unread; /* `unread_ns` includes the run's end */
};

struct wp_run {
	uint64_t wall;
	uint64_t origin; /* the recording's clock at time 0 */
	struct wp_thread *threads;
	struct wp_team *teams;
	uint32_t *main_threads;      /* by process: its first thread, or the last that called exec */
	uint32_t n_threads, n_teams; /* each counts the unused entry 0 */
	struct wp_gap *gaps;         /* in order, and disjoint */
	struct wp_change *marks;     /* named instants: strings */
	struct wp_clock_reading *readings;
	uint32_t n_gaps, n_marks, n_readings;
	uint32_t last_thread;       /* whose exit ended the run, or 0 */
	int exit_status;            /* a wait status, or -1 if the command was not seen to end */
	struct wp_regions *regions; /* see analysis/model/regions.h; NULL if the program marked none */
	struct wp_openmp *openmp;   /* see analysis/model/openmp.h; NULL if no hooks reported */
	struct wp_mpi_profile mpi;
	struct wp_calls calls;
	const struct wp_tables *tables;
	uint32_t n_recorded_objects; /* inferences added the rest: see analysis/model/added_objects.h */
	uint32_t first_parked_lock, n_parked_locks; /* the objects that WP_RULE_PARKED_LOCK added */

	const char *cpu_list;   /* the CPUs that the command could use */
	uint32_t cpus;          /* how many those are; at least 1 */
	uint32_t clock;         /* the counter whose samples stand for running time, or 0 */
	uint64_t sample_period; /* ns of running time for each of its samples, or 0 */
	struct wp_counter_time *counter_times;
	uint32_t n_counter_times;
	struct wp_quality quality;

	struct wp_model *model;         /* private: see analysis/infer/infer.h */
	struct wp_run_storage *storage; /* private */
};
typedef struct wp_run WpRun;

struct wp_load_options {
	const char *const
		*runtime_files; /* NULL-ended: more tables like analysis/load/calls/runtimes.conf */
	const char *const *symbol_dirs; /* NULL-ended: where to find binaries, to add names */
	/* Called now and then, with the share done from 0 to 1. */
	void (*progress)(double done, void *context);
	void *context;
};

/* `options` may be NULL. */
struct wp_run *wp_run_load(const char *path, const struct wp_load_options *options, GError **error);
/* The same from a reader that has not been read yet. Takes it over, also on failure. */
struct wp_run *wp_run_read(struct wp_reader *reader, const struct wp_load_options *options,
                           GError **error);
void wp_run_free(struct wp_run *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpRun, wp_run_free)

/* A loop in which `span` points at each of a thread's spans in turn. */
// NOLINTBEGIN(bugprone-macro-parentheses): `span` is declared here.
#define WP_EACH_SPAN(span, thread) \
	for (struct wp_span *span = (thread)->spans; span < (thread)->spans + (thread)->n_spans; span++)
// NOLINTEND(bugprone-macro-parentheses)

static inline uint64_t wp_span_end(const struct wp_span *span)
{
	return span[1].start;
}

static inline uint64_t wp_span_length(const struct wp_span *span)
{
	return wp_span_end(span) - (uint64_t)span->start;
}

static inline bool wp_span_on_cpu(const struct wp_span *span)
{
	return span->state == WP_RUNNING || span->state == WP_SPINNING;
}

/* Whether the thread lost its CPU, and wants it back. */
static inline bool wp_span_preempted(const struct wp_span *span)
{
	return (span->state == WP_RUNNABLE || span->state == WP_THROTTLED) &&
	       (span->flags & WP_SPAN_PREEMPTED);
}

/* The rule that found the `killer` of a thread that has one. */
static inline enum wp_rule wp_killer_rule(const struct wp_run *run, const struct wp_thread *thread)
{
	if (run->threads[thread->killer].killed)
		return WP_RULE_CUT_OFF;
	return thread->killed ? WP_RULE_OBSERVED : WP_RULE_KILLER;
}

/* The index of the last span that starts at or before `time`, or 0. The thread has spans. */
uint32_t wp_thread_span_at(const struct wp_thread *thread, uint64_t time);
/* The same, but quick if the answer is near `*cursor`, which is then set to it. Start that at 0. */
uint32_t wp_thread_span_near(const struct wp_thread *thread, uint64_t time, uint32_t *cursor);

static inline const struct wp_span *wp_span_at(const struct wp_run *run, uint32_t thread,
                                               uint64_t time)
{
	return &run->threads[thread].spans[wp_thread_span_at(&run->threads[thread], time)];
}

/* The thread's useful work between two times. `cursor` is as above, or NULL. */
uint64_t wp_work_between(const struct wp_thread *thread, uint64_t from, uint64_t to,
                         uint32_t *cursor);

/* The index of the last of `count` changes that is at or before `time`, or 0. */
uint32_t wp_change_at(const struct wp_change *changes, uint32_t count, uint64_t time);

/* Lower-case names, as JSON has them: "running", "page_fault". */
const char *wp_state_name(enum wp_state state);
const char *wp_reason_name(enum wp_reason reason);

/* The command that `thread` ran at `time`; before its process's first exec, that one. May be 0. */
uint32_t wp_run_command_at(const struct wp_run *run, uint32_t thread, uint64_t time);
/* A command's base name and arguments, joined by spaces. The caller frees it. */
char *wp_run_command_line(const struct wp_run *run, uint32_t command);

/* Whether the backend could not see something: a word of WP_PROP_LACKS. */
bool wp_run_lacks(const struct wp_run *run, const char *what);

/* Sentences on what is missing from the recording, which every view must show. NULL-ended; the
 * caller frees it with g_strfreev(). */
char **wp_run_caveats(const struct wp_run *run);

/* Whether some wait for `reason` was ended by no thread of the program. */
bool wp_run_has_outside_wait(const struct wp_run *run, enum wp_reason reason);
