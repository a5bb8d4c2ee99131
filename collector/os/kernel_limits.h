/* What the running kernel forbids or cannot bear, beyond what its version number tells. */
#pragma once

#include <stdbool.h>

/* Kernel releases, one on a line, that the administrator knows to be free of the deadlock below. */
#define WP_FIXED_KERNELS "/etc/wallprof/fixed-kernels"

/* Whether eBPF must not copy user memory in an interrupt or the scheduler. `release` and `version`
 * are uname's. `root` goes before the paths of the files that are read, and is "" but in tests. */
bool wp_user_copy_can_deadlock(const char *release, const char *version, const char *root);

#define WP_DEADLOCK_REMEDY                                                                        \
	"For complete stacks, use --backend perf, or Linux 6.1.36, 6.3.10 or later. If the vendor's " \
	"changelog has 'Fix copy_from_user_nofault', add the output of `uname -r` "                   \
	"to " WP_FIXED_KERNELS "."

/* Debian's and Ubuntu's kernels add levels above 2 to kernel.perf_event_paranoid. At their default
 * level, every perf event needs CAP_SYS_ADMIN, and CAP_PERFMON does not do. This tells whether that
 * is what stops this process. */
bool wp_perf_events_need_admin(void);

#define WP_PARANOID_REMEDY                                                                     \
	"With kernel.perf_event_paranoid above 2, this kernel wants CAP_SYS_ADMIN for every perf " \
	"event, and CAP_PERFMON is not enough. Use --sudo, or: "                                   \
	"sudo sysctl kernel.perf_event_paranoid=2"
