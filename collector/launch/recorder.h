/* Runs a command under the collector, from its start to a finished file.
 *
 * Only the collector ever has more rights than the user. With `sudo` set, or under
 * `sudo wallprof`, it runs in a helper process, and this one has or takes the user's rights.
 * Whatever goes wrong with the recording once the command runs, the command goes on.
 */
#pragma once

#include "collector/launch/destination.h"
#include "collector/launch/ranks.h"
#include "collector/sources/hooks/inject.h"
#include "recording/cpulist.h"

struct wp_recorder_options {
	char *const *command;   /* may be empty if there is something to attach to */
	const pid_t *pids;      /* running processes to take in: NULL, or ended by 0 */
	const char *cgroup;     /* likewise, or NULL */
	struct wp_ranks *ranks; /* for node.h: they hold the command, and none is started here */
	const char *output;     /* WP_STANDARD_OUTPUT moves the command's output to standard error */
	uint64_t delay_ns;      /* when to resume, if the collector starts paused; 0 waits for `ctl` */
	uint64_t duration_ns; /* when to finish, counted from the first instant recorded; 0 for never */
	enum wp_hooks_mode hooks;
	const struct wp_cpulist *cpus; /* the command's, if not all that wallprof has; or NULL */
	bool sudo;
	bool keep_root;                        /* under sudo, leave the command running as root */
	struct wp_collector_options collector; /* the recorder fills in `uid` and `gid` */
	void (*notify)(const char *message, void *data); /* for what the user should hear at once */
	void *notify_data;
};

/* The hidden option of `wallprof record` that gives `cpus`, as a list such as 0-3,8. */
#define WP_CONFINE_OPTION "confine"

typedef struct wp_recorder_result WpRecorderResult;

struct wp_recorder_result {
	int wait_status;  /* the command's; that of a death by SIGINT if it was left running */
	bool interrupted; /* wallprof got a SIGINT too */
	bool cut_short;   /* recording failed on the way, as `notify` was told */
	bool partial;     /* other ranks of the MPI job are in other files */
	char *path;       /* of the recording; NULL for a stream */
	struct wp_service_status status;
};

void wp_recorder_result_clear(struct wp_recorder_result *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WpRecorderResult, wp_recorder_result_clear)

/* Fails only if the command was not run, and then no file has changed. Call it once, in a process
 * that has no other thread. `result` starts as zeros. */
bool wp_recorder_run(const struct wp_recorder_options *options, struct wp_recorder_result *result,
                     GError **error);
