/* The collector: follows processes, and writes what their threads do to a recording.
 *
 * It neither starts nor waits for the command, so it may run in another process, with other
 * rights. The order of calls, all from one thread, is: new, follow or attach, start, finish, free.
 * Between start and finish it works on threads of its own, which block every signal.
 *
 * It writes the START and END events, and the properties that describe the machine and the method:
 * backend, host, kernel, arch, cpu_model, clock, started, cpus, online, topology, lacks and notes.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

#include "collector/os/error.h"
#include "collector/pipeline/statistics.h"
#include "collector/sources/options.h"
#include "recording/writer.h"

/* By enum wp_backend, and NULL-ended. */
extern const char *const wp_backend_names[];

typedef struct wp_collector WpCollector;

/* Loads and attaches what the kernel side needs, raising this process's soft limits on descriptors
 * and locked memory. Nothing goes to `writer`, which must outlive the collector, before start. */
struct wp_collector *wp_collector_new(struct wp_writer *writer,
                                      const struct wp_collector_options *options, GError **error);

/* The one in use: never WP_BACKEND_AUTO. */
enum wp_backend wp_collector_backend(const struct wp_collector *collector);

/* Follows `pid` and all that it starts. It is a process with one thread, in the caller's PID
 * namespace, that is held just before its exec. The run ends when all such have exited. */
bool wp_collector_follow(struct wp_collector *collector, pid_t pid, GError **error);

/* Follows a running process too, with its descendants, and leaves them as they were. Unless there
 * is a followed process or a cgroup, the run ends when all those that were named have exited. */
bool wp_collector_attach(struct wp_collector *collector, pid_t pid, GError **error);
/* Follows what is in one cgroup or below it, now or later. `path` is its directory, or starts from
 * /sys/fs/cgroup. */
bool wp_collector_attach_cgroup(struct wp_collector *collector, const char *path, GError **error);

/* Begins the run. Release the held process straight after. */
bool wp_collector_start(struct wp_collector *collector, GError **error);

/* Between start and finish. While paused, only forks, execs, renames and exits are recorded.
 * Pausing or resuming twice does nothing. */
void wp_collector_pause(struct wp_collector *collector);
void wp_collector_resume(struct wp_collector *collector);
/* The program may pause and resume too. */
bool wp_collector_is_paused(struct wp_collector *collector);
void wp_collector_mark(struct wp_collector *collector, const char *name);

/* Stops collecting, drains what is pending and writes END: at the exit of the followed process,
 * with `wait_status`, or now if it still lives. -1 stands for the status that the kernel showed.
 * The caller then finishes the writer. */
void wp_collector_finish(struct wp_collector *collector, int wait_status,
                         struct wp_collector_statistics *statistics);

/* Detaches from the kernel. Valid at any stage. */
void wp_collector_free(struct wp_collector *collector);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WpCollector, wp_collector_free)
