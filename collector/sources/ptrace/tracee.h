/* Looks at one traced thread. Each call fails quietly if it has gone. */
#pragma once

#include <sys/types.h>

#include "collector/os/thread_status.h"
#include "recording/event.h"
#include "symbols/elf/capture.h"

/* Why it sleeps. `state` is as in struct wp_thread_status. */
enum wp_off_cpu wp_tracee_reason(const struct wp_thread_wait *wait, char state);
/* Whether the kernel would resume this wait after a stop, with the program none the wiser. */
bool wp_tracee_wait_resumes(const struct wp_thread_wait *wait, enum wp_off_cpu reason);

/* Copies up to `size` bytes, as far as they are mapped, and returns how many. */
size_t wp_tracee_copy(pid_t tid, uint64_t address, void *to, size_t size);

/* These two are for a thread in a ptrace stop. The first fails for one of another ABI. */
bool wp_tracee_registers(pid_t tid, struct wp_capture *capture);
/* Some calls, such as epoll_wait, fail with EINTR on any stop. This has the kernel restart such a
 * call, unless a signal handler is about to run. It can do that only on x86-64. */
void wp_tracee_hide_interruption(pid_t tid);
