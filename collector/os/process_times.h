/* The CPU time of the machine's other processes, from /proc before and after a recording.
 *
 * It sees the processes that /proc shows to the user, and that may run on the command's CPUs.
 * One that ends meanwhile counts for the parent that reaps it. */
#pragma once

#include <sys/types.h>

#include "recording/cpulist.h"
#include "recording/other_programs.h"
#include "symbols/elf/user.h"

struct wp_process_time {
	uint64_t pid, parent;
	uint64_t birth;  /* tells two processes with one pid apart */
	uint64_t cpu_ns; /* its own, and that of the children which it has reaped */
	char name[16];
};
WP_DEFINE_ARRAY(wp_process_times, struct wp_process_time)

/* By rising pid. The collector and its ancestors have no time. The caller clears the list. */
struct wp_process_times wp_read_process_times(const struct wp_cpulist *cpus,
                                              const struct wp_user *user);
/* Those that took the most between the two, the busiest first. The caller clears the list. */
struct wp_other_programs wp_busiest_processes(const struct wp_process_times *before,
                                              const struct wp_process_times *after);
