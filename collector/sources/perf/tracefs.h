/* Finds the running kernel's descriptions of its tracepoints. */
#pragma once

/* Returns a descriptor of tracefs's folder "events", or -1. Where tracefs is not mounted, it tries
 * to mount it in a mount namespace that nothing else can see and that goes with the descriptor. */
int wp_tracefs_open_events(void);

/* The format of a tracepoint such as "sched/sched_switch", or NULL. The caller frees it. */
char *wp_tracefs_format(int events_fd, const char *tracepoint);
