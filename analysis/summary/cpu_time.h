/* Where the CPU time went, and the POP efficiencies.
 *
 * A run on N CPUs had N times its wall time to spend. At each instant, a CPU either runs a thread
 * that does not spin, and the thread's stack says what for, or it is lost: idle, or spinning. A
 * lost CPU is charged first to the threads that wait for a lock or for a CPU. The rest is charged
 * to what the critical path does at that instant, because that is what everyone waits for.
 */
#pragma once

#include "analysis/profile/profile.h"
#include "analysis/summary/own_code.h"

enum wp_cpu_use {
	WP_USE_USEFUL,
	WP_USE_MEMORY,        /* page faults, mapping and the allocator */
	WP_USE_SERIAL,        /* lost while one thread runs code that no other thread runs */
	WP_USE_IMBALANCE,     /* lost while some threads still have parallel work, and others none */
	WP_USE_LOCKS,         /* lost by threads that wait for a lock */
	WP_USE_RUNTIME,       /* inside OpenMP or another runtime, or lost while the path is there */
	WP_USE_COMMUNICATION, /* the same for MPI, and lost by ranks that wait for a message */
	WP_USE_OTHER_WAITS,   /* lost to I/O, sleeps, pipes, and waits of no known cause */
	WP_USE_NO_CPU,  /* a thread was ready, but other programs, affinity or a quota kept it off */
	WP_USE_UNKNOWN, /* events were lost, or recording was paused */
	WP_USE_UNUSED,  /* CPUs for which the program had no thread at any time */
	WP_USE_COUNT
};

/* The multiplicative model of the POP Centre of Excellence, which TALP reports too. Each is from 0
 * to 1, or NAN for an empty run. A worker is a thread, and its useful time includes WP_USE_MEMORY.
 * The ideal time is the wall time less what the critical path spent inside MPI and runtimes. */
struct wp_efficiencies {
	double parallel;      /* mean useful time / wall time: the product of the next three */
	double load_balance;  /* mean / largest useful time */
	double serialisation; /* largest useful time / ideal time */
	double transfer;      /* ideal time / wall time */
};

/* Times are nanoseconds. */
struct wp_cpu_time {
	double wall;
	uint32_t cpus;
	uint32_t workers;        /* the most threads that wanted a CPU at once; from 1 to `cpus` */
	double ns[WP_USE_COUNT]; /* these add up to `cpus` times `wall` */
	/* By node, and without WP_USE_UNUSED. Time on a CPU is under the stack that ran. Lost time is
	 * under the stack that the critical path was in: the serial code, or the late thread's. */
	double (*by_stack)[WP_USE_COUNT];
	struct wp_efficiencies efficiencies;
};
typedef struct wp_cpu_time WpCpuTime;

/* `filter` may be NULL. Only its time range applies, since a CPU is lost by all threads together.
 */
struct wp_cpu_time *wp_cpu_time_new(const struct wp_run *run, const struct wp_path *path,
                                    const struct wp_filter *filter);
/* The same for a run that was asked to use `threads` threads. Those stand in for its CPUs.
 * `workers`, from 1 to `threads`, is how many of them it had. */
struct wp_cpu_time *wp_cpu_time_for_threads(const struct wp_run *run, const struct wp_path *path,
                                            uint32_t threads, uint32_t workers);
/* The most threads that were alive at once for more than a moment, helpers aside. At least 1. */
uint32_t wp_count_started_workers(const struct wp_run *run);
/* The `workers` that wp_cpu_time_new() finds. */
uint32_t wp_count_busy_workers(const struct wp_run *run);
void wp_cpu_time_free(struct wp_cpu_time *time);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpCpuTime, wp_cpu_time_free)

/* The user's function that is charged with most of one use. */
struct wp_own_place wp_cpu_time_top_place(const struct wp_own_code *own,
                                          const struct wp_cpu_time *time, enum wp_cpu_use use);

/* As JSON has it: "useful", "runtime_overhead". */
const char *wp_cpu_use_name(enum wp_cpu_use use);
/* For people: "useful work", "runtime overhead". */
const char *wp_cpu_use_title(enum wp_cpu_use use);
