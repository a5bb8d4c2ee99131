/* Takes away an unfinished file when Ctrl-C, SIGTERM, SIGHUP or a lack of memory ends wallprof. */
#pragma once

/* It runs in a signal handler, so it may only make system calls. */
typedef void wp_undo(const void *context);

/* Has `undo` run before such an end, instead of the one set before. NULL sets none. */
void wp_on_interrupt(wp_undo *undo, const void *context);

/* Runs it now. */
void wp_interrupt_undo(void);
