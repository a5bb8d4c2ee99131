/* Turns polls of the traced threads, and their ptrace stops, into raw events.
 *
 * Each poll finds every thread's state in /proc, which holds until the next. A running thread is
 * stopped for its registers and stack. A sleeping one is looked at once in each sleep: by a stop if
 * its system call resumes unnoticed, and else from outside, with only its pc and stack pointer.
 *
 * /proc calls a thread running while it waits for a CPU, but also adds up such waits. A thread
 * that is asked to stop does so only once it has a CPU again. So what it has waited since its last
 * report is placed just before the stop, with the stack found there, or before its exit.
 *
 * Polls, stops and exits are for the thread that is the tracer.
 */
#pragma once

#include "collector/pipeline/pipeline.h"

/* The most that an event's time lies before its adding. */
#define WP_POLLER_BACKDATING_NS 400000000

struct wp_poller;

/* It borrows the pointers. */
struct wp_poller *wp_poller_new(struct wp_pipeline *pipeline, struct wp_stacks *stacks,
                                uint64_t period_ns, bool no_arguments);
void wp_poller_free(struct wp_poller *poller);

/* `command` has been seized, and is held before its exec. */
void wp_poller_follow(struct wp_poller *poller, pid_t command);

/* `afresh` reports sleeps that were reported before, as is needed after a pause. */
void wp_poller_poll(struct wp_poller *poller, bool afresh);

/* Takes a stop's wait status, and lets the thread go on. */
void wp_poller_stopped(struct wp_poller *poller, pid_t tid, int wait_status);
void wp_poller_exited(struct wp_poller *poller, pid_t tid, int wait_status);
