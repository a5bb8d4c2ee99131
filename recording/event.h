/* The event vocabulary: what happened, to which thread, and when.
 *
 * Times are nanoseconds on the recording's clock (CLOCK_MONOTONIC for a live run) and never
 * decrease from one event to the next. Ids refer to recording/tables.h, and 0 means "none".
 * A field that an event's type does not name below is 0. The numbers of every enum here are part
 * of the file format.
 */
#pragma once

#include <stdint.h>

enum wp_event_type {
	/* The run begins. Events before it only set the threads' first states. */
	WP_EV_START = 1,
	/* The run ends. `thread`: the one whose exit ended it, or 0 if recording was stopped.
	 * `value`: the command's wait status. Later events are outside the run. */
	WP_EV_END = 2,
	/* `thread` got `cpu`. */
	WP_EV_SWITCH_IN = 3,
	/* `thread` left `cpu`. `detail`: enum wp_off_cpu. `stack`. `ref`: the object waited on.
	 * `call`: the system call's number plus one. `value`: for a futex, the value expected. */
	WP_EV_SWITCH_OUT = 4,
	/* `thread` was made runnable. `detail`: enum wp_wake_source. `other`: the recorded thread
	 * that was on the waking CPU, if any. `stack`: the waker's, where it was taken. It may come
	 * just before the sleeper's SWITCH_OUT, or with no sleep at all. */
	WP_EV_WAKE = 5,
	/* `thread` was created, runnable, by `other` (0 if that is not recorded) at `stack`. */
	WP_EV_FORK = 6,
	/* `thread` began to run command `ref`. `value`: its tid from now on. */
	WP_EV_EXEC = 7,
	/* `thread` began to exit with wait status `value`. It runs on, and may wake others, until a
	 * SWITCH_OUT with WP_OFF_DEAD; a source that cannot see that one leaves it out. */
	WP_EV_EXIT = 8,
	/* `thread` is now called string `ref`. */
	WP_EV_RENAME = 9,
	/* `thread` was running `stack` on `cpu`. `ref`: the counter. `value`: the period, in the
	 * counter's unit. `other`: the object touched, for a page fault. For a sampled access to
	 * memory, `detail`: enum wp_memory_level. `call`: its latency in cycles, or 0. `other`: an
	 * object whose key is its address, if the data was contended, or global and in no cache. */
	WP_EV_SAMPLE = 10,
	/* `thread` used object `ref`, whether or not anyone waited. `detail`: enum wp_sync, which
	 * gives `value` and `other` their meaning. `stack`, where it was taken. */
	WP_EV_SYNC = 11,
	/* `thread` may now run on the CPUs in string `ref`, a list such as "0-3,8". A new thread
	 * has its creator's until it gets one of these. */
	WP_EV_AFFINITY = 12,
	/* `value` things of kind `detail` (enum wp_loss) were lost. For WP_LOSS_SCHEDULER the event
	 * stands no later than the first loss, and nothing is known of any thread from there until
	 * the matching WP_EV_LOST_END. Gaps may overlap. */
	WP_EV_LOST = 13,
	/* One gap has closed. `value`: further scheduler events that were lost in it. */
	WP_EV_LOST_END = 14,
	/* Recording was paused and resumed on purpose. The time between is unknown. */
	WP_EV_PAUSE = 15,
	WP_EV_RESUME = 16,
	/* A named instant: string `ref`, from `thread` or from outside. */
	WP_EV_MARK = 17,
	/* `thread` entered the region named by string `ref`, or left one. `value`: how many are open
	 * around it, below WP_MAX_REGION_DEPTH. `detail`, on entering: enum wp_region_scope. */
	WP_EV_REGION_BEGIN = 18,
	WP_EV_REGION_END = 19,
	/* `thread` was found in a state, with no transition seen: on attaching, or by polling.
	 * Fields as for SWITCH_OUT, and `detail` may be WP_OFF_NONE for a running thread. */
	WP_EV_STATE = 20,
	/* From the PMPI library: `thread` did what `detail` (enum wp_mpi) says. */
	WP_EV_MPI = 21,
	/* At this instant, the clock `detail` (enum wp_clock) showed `value` nanoseconds. */
	WP_EV_CLOCK = 22,
	/* `value` nanoseconds add to the time `detail` (enum wp_reading) of counter `ref`. */
	WP_EV_READING = 23,
	/* From the OpenMP hooks: `thread` took the step `detail`. See recording/openmp.h. */
	WP_EV_OPENMP = 24,
	WP_EV_TYPE_COUNT
};

/* Why a thread left its CPU, as far as the kernel shows it. */
enum wp_off_cpu {
	WP_OFF_NONE = 0,
	WP_OFF_PREEMPTED = 1, /* still runnable, whatever sleeping state it had set */
	WP_OFF_YIELDED = 2,   /* still runnable, in sched_yield */
	WP_OFF_THROTTLED = 3, /* still runnable, but its cgroup has used its quota */
	WP_OFF_DEAD = 4,
	WP_OFF_FUTEX = 5,
	WP_OFF_PIPE_READ = 6,
	WP_OFF_PIPE_WRITE = 7,
	WP_OFF_SOCKET = 8,
	WP_OFF_DISK = 9,
	WP_OFF_PAGE_FAULT = 10,
	WP_OFF_TIMER = 11,
	WP_OFF_CHILD = 12,     /* wait4, waitid, or the parent of a vfork */
	WP_OFF_SIGNAL = 13,    /* pause, sigsuspend, sigtimedwait */
	WP_OFF_STOPPED = 14,   /* SIGSTOP, a debugger or the freezer */
	WP_OFF_POLL = 15,      /* select, poll or epoll: what ended it tells what it was */
	WP_OFF_FILE_LOCK = 16, /* flock, fcntl, a System V semaphore */
	WP_OFF_TERMINAL = 17,
	WP_OFF_OTHER = 18, /* asleep for another or an unknown reason */
	WP_OFF_COUNT
};

/* Where a sampled load or store found its data. 0 is a sample of anything else. */
#define WP_MEMORY_NONE 0

enum wp_memory_level {
	WP_MEMORY_UNKNOWN = 1,
	WP_MEMORY_L1 = 2,
	WP_MEMORY_L2 = 3,
	WP_MEMORY_L3 = 4,
	WP_MEMORY_PEER = 5,   /* in the cache of another core, which had written to it */
	WP_MEMORY_RAM = 6,    /* of its own NUMA node */
	WP_MEMORY_REMOTE = 7, /* the RAM or a cache of another node */
	WP_MEMORY_LEVEL_COUNT
};

enum wp_wake_source {
	WP_WAKE_TASK = 0,      /* `other` did it; a task outside the recording if that is 0 */
	WP_WAKE_INTERRUPT = 1, /* a device or an unidentified interrupt: `other` is a bystander */
	WP_WAKE_TIMER = 2,     /* a timer expired: `other` is a bystander */
	WP_WAKE_LOOPBACK = 3,  /* a softirq that `other` ran to deliver what it had just sent */
	WP_WAKE_UNKNOWN = 4,   /* the source does not tell the context: `other` may be either */
	WP_WAKE_COUNT
};

enum wp_sync {
	WP_SYNC_FUTEX_WAKE = 0, /* stamped before the WAKEs it causes. `value`: most threads to wake */
	WP_SYNC_PIPE_READ = 1,  /* stamped on return. `value`: bytes moved, 0 at the end of input */
	WP_SYNC_PIPE_WRITE = 2, /* stamped on return. `value`: bytes moved */
	WP_SYNC_REAP = 3,       /* a wait call returned a child, whose main thread was `other` */
	WP_SYNC_COUNT
};

/* `value` is a key. For a message it stands for the communicator, sender, receiver and tag, and the
 * nth SEND, SENT and RECEIVED with one key belong together. For a collective it stands for the
 * communicator, and the nth ARRIVE or AWAIT of every process belong together. An ARRIVE outside any
 * call starts a non-blocking collective, whose AWAIT comes later. A key may also hold a sequence
 * number. Then more RECEIVEDs than one are of the probes that came before the receive. */
enum wp_mpi {
	WP_MPI_ENTER = 0, /* a call that may wait begins. `ref`: its name. `value`: its site */
	WP_MPI_LEAVE = 1,
	WP_MPI_SEND = 2,     /* a send was posted */
	WP_MPI_SENT = 3,     /* this call completed a send */
	WP_MPI_RECEIVED = 4, /* this call completed a receive */
	WP_MPI_ARRIVE = 5,   /* this call is a collective, in which the others may need it */
	WP_MPI_AWAIT = 6,    /* this call is a collective, in which it only takes */
	/* From the first to the second, the thread's calls came too fast, and are only counted. */
	WP_MPI_TRACE_OFF = 7,
	WP_MPI_TRACE_ON = 8,
	/* `value` more calls of the function `ref` were made from `stack`, which has one frame, and
	 * they moved so many more bytes. If `call` is not 0, these count instead the messages that
	 * those calls sent to the rank `call` - 1 of MPI_COMM_WORLD. */
	WP_MPI_CALLS = 9,
	WP_MPI_BYTES = 10,
	WP_MPI_COUNT
};

/* As the `call` of a count: some rank whose number is too high for that field. */
#define WP_MPI_HIGH_PEER UINT16_MAX

#define WP_MAX_REGION_DEPTH 64

enum wp_region_scope {
	WP_REGION_SERIAL = 0,
	WP_REGION_IN_PARALLEL = 1, /* the thread was inside an OpenMP parallel region */
	WP_REGION_SCOPE_COUNT
};

enum wp_clock {
	WP_CLOCK_TIME_OF_DAY = 0, /* CLOCK_REALTIME */
	WP_CLOCK_FIRST_RANK = 1,  /* the recording's clock on the host of MPI rank 0 */
	WP_CLOCK_COUNT
};

/* Counts are scaled by the first over the second: see recording/multiplex.h. */
enum wp_reading {
	WP_READING_ENABLED = 0, /* for which the event was wanted */
	WP_READING_RUNNING = 1, /* for which it had a counter of the PMU */
	WP_READING_COUNT
};

enum wp_loss {
	WP_LOSS_SCHEDULER = 0, /* switches, wake-ups, forks, execs, exits or syncs */
	WP_LOSS_SAMPLES = 1,
	WP_LOSS_STACKS = 2,   /* the event was kept, without its stack */
	WP_LOSS_MAPPINGS = 3, /* names may be missing */
	WP_LOSS_PROGRAM = 4,  /* records from inside the program about MPI or OpenMP */
	WP_LOSS_REGIONS = 5,  /* marks, and regions with both their ends */
	WP_LOSS_COUNT
};

enum wp_event_flag {
	WP_EVF_TIMED = 1 << 0,   /* SWITCH_OUT: the wait has a time limit */
	WP_EVF_KERNEL = 1 << 1,  /* SAMPLE: taken in kernel mode */
	WP_EVF_EXITING = 1 << 2, /* WAKE: the waker was exiting */
	WP_EVF_KILLED = 1 << 3,  /* EXIT: the thread did not choose to exit; its process is ending */
};

struct wp_event {
	uint64_t time;
	uint64_t value;
	uint32_t thread;
	uint32_t other;
	uint32_t stack;
	uint32_t ref;
	uint16_t cpu;
	uint16_t call;
	uint8_t type; /* enum wp_event_type */
	uint8_t detail;
	uint8_t flags; /* enum wp_event_flag */
};
