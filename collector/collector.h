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

#include "collector/builds/watch.h"
#include "recording/writer.h"

#define WP_DEFAULT_FREQUENCY_HZ 999
#define WP_MAX_FREQUENCY_HZ 20000

#define WP_CARRY_NONE "none" /* as the list of carried events */

#define WP_COLLECTOR_ERROR (g_quark_from_static_string("wp-collector-error"))

/* Each error's message names the cause and the remedy. */
enum wp_collector_error {
	WP_COLLECTOR_ERROR_PERMISSION,  /* more rights would help */
	WP_COLLECTOR_ERROR_UNSUPPORTED, /* the kernel lacks something, or is locked down */
	WP_COLLECTOR_ERROR_FAILED,
};

enum wp_sample_event {
	WP_SAMPLE_AUTO, /* cpu-clock, which alone can be aligned */
	WP_SAMPLE_CYCLES,
	WP_SAMPLE_CPU_CLOCK,
};

/* The best first. */
enum wp_backend {
	WP_BACKEND_AUTO, /* the first that works */
	WP_BACKEND_BPF,
	WP_BACKEND_PERF,
	WP_BACKEND_PTRACE,
	WP_BACKEND_COUNT
};

/* By enum wp_backend, and NULL-ended. */
extern const char *const wp_backend_names[];

/* Plain data, with no pointer: it is copied to the process that sudo raises. */
struct wp_collector_options {
	unsigned frequency_hz; /* 0 for the default */
	enum wp_backend backend;
	enum wp_sample_event sample_event;
	enum wp_build_graphs build_graphs;
	char events[1024];   /* to count, for wp_perf_events_parse(); "" for none. Only with bpf */
	char carried[256];   /* likewise, for samples to carry; "" for cycles and instructions */
	bool no_arguments;   /* leave out each exec's arguments and directory */
	bool start_paused;   /* the run begins at the first wp_collector_resume() */
	unsigned buffer_kib; /* of each CPU's ring; 0 for the default */
	uid_t uid;           /* whose rights apply to the files that are read for names */
	gid_t gid;
	bool debuginfod;
};

struct wp_collector_statistics {
	uint64_t wall_ns;
	uint64_t events;
	uint64_t samples;
	uint64_t lost[WP_LOSS_COUNT];
	uint32_t processes;
	uint32_t threads;
};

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
