/* Facts about the machine that a live recording is made on. */
#pragma once

#include <sys/types.h>

#include "recording/cpulist.h"
#include "recording/writer.h"

/* The kernel's CLOCK_MONOTONIC in nanoseconds, without the offset of a time namespace. */
uint64_t wp_kernel_time(void);
/* What the time namespace of this process adds to that. */
int64_t wp_clock_offset(void);

void wp_machine_online_cpus(struct wp_cpulist *cpus);
/* Empty if the thread has gone. */
void wp_machine_allowed_cpus(pid_t pid, struct wp_cpulist *cpus);

/* Writes the properties of the machine, with the CPUs that `pid` may use. */
void wp_machine_describe(struct wp_writer *writer, pid_t pid);

/* The text of WP_PROP_TOPOLOGY for these CPUs. The caller frees it. */
char *wp_machine_topology(const struct wp_cpulist *cpus);
