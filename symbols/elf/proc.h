/* Reads the files under /proc/PID. A thread's number serves as well as a process's. */
#pragma once

#include <glib.h>

#include "symbols/elf/capture.h"

/* Fails if /proc numbers processes as another PID namespace than ours does, or is absent. Then all
 * below find nothing, rather than some other process. */
bool wp_proc_is_usable(GError **error);

/* The contents of /proc/PID/NAME with a NUL behind them, and where such a link leads. Both are for
 * g_free(), and NULL if the process has gone or is out of reach. `size` may be NULL. */
char *wp_proc_read(uint32_t pid, const char *name, size_t *size);
char *wp_proc_link(uint32_t pid, const char *name);

/* What follows "LABEL:\t" in the text of `status`, up to the text's end; or "". */
const char *wp_proc_status_field(const char *status, const char *label);

/* The numbers of /proc/PID/stat, indexed as proc(5) counts them. Times are in clock ticks. */
enum wp_stat_field {
	WP_STAT_PARENT = 4,
	WP_STAT_MINOR_FAULTS = 10,
	WP_STAT_REAPED_MINOR_FAULTS,
	WP_STAT_MAJOR_FAULTS,
	WP_STAT_REAPED_MAJOR_FAULTS,
	WP_STAT_USER_TIME,
	WP_STAT_SYSTEM_TIME,
	WP_STAT_REAPED_USER_TIME,
	WP_STAT_REAPED_SYSTEM_TIME,
	WP_STAT_BIRTH = 22, /* since the boot */
	WP_STAT_FIELDS
};

bool wp_proc_stat(uint32_t pid, uint64_t fields[WP_STAT_FIELDS]);

/* Calls `visit` for each executable mapping of a running process. */
bool wp_process_mappings(uint32_t pid, void (*visit)(const struct wp_mapping *, void *), void *data,
                         GError **error);
