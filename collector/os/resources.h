/* What the collector asks the kernel for itself: CPU time, signal masks, descriptors and memory. */
#pragma once

#include <signal.h>
#include <sys/resource.h>

/* Give the calling thread the CPU time that it needs however busy the machine is, where its rights
 * allow. The first lets it preempt on waking, and the second has it wait for its turn. */
void wp_schedule_prompt(void);
void wp_schedule_patient(void);

/* For the threads that the caller is about to start, which inherit its mask. Faults stay open,
 * since one is how a truncated file shows. Returns the mask to restore. */
sigset_t wp_block_signals(void);

/* Lifts the soft limit of this process to the hard one. */
void wp_raise_limit(int resource);
