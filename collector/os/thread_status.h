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

/* Where a thread sleeps. */
struct wp_thread_wait {
	int64_t call; /* negative outside a system call */
	uint64_t arguments[6];
	uint64_t sp, pc;
	unsigned mode; /* of the file that the call works on, or 0 */
};

bool wp_thread_status(pid_t tid, struct wp_thread_status *status);
/* All the time that it has waited for a CPU. Fails, with 0, if the kernel does not count that. */
bool wp_thread_delay(pid_t tid, uint64_t *delay_ns);
/* Fails if the thread is running. It needs the rights of a debugger. */
bool wp_thread_wait(pid_t tid, struct wp_thread_wait *wait);
