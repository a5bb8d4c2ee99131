/* What /proc tells of one thread, without waking it. Each call fails quietly if it has gone. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct wp_thread_status {
	pid_t pid, parent;
	char name[16];
	char state;           /* as ps shows it */
	uint64_t sleeps;      /* how often it has given up its CPU */
	uint64_t preemptions; /* and how often that was taken away */
	uint64_t space_kib;   /* the size of its address space */
};

/* Since the thread began. Its time on a CPU lags by up to a tick while it runs. */
struct wp_thread_times {
	uint64_t cpu_ns;
	uint64_t delay_ns; /* waiting for a CPU */
};

/* Where a thread sleeps. */
struct wp_thread_wait {
	int64_t call; /* negative outside a system call */
	uint64_t arguments[6];
	uint64_t sp, pc;
	unsigned mode; /* of the file that the call works on, or 0 */
};

bool wp_thread_status(pid_t tid, struct wp_thread_status *status);
/* Fails, with zeros, also if the kernel does not count them. */
bool wp_thread_times(pid_t tid, struct wp_thread_times *times);
/* Fails if the thread is running. It needs the rights of a debugger. */
bool wp_thread_wait(pid_t tid, struct wp_thread_wait *wait);
